// The order that unit flags give. It holds for their own bytes of L0C only, so it exempts accesses
// there and is no edge between the pipes.
#pragma once

#include <array>

#include "analyzer/replay/history/clock.h"
#include "common/isa/unit_flags.h"

namespace npusan {

class UnitOrder {
 public:
  // Call for each instruction whose unit flag is on, when it runs.
  void Run(Pipe pipe, uint32_t number, const UnitUse& use) {
    for (size_t index = 0; index < units_.size(); ++index) {
      if (!use.units[index]) continue;
      Unit& unit = units_[index];
      if (pipe == Pipe::kMatrix) {
        if (use.flips) unit.filled = number;
      } else {
        unit.taken = unit.filled;
        unit.taker = number;
        if (use.flips) unit.emptied = number;
      }
    }
  }

  // Up to which number the instructions of `earlier` are done with a unit, for an instruction of
  // `pipe` that starts with the clock `known`.
  uint32_t Done(size_t index, Pipe earlier, Pipe pipe, bool has_flag, const Clock& known) const {
    const Unit& unit = units_[index];
    if (earlier == Pipe::kFix) return has_flag ? unit.emptied : 0;
    if (earlier != Pipe::kMatrix) return 0;
    if (has_flag && pipe == Pipe::kFix) return unit.filled;
    return has_flag || known[Pipe::kFix] >= unit.taker ? unit.taken : 0;
  }

 private:
  struct Unit {
    uint32_t filled = 0;   // The mmad that last set its flag.
    uint32_t taken = 0;    // The last of those whose result a fixpipe has read,
    uint32_t taker = 0;    // and that fixpipe.
    uint32_t emptied = 0;  // The fixpipe that last cleared its flag.
  };

  std::array<Unit, UnitUse::kMostUnits> units_{};
};

}  // namespace npusan
