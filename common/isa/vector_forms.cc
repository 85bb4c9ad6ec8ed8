#include "common/isa/vector_forms.h"

#include "common/isa/footprint_builder.h"
#include "common/isa/lanes.h"

namespace npusan::forms {
namespace {

template <typename Form>
void DescribeOneSource(const Form& form, FootprintBuilder& out) {
  const Lanes lanes(out.registers(), std::max(out.Bits(form.dst), out.Bits(form.src)),
                    form.repeats);
  lanes.Add(out.Target(form.dst), form.dst_block, form.dst_repeat, out);
  lanes.Add(out.Source(form.src), form.src_block, form.src_repeat, out);
}

}  // namespace

void Unary::Describe(FootprintBuilder& out) const { DescribeOneSource(*this, out); }

void WithScalar::Describe(FootprintBuilder& out) const { DescribeOneSource(*this, out); }

void Duplicate::Describe(FootprintBuilder& out) const {
  Lanes(out.registers(), out.Bits(dst), repeats).Add(out.Target(dst), dst_block, dst_repeat, out);
}

void Binary::Describe(FootprintBuilder& out) const {
  const Lanes lanes(out.registers(), std::max(out.Bits(dst), out.Bits(src0)), repeats);
  lanes.Add(out.Target(dst), dst_block, dst_repeat, out);
  lanes.Add(out.Source(src0), src0_block, src0_repeat, out);
  lanes.Add(out.Source(src1), src1_block, src1_repeat, out);
}

void ReduceRepeats::Describe(FootprintBuilder& out) const {
  if (mode != 0) return out.Refuse();
  const Lanes lanes(out.registers(), out.Bits(src), repeats);
  if (lanes.active() == 0) return;
  const uint64_t result = out.Bits(dst) / 8;
  out.Target(dst).alignment = result;
  out.Add(Box{dst, result}.Repeated(lanes.repeats(), result * dst_repeat));
  lanes.Add(out.Source(src), src_block, src_repeat, out);
  out.AddGroup(lanes.active());
}

}  // namespace npusan::forms
