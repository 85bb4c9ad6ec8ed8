#include "common/isa/vendor_forms.h"

#include "common/isa/footprint_builder.h"

namespace npusan::forms {

void Untimed::Describe(FootprintBuilder& out) const {
  if (space >= kSpaceCount) return out.Refuse();
  const AccessKind kind = writes != 0 ? AccessKind::kWrite : AccessKind::kRead;
  out.Begin(kind, static_cast<Space>(space), address, 8).alignment = 1;
  out.Add(Box{address, bytes}.Repeated(count, stride),
          writes != 0 ? Content::kData : Content::kFiller);
}

}  // namespace npusan::forms
