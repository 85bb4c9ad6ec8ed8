// Footprints of the vector instructions that rearrange elements: broadcast, gather, transpose,
// sort.
#include <array>

#include "common/isa/footprint_builder.h"
#include "common/isa/lanes.h"
#include "common/isa/row_addresses.h"
#include "common/isa/vector_forms.h"

namespace npusan::forms {
namespace {

constexpr uint64_t kRows = 16;
constexpr uint64_t kRowAddressWords = 32;

// Entry `index` of 32-bit values that are stored two to a word.
uint64_t HalfWord(uint64_t word, uint64_t index) { return word >> index % 2 * 32 & 0xffffffff; }

Register RowAddressWord(uint64_t index) {
  return static_cast<Register>(Index(Register::kRowAddresses) + index % kRowAddressWords);
}

// An access has one address to check for alignment, so it is a misaligned one if there is any.
void BeginScattered(AccessKind kind, std::span<const uint64_t> addresses, uint32_t alignment,
                    uint32_t bits, FootprintBuilder& out) {
  const auto misaligned = std::ranges::find_if(
      addresses, [&](uint64_t address) { return (address & (alignment - 1)) != 0; });
  const uint64_t shown = misaligned != addresses.end() ? *misaligned
                         : addresses.empty()           ? 0
                                                       : addresses[0];
  out.Begin(kind, Space::kUb, shown, bits).alignment = alignment;
}

// The target's data comes from `count` items of `bytes` each, at the offsets in the list.
void AddGathered(uint64_t base, uint64_t count, uint32_t bytes, uint32_t bits,
                 FootprintBuilder& out) {
  const std::span<const uint64_t> list = out.instruction().list;
  thread_local std::vector<uint64_t> addresses;
  addresses.resize(std::min<uint64_t>(count, list.size() * 2));
  for (size_t i = 0; i < addresses.size(); ++i) {
    addresses[i] = static_cast<uint32_t>(base + HalfWord(list[i / 2], i));
  }
  BeginScattered(AccessKind::kRead, addresses, bytes, bits, out);
  out.AddEach(addresses, bytes);
}

void AddOffsets(const uint64_t& offsets, const Lanes& lanes, FootprintBuilder& out) {
  Access& access = out.Begin(AccessKind::kRead, Space::kUb, offsets, 32);
  access.use = Use::kDecides;
  lanes.AddPacked(access);
  out.SetRepeats(0);
}

// Rows number `first` and up of a matrix, whose addresses are evenly spaced.
struct Band {
  uint64_t first;
  uint64_t address;
  uint64_t count;
  int64_t stride;
};

// Takes `count` of `rows`, `step` apart.
std::vector<Band> Bands(const uint64_t* rows, uint64_t count, uint64_t step) {
  std::vector<Band> bands;
  for (uint64_t i = 0; i < count; ++i) {
    const uint64_t address = rows[i * step];
    if (!bands.empty()) {
      Band& last = bands.back();
      if (last.count == 1) last.stride = static_cast<int64_t>(address - last.address);
      if (address == last.address + last.count * last.stride) {
        ++last.count;
        continue;
      }
    }
    bands.push_back({i, address, 1, 0});
  }
  return bands;
}

std::array<uint64_t, kRows> RowsOf(uint64_t name, uint64_t shift, const FootprintBuilder& out) {
  std::array<uint64_t, kRows> rows = RowsIn(name, out.instruction(), out.registers());
  for (uint64_t& row : rows) row += shift;
  return rows;
}

// Element j of target row i is element i of source row j. With 32 bits there are two such
// matrices of 8 rows: the sources follow one another, and the targets alternate.
void DescribeRows(const TransposeRows& form, uint64_t dst_offset, uint64_t src_offset,
                  FootprintBuilder& out) {
  const auto [dst_register, src_register, repeats, dst_repeat, src_repeat] = form;
  const uint32_t bits = out.info().element_bits;
  const uint64_t element = bits / 8;
  const uint64_t matrices = bits == 32 ? 2 : 1;
  const uint64_t size = kRows / matrices;
  // A single repeat starts one stride in.
  const auto targets = RowsOf(dst_register, repeats == 1 ? dst_repeat * kBlock : 0, out);
  const auto sources = RowsOf(src_register, repeats == 1 ? src_repeat * kBlock : 0, out);

  std::vector<Box> reads;
  BeginScattered(AccessKind::kWrite, targets, kBlock, bits, out);
  for (uint64_t matrix = 0; matrix < matrices; ++matrix) {
    const std::vector<Band> source_bands = Bands(&sources[matrix * size], size, 1);
    for (const Band& to : Bands(&targets[matrix], size, matrices)) {
      for (const Band& from : source_bands) {
        out.Add(Box{to.address + dst_offset + from.first * element, from.count * element}
                    .Repeated(to.count, to.stride)
                    .Repeated(repeats, dst_repeat * kBlock));
        reads.push_back(Box{from.address + src_offset + to.first * element, element}
                            .Repeated(from.count, from.stride)
                            .Repeated(to.count, element)
                            .Repeated(repeats, src_repeat * kBlock));
      }
    }
  }
  BeginScattered(AccessKind::kRead, sources, kBlock, bits, out);
  for (const Box& box : reads) out.Add(box);
}

}  // namespace

std::array<uint64_t, kRows> RowsIn(uint64_t name, const Instruction& instruction,
                                   const Registers& registers) {
  const std::span<const uint64_t> list = instruction.list;
  std::array<uint64_t, kRows> rows{};
  for (uint64_t i = 0; i < kRows; ++i) {
    const uint64_t word = (name * 4 + i / 2) % kRowAddressWords;
    rows[i] = HalfWord(word < list.size() ? list[word] : registers[RowAddressWord(word)], i);
  }
  return rows;
}

void Broadcast::Describe(FootprintBuilder& out) const {
  const uint64_t element = out.Bits(src) / 8;
  if (element == 0) return out.Refuse();
  const Lanes lanes(out, out.Bits(src), repeats, Masking::kIgnored);
  lanes.Add(out.Target(dst), dst_block, dst_repeat);
  Box row = Box{src, element}.Repeated(kBlock / element, 0).Repeated(8, element);
  lanes.AddRepeats(out.Source(src), {&row, 1}, 8 * element);
}

void Gather::Describe(FootprintBuilder& out) const {
  const uint32_t bits = out.Bits(dst);
  if (bits < 8) return out.Refuse();
  const Lanes lanes(out, bits, repeats);
  Access& target = out.Target(dst);
  lanes.Add(target, 1, dst_repeat);
  AddGathered(base, target.data_bytes * 8 / bits, bits / 8, bits, out);
  AddOffsets(offsets, lanes, out);
}

void GatherBlocks::Describe(FootprintBuilder& out) const {
  const Lanes blocks(out, kBlock * 8, repeats, Masking::kIgnored);
  Box row = Box{dst, kBlock}.Repeated(8, std::max<uint64_t>(dst_block, 1) * kBlock);
  blocks.AddRepeats(out.Target(dst), {&row, 1}, dst_repeat * kBlock);
  AddGathered(base, 8 * repeats, kBlock, out.Bits(dst), out);
  AddOffsets(offsets, blocks, out);
}

void Transpose::Describe(FootprintBuilder& out) const {
  out.Target(dst);
  out.Add({dst, kRows * kBlock});
  out.Source(src);
  out.Add(Box{src, 2}.Repeated(kRows, kBlock).Repeated(kRows, 2));
}

void TransposeRows::Describe(FootprintBuilder& out) const { DescribeRows(*this, 0, 0, out); }

void TransposeHalfRows::Describe(FootprintBuilder& out) const {
  DescribeRows(out.instruction().As<TransposeRows>(), dst_high_half * kBlock / 2,
               src_high_half * kBlock / 2, out);
}

void RowAddresses::Apply(Op, Registers& registers) const {
  uint64_t word = name * 4;
  for (const uint64_t pair : {pair0, pair1, pair2, pair3}) {
    registers.Set(RowAddressWord(word++), pair);
  }
}

void LoadRowAddresses::Describe(FootprintBuilder& out) const {
  constexpr uint64_t kBytes = 8 * sizeof(uint64_t);
  out.Source(src).use = Use::kDecides;
  out.Add({src + high_half * kBytes, kBytes});
}

void Sort::Describe(FootprintBuilder& out) const {
  const Lanes lanes(out, kRecordBytes * 8, repeats, Masking::kIgnored);
  lanes.AddPacked(out.Begin(AccessKind::kWrite, Space::kUb, dst, kRecordBytes * 8));
  lanes.AddPacked(out.Source(scores));
  lanes.AddPacked(out.Begin(AccessKind::kRead, Space::kUb, indices, 32));
}

// Has an access for each source that gives at least one record.
void Merge::Describe(FootprintBuilder& out) const {
  const std::span<const uint64_t> list = out.instruction().list;
  const uint64_t repeats = Field(config, 7, 0);
  const uint64_t valid = Field(config, 11, 8);
  const bool stops = Field(config, 12, 12) != 0;
  const uint64_t consumed = stops && !list.empty() ? list[0] : lengths;
  // Only a complete merge of four sources repeats.
  const uint64_t count = !stops && valid == 15 ? repeats : std::min<uint64_t>(repeats, 1);
  std::array<uint64_t, 4> bytes{};
  uint64_t total = 0;
  for (int i = 0; i < 4; ++i) {
    bytes[i] = Field(valid, i, i) * Field(consumed, 16 * i + 15, 16 * i) * kRecordBytes;
    total += bytes[i];
  }
  out.Begin(AccessKind::kWrite, Space::kUb, dst, kRecordBytes * 8);
  out.Add({dst, total * count});
  const std::array<const uint64_t*, 4> sources{&src0, &src1, &src2, &src3};
  for (int i = 0; i < 4; ++i) {
    if (bytes[i] == 0) continue;
    out.Begin(AccessKind::kRead, Space::kUb, *sources[i], kRecordBytes * 8).alignment =
        kRecordBytes;
    out.Add(Box{*sources[i], bytes[i]}.Repeated(count, total));
  }
}

}  // namespace npusan::forms
