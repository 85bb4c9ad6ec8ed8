// Tells a core that goes round in circles from one that is getting somewhere.
//
// A polling loop reports all that its exit depends on. Once those inputs repeat, only another core
// can end it. A loop that counts its turns towards an exit never repeats, however long it runs.
#pragma once

#include <bit>
#include <cstdint>
#include <utility>

#include "common/isa/scramble.h"
#include "npusan/device_abi.h"

namespace npusan::simulator {

class SpinWatch {
 public:
  void Input(uint64_t value, uint32_t number) { inputs_ += Scramble(value, number); }

  // Brent's cycle search, on the sum of the inputs of each turn.
  void Turn(abi::PollLoop& loop, bool again) {
    ++turns_;
    if (!again) loop = {};
    const uint64_t inputs = inputs_ - std::exchange(loop.inputs_before, inputs_);
    if (loop.turns++ > 1 && inputs == loop.sample) {
      const uint64_t period = turns_ - std::exchange(loop.matched_at, turns_);
      if (++loop.matches >= kMatchesNeeded) {
        period_ = period;
        circles_until_ = turns_ + period;
      }
    } else if (std::has_single_bit(loop.turns)) {
      loop.sample = inputs;
      loop.matches = 0;
    }
  }

  bool circles() const { return turns_ < circles_until_; }
  // In how many turns a core that circles reads all its flags.
  uint64_t period() const { return period_; }

 private:
  // One would do, but for state that the compiler could not trace through memory.
  static constexpr uint64_t kMatchesNeeded = 1024;

  uint64_t inputs_ = 0;
  uint64_t turns_ = 0;  // Of all the core's loops.
  uint64_t period_ = 0;
  uint64_t circles_until_ = 0;
};

}  // namespace npusan::simulator
