// How undefined bytes get from an instruction's sources into its target.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "analyzer/event.h"
#include "analyzer/replay/definedness/shadow.h"

namespace npusan {

// The undefined parts of some packed data, in ascending order.
using Undefined = std::vector<Tagged>;

// Set in the tags of results that combine undefined and defined elements.
constexpr Tag kMixed = Tag{1} << 30;
// Set in the tags of all that comes from an operand of which no byte was ever written.
constexpr Tag kBlank = Tag{1} << 31;
constexpr bool IsBlank(Tag tag) { return (tag & kBlank) != 0; }
// 0 for mere padding. Where undefined bytes meet, the graver prevail.
constexpr uint32_t Gravity(Tag tag) { return tag / kMixed; }

// Gives the tag of a result that combines undefined and defined elements.
using Mix = std::function<Tag(Tag)>;

// `inputs` has the undefined bytes of each access. Returns those of the target as layers, of which
// later ones lie over earlier ones.
std::vector<Undefined> FlowUndefined(const Event& event, std::span<const Undefined> inputs,
                                     const Mix& mix);

}  // namespace npusan
