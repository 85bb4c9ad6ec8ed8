#include "common/isa/control_forms.h"

#include "common/isa/footprint_builder.h"

namespace npusan::forms {
namespace {

template <typename Form>
void DescribeScalar(const Form& form, AccessKind kind, FootprintBuilder& out) {
  const Space space = form.space < kSpaceCount ? static_cast<Space>(form.space) : Space::kNone;
  Access& access = out.Begin(kind, space, form.address, 8);
  access.alignment = form.width == 0 ? 1 : form.width;
  access.cached = space == Space::kGm && out.info().op <= Op::npusan_store;
  // A block copy may carry a struct's padding along; a plain load uses every byte.
  if (kind == AccessKind::kRead && form.width != 0) access.use = Use::kDecides;
  out.Add({form.address, form.bytes});
}

}  // namespace

void ScalarLoad::Describe(FootprintBuilder& out) const {
  DescribeScalar(*this, AccessKind::kRead, out);
}

void ScalarStore::Describe(FootprintBuilder& out) const {
  const bool atomic = out.info().op == Op::npusan_store_atomic;
  DescribeScalar(*this, atomic ? AccessKind::kAtomic : AccessKind::kWrite, out);
}

}  // namespace npusan::forms
