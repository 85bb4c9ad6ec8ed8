#include "common/isa/footprint_builder.h"

namespace npusan {
namespace {

// An operand's position among the addresses. Only the first three have a type.
size_t PositionOf(int operand, uint32_t address_mask) {
  size_t position = 0;
  for (uint32_t rest = address_mask & ((1U << operand) - 1); rest != 0; rest &= rest - 1)
    ++position;
  return position;
}

}  // namespace

FootprintBuilder::FootprintBuilder(const Instruction& instruction, const Registers& registers,
                                   Footprint& out, std::optional<uint64_t> only_repeat)
    : instruction_(instruction), registers_(registers), out_(out), only_repeat_(only_repeat) {
  out.accesses.clear();
  out.pieces.clear();
  out.groups.clear();
  out.padding = 0;
  out.refused = out.has_valid_operands = false;
  out.repeats = 0;
}

int FootprintBuilder::OperandOf(const uint64_t& address) const {
  const uintptr_t index = (reinterpret_cast<uintptr_t>(&address) - form_) / sizeof(uint64_t);
  return index < info().operands.size() ? static_cast<int>(index) : -1;
}

uint32_t FootprintBuilder::Bits(const uint64_t& address) const {
  if (info().element_bits != 0) return info().element_bits;
  const int operand = OperandOf(address);
  const size_t position = operand < 0 ? 0 : PositionOf(operand, info().address_mask);
  return position < instruction_.types.size() ? BitsOf(instruction_.types[position]) : 8;
}

Access& FootprintBuilder::Begin(AccessKind kind, Space space, const uint64_t& address,
                                uint32_t element_bits) {
  return out_.accesses.emplace_back(Access{
      .kind = kind,
      .space = space,
      .element_bits = static_cast<uint8_t>(element_bits),
      .operand = static_cast<int8_t>(OperandOf(address)),
      .alignment = DefaultAlignment(space),
      .address = address,
      .first_piece = static_cast<uint32_t>(out_.pieces.size()),
  });
}

Access& FootprintBuilder::Target(const uint64_t& address, AccessKind kind) {
  const bool atomic = info().target == Space::kGm && registers_.atomic_type() != Type::kNone;
  return Begin(atomic ? AccessKind::kAtomic : kind, info().target, address, Bits(address));
}

Access& FootprintBuilder::Source(const uint64_t& address) {
  return Begin(AccessKind::kRead, info().source, address, Bits(address));
}

void FootprintBuilder::Add(const Box& box, Content content) {
  if (box.empty()) return;
  Access& access = out_.accesses.back();
  const uint64_t runs = box.depth == 0 && box.run <= UINT32_MAX ? 1 : box.CountRuns();
  constexpr size_t kMostPieces = 1 << 20;
  if (runs == 0 || access.piece_count >= kMostPieces) return Refuse();
  access.runs += runs;
  const Piece& piece = out_.pieces.emplace_back(box, content);
  ++access.piece_count;
  // A piece that starts below address zero has wrapped around, and is outside any bounds.
  const Range hull = piece.extent.hull();
  access.hull = Span(access.hull, hull.empty() ? Range{hull.begin, UINT64_MAX} : hull);
  if (content == Content::kData) access.data_bytes += box.bytes();
}

void FootprintBuilder::AddEach(std::span<const uint64_t> addresses, uint64_t bytes) {
  for (size_t first = 0, end = 0; first < addresses.size(); first = end) {
    const uint64_t base = addresses[first];
    end = std::min(first + 2, addresses.size());
    const auto stride = static_cast<int64_t>(addresses[end - 1] - base);
    while (end < addresses.size() && addresses[end] == addresses[end - 1] + stride) ++end;
    const uint64_t count = end - first;
    // The sign is as good as random, so a branch on it would be slow.
    const auto backwards = static_cast<uint64_t>(stride >> 63);
    const uint64_t distance = (stride ^ backwards) - backwards;
    // Add() also refuses what is too far apart for any hardware.
    if (distance <= bytes || distance > UINT32_MAX) {
      Add(Box{base, bytes}.Repeated(count, stride));
      continue;
    }
    // Add() for the common case, without its copies.
    const uint64_t lowest = base + ((addresses[end - 1] - base) & backwards);
    Piece& piece = out_.pieces.emplace_back(
        Piece::Rows{base, bytes, {count, stride}},
        Piece::Rows{lowest, bytes, {count, static_cast<int64_t>(distance)}});
    Access& access = out_.accesses.back();
    ++access.piece_count;
    access.hull = Span(access.hull, piece.extent.hull());
    access.data_bytes += count * bytes;
    access.runs += count;
  }
}

void FootprintBuilder::AddEcho(const Box& box) {
  Add(box);
  if (!box.empty() && !out_.refused) out_.pieces.back().is_echo = true;
}

void FootprintBuilder::AddRows(std::span<const Box> row, uint64_t count, int64_t stride) {
  const auto parts = std::ranges::count(row, false, &Box::empty);
  bool first = true;
  for (const Box& part : row) {
    if (part.empty() || count == 0) continue;
    if (parts == 1 || count == 1) {
      Add(part.Repeated(count, stride));
    } else {
      Add(part.WithLevel(count, stride));
      if (out_.refused) return;
      out_.pieces.back().interleaved = !first;
      first = false;
    }
  }
}

void FootprintBuilder::Finish() {
  if (out_.refused || out_.pieces.empty()) out_.accesses.clear();
}

}  // namespace npusan
