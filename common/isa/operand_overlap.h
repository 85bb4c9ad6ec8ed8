// Overlap between the target and the sources of one vector instruction.
#pragma once

#include <optional>

#include "common/isa/footprint.h"

namespace npusan {

// False if no repeat can read, through `source`, what an earlier repeat wrote. It takes constant
// time, so true is only a maybe. `source` may be a target that is read too.
inline bool MayReadEarlierRepeat(const Footprint& footprint, const Access& source) {
  const Access& target = footprint.accesses[0];
  if (footprint.repeats < 2 || !target.writes() || !source.reads()) return false;
  if (!target.hull.Overlaps(source.hull)) return false;
  // Writing that starts behind the second repeat's reading, and goes no faster, never catches up.
  return target.repeat_stride > source.repeat_stride ||
         target.address + target.repeat_reach > source.hull.begin + source.repeat_stride;
}

// Whether each lane of `source` gives one lane of the target, of the same width.
inline bool KeepsWidth(const Instruction& instruction, const Footprint& footprint,
                       const Access& source) {
  const Effect effect = instruction.info->effect;
  return footprint.accesses[0].element_bits == source.element_bits &&
         (effect == Effect::kLanes || effect == Effect::kEither || instruction.op() == Op::vcopy);
}

// Some bytes that the target shares with a source in a way that leaves the result undefined:
//  - a repeat reads what an earlier one wrote, unless it accumulates through src1;
//  - within a repeat, the source is the target, shifted;
//  - a gather or a merge writes over the data that it picks from.
std::optional<Range> IllegalOperandOverlap(const Instruction& instruction,
                                           const Footprint& footprint, const Registers& registers);

}  // namespace npusan
