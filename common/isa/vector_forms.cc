// Footprints of the vector instructions that compute lane by lane, reduce, compare and select.
#include "common/isa/vector_forms.h"

#include "common/isa/footprint_builder.h"
#include "common/isa/lanes.h"
#include "common/isa/vector_conversions.h"

namespace npusan::forms {
namespace {

constexpr uint64_t kCompareMaskBytes = 16;

Access& Reading(const uint64_t& address, uint32_t bits, FootprintBuilder& out,
                Use use = Use::kFlows) {
  Access& access = out.Begin(AccessKind::kRead, Space::kUb, address, bits);
  access.use = use;
  return access;
}

Access& Writing(const uint64_t& address, uint32_t bits, FootprintBuilder& out) {
  return out.Begin(AccessKind::kWrite, Space::kUb, address, bits);
}

template <typename Form>
void DescribeOneSource(const Form& form, FootprintBuilder& out,
                       AccessKind kind = AccessKind::kWrite, Masking masking = Masking::kUsual) {
  const Lanes lanes(out, std::max(out.Bits(form.dst), out.Bits(form.src)), form.repeats, masking);
  lanes.Add(out.Target(form.dst, kind), form.dst_block, form.dst_repeat);
  lanes.Add(out.Source(form.src), form.src_block, form.src_repeat);
}

template <typename Form>
void AddBothSources(const Form& form, const Lanes& lanes, FootprintBuilder& out) {
  const uint32_t bits = out.Bits(form.src0);
  lanes.Add(Reading(form.src0, bits, out), form.src0_block, form.src0_repeat);
  lanes.Add(Reading(form.src1, bits, out), form.src1_block, form.src1_repeat);
}

template <typename Form>
void DescribeTwoSources(const Form& form, FootprintBuilder& out,
                        AccessKind kind = AccessKind::kWrite) {
  const Lanes lanes(out, std::max(out.Bits(form.dst), out.Bits(form.src0)), form.repeats);
  lanes.Add(out.Target(form.dst, kind), form.dst_block, form.dst_repeat);
  AddBothSources(form, lanes, out);
}

// Quantized bytes fill one half of each of eight blocks.
template <typename Form>
void AddHalfBlocks(const Form& form, bool high, const Lanes& lanes, FootprintBuilder& out) {
  lanes.Add(Writing(form.dst, 8, out), {.repeat_stride = form.dst_repeat * kBlock,
                                        .block_stride = form.dst_block * kBlock,
                                        .offset = high ? kBlock / 2 : 0,
                                        .block_bytes = kBlock / 2});
}

void AddQuantizeTable(const Lanes& lanes, FootprintBuilder& out) {
  if (lanes.empty()) return;
  const uint64_t table = Field(out.registers()[Register::kDeqScale], 13, 0) * kBlock;
  Reading(table, 64, out, Use::kAdjusts);
  out.Add({table, kQuantizeTableWords * 8});
}

// One result of `result_bits` for each `size` lanes. Where none of them is enabled, its place is
// skipped.
template <typename Form>
void DescribeReduction(const Form& form, uint32_t size, uint32_t result_bits,
                       FootprintBuilder& out) {
  if (result_bits < 8) return out.Refuse();
  const Lanes lanes(out, out.Bits(form.src), form.repeats);
  const Lanes results = lanes.Grouped(size);
  const uint64_t bytes_per_repeat = results.per_repeat() * result_bits / 8;
  Access& target = Writing(form.dst, result_bits, out);
  target.alignment = std::min(bytes_per_repeat, kBlock);
  results.Add(target, {form.dst_repeat * bytes_per_repeat});
  lanes.Add(out.Source(form.src), form.src_block, form.src_repeat);
  lanes.AddGroups(size);
}

// The bytes of a bit string that hold the bits of enabled lanes.
void AddBitString(Access& access, const Lanes& lanes) {
  lanes.Grouped(8).AddPacked(access);
  access.element_bits = 1;
}

}  // namespace

void Unary::Describe(FootprintBuilder& out) const { DescribeOneSource(*this, out); }

void WithScalar::Describe(FootprintBuilder& out) const { DescribeOneSource(*this, out); }

void Shift::Describe(FootprintBuilder& out) const { DescribeOneSource(*this, out); }

void ScaleAndAdd::Describe(FootprintBuilder& out) const {
  DescribeOneSource(*this, out, AccessKind::kUpdate);
}

void CopyLanes::Describe(FootprintBuilder& out) const {
  DescribeOneSource(*this, out, AccessKind::kWrite, Masking::kRows);
}

void Duplicate::Describe(FootprintBuilder& out) const {
  Lanes(out, out.Bits(dst), repeats).Add(out.Target(dst), dst_block, dst_repeat);
}

void Binary::Describe(FootprintBuilder& out) const { DescribeTwoSources(*this, out); }

void MultiplyAdd::Describe(FootprintBuilder& out) const {
  DescribeTwoSources(*this, out, AccessKind::kUpdate);
}

void Narrowing::Describe(FootprintBuilder& out) const {
  if (high_half != 0) return out.Refuse();
  DescribeTwoSources(*this, out);
}

void Convert::Describe(FootprintBuilder& out) const {
  const Conversion conversion = *ConversionOf(out.info().op);
  const uint32_t to = BitsOf(conversion.to);
  const uint32_t from = BitsOf(conversion.from);
  const Lanes lanes(out, std::max(to, from), repeats);
  lanes.Add(Writing(dst, to, out), dst_block, dst_repeat);
  lanes.Add(Reading(src, from, out), src_block, src_repeat);
}

void Quantize::Describe(FootprintBuilder& out) const {
  const Op op = out.info().op;
  const Lanes lanes(out, 16, repeats);
  AddHalfBlocks(*this, op == Op::vconv_deqs162b8h || op == Op::vconv_vdeqs162b8h, lanes, out);
  lanes.Add(Reading(src, 16, out), src_block, src_repeat);
  if (op == Op::vconv_vdeqs162b8l || op == Op::vconv_vdeqs162b8h) AddQuantizeTable(lanes, out);
}

void QuantizeBinary::Describe(FootprintBuilder& out) const {
  if (out.Bits(src0) != 16) return out.Refuse();
  const Lanes lanes(out, 16, repeats);
  AddHalfBlocks(*this, high_half != 0, lanes, out);
  AddBothSources(*this, lanes, out);
  AddQuantizeTable(lanes, out);
}

void Scale::Apply(Op, Registers& registers) const { registers.Set(Register::kDeqScale, value); }

void SumRepeats::Describe(FootprintBuilder& out) const {
  const uint32_t bits = out.Bits(src);
  if (into_register == 0) return DescribeReduction(*this, LanesPerRepeat(bits), bits, out);
  // The sum goes to the scalar unit, as a load would.
  const Lanes lanes(out, bits, repeats);
  lanes.Add(Reading(src, bits, out, Use::kDecides), src_block, src_repeat);
  lanes.AddGroups(lanes.per_repeat());
}

void FindExtreme::Describe(FootprintBuilder& out) const {
  const uint32_t bits = out.Bits(src);
  if (order > kIndexOnly || bits > 32) return out.Refuse();
  const uint32_t result_bits = order == kIndexOnly ? 32 : order == kValueOnly ? bits : 2 * bits;
  DescribeReduction(*this, LanesPerRepeat(bits), result_bits, out);
}

void ReduceParts::Describe(FootprintBuilder& out) const {
  const uint32_t bits = out.Bits(src);
  DescribeReduction(*this, out.info().op == Op::vcpadd ? 2 : kBlock * 8 / bits, bits, out);
}

void CompareIntoRegister::Describe(FootprintBuilder& out) const {
  AddBothSources(*this, Lanes(out, out.Bits(src0), repeats), out);
}

void Compare::Describe(FootprintBuilder& out) const {
  const Lanes lanes(out, out.Bits(src0), repeats, Masking::kIgnored);
  AddBitString(Writing(dst, 8, out), lanes);
  AddBothSources(*this, lanes, out);
}

void CompareWithScalar::Describe(FootprintBuilder& out) const {
  const Lanes lanes(out, out.Bits(src), repeats, Masking::kIgnored);
  AddBitString(Writing(dst, 8, out), lanes);
  lanes.Add(out.Source(src), src_block, src_repeat);
}

void StoreCompareMask::Describe(FootprintBuilder& out) const {
  Writing(address, 8, out).alignment = kCompareMaskBytes;
  out.Add({address, kCompareMaskBytes});
}

// A scalar or an address fills only the first few of these bytes.
void LoadCompareMask::Describe(FootprintBuilder& out) const {
  Reading(address, 8, out, Use::kAdjusts).alignment = kCompareMaskBytes;
  out.Add({address, kCompareMaskBytes});
}

void Select::Describe(FootprintBuilder& out) const {
  const std::span<const uint64_t> list = out.instruction().list;
  if (mode > kAddressInRegister || (mode == kAddressInRegister && list.empty())) {
    return out.Refuse();
  }
  const uint32_t bits = out.Bits(src0);
  const Lanes lanes(out, bits, repeats);
  lanes.Add(Writing(dst, bits, out), dst_block, dst_repeat);
  if (mode == kScalarInRegister) {
    lanes.Add(Reading(src0, bits, out), src0_block, src0_repeat);
    return AddBitString(Reading(src1, 8, out, Use::kAdjusts), lanes);
  }
  AddBothSources(*this, lanes, out);
  if (mode == kAddressInRegister) AddBitString(Reading(list[0], 8, out, Use::kAdjusts), lanes);
}

void Compact::Describe(FootprintBuilder& out) const {
  if (pattern > 7) return out.Refuse();
  const uint32_t width = out.Bits(src);
  const Lanes lanes(out, width, repeats, Masking::kWholeRows);
  out.SetRepeats(0);
  uint64_t kept = 0;
  if (pattern != 0) {
    const auto [first, step] = KeptLanes::Of(pattern);
    kept = (lanes.per_repeat() + step - 1 - first) / step * repeats;
  } else if (!out.instruction().list.empty()) {
    kept = out.instruction().list[0];
  }
  Writing(dst, width, out);
  out.Add({dst, kept * width / 8});
  lanes.Add(out.Source(src), src_block, src_repeat);
  if (pattern == 0) lanes.Grouped(8).Add(Reading(bits, 8, out, Use::kAdjusts), 1, bits_repeat);
}

}  // namespace npusan::forms
