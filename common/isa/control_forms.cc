#include "common/isa/control_forms.h"

#include "common/isa/footprint_builder.h"

namespace npusan::forms {
namespace {

template <typename Form>
void DescribeScalar(const Form& form, AccessKind kind, FootprintBuilder& out) {
  const Space space = form.space < kSpaceCount ? static_cast<Space>(form.space) : Space::kNone;
  Access& access = out.Begin(kind, space, form.address, 8);
  const uint8_t width = form.width, unused = form.width >> 8;
  access.alignment = width == 0 ? 1 : width;
  access.cached = space == Space::kGm && out.info().op <= Op::npusan_store;
  // A block copy may carry a struct's padding along; a plain load uses every byte.
  if (kind == AccessKind::kRead && width != 0) access.use = Use::kDecides;
  if (unused == 0 || form.bytes > 8) return out.Add({form.address, form.bytes});
  out.Add({form.address, form.bytes}, Content::kFiller);
  for (uint64_t byte = 0; byte < form.bytes; ++byte) {
    if ((unused >> byte & 1) == 0) out.Add({form.address + byte, 1});
  }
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
