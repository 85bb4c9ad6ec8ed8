// How undefined bytes get from an instruction's sources into its target.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "analyzer/replay/definedness/shadow.h"
#include "common/isa/footprint.h"

namespace npusan {

// The undefined parts of some packed data, in ascending order.
using Undefined = std::vector<Tagged>;

// Set in the tags of results that combine undefined and defined elements. Where undefined bytes
// meet, these prevail.
constexpr Tag kMixed = Tag{1} << 31;
constexpr bool IsMixed(Tag tag) { return (tag & kMixed) != 0; }

// Whether the instruction works bit by bit, so that the bytes of an element do not mix.
bool IsBitwise(Op op);

// `inputs` has the undefined bytes of each access. Returns those of the target as layers, of which
// later ones lie over earlier ones. mix(tag) gives the tag of a result that combines undefined and
// defined elements.
std::vector<Undefined> FlowUndefined(Effect effect, const Footprint& footprint,
                                     std::span<const Undefined> inputs,
                                     const std::function<Tag(Tag)>& mix);

}  // namespace npusan
