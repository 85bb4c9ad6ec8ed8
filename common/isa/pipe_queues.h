// When each instruction of one core can run. A wait_flag holds back its own pipe only, so it may
// come before its set_flag in the program. The simulator and the replay both follow this class.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <list>
#include <utility>

#include "common/isa/control_forms.h"
#include "common/isa/instruction.h"

namespace npusan {

// One of a core's flags. The hardware keeps the low three bits of an id.
struct PipeFlag {
  static constexpr size_t kCount = 8 * 8 * 8;

  Pipe from;
  Pipe to;
  uint8_t id;

  static PipeFlag Of(const Instruction& set_or_wait) {
    const auto flag = set_or_wait.As<forms::Flag>();
    return {PipeFromOperand(flag.from), PipeFromOperand(flag.to),
            static_cast<uint8_t>(flag.id % 8)};
  }
  size_t index() const { return (Index(from) * 8 + Index(to)) * 8 + id; }
};

// The pipe that an instruction is queued on.
inline Pipe PipeOf(const Instruction& instruction) {
  if (instruction.info->pipe != Pipe::kAll) return instruction.info->pipe;
  const bool waits = instruction.op() == Op::wait_flag || instruction.op() == Op::hwait_flag;
  return PipeFromOperand(instruction.operands[waits ? 1 : 0]);
}

// `Work` is whatever the user needs to run an instruction later.
template <typename Work>
class PipeQueues {
 public:
  // An instruction's place. For a set, `ticket` is its number among the sets of its flag; for a
  // wait, it is the number of the set that releases it.
  struct Slot {
    Pipe pipe;
    bool is_set = false;
    bool is_wait = false;
    uint16_t flag = 0;
    uint32_t ticket = 0;
  };
  struct Held {
    Slot slot;
    Work work;
  };

  // Call once for each instruction, in program order. Then Start() it, or Hold() it.
  Slot Issue(const Instruction& instruction) {
    Slot slot{PipeOf(instruction), instruction.op() == Op::set_flag,
              instruction.op() == Op::wait_flag};
    if (slot.is_set || slot.is_wait) {
      slot.flag = PipeFlag::Of(instruction).index();
      Counts& counts = counts_[slot.flag];
      // After a double set, a wait takes the latest one, so that later pairs stay in step.
      slot.ticket = slot.is_set ? ++counts.sets : std::max(counts.sets, ++counts.waits);
    }
    return slot;
  }

  // Returns whether the instruction runs now.
  bool Start(const Slot& slot) {
    if (held_count_ != 0 && (slot.pipe == Pipe::kAll || !held_[Index(slot.pipe)].empty())) {
      return false;
    }
    return Fire(slot);
  }

  void Hold(const Slot& slot, Work work) {
    held_[Index(slot.pipe)].push_back({slot, std::move(work)});
    ++held_count_;
  }

  // Calls run(slot, work) for each held instruction that has become able to run.
  template <typename Run>
  void Release(Run&& run) {
    for (bool progress = held_count_ != 0; std::exchange(progress, false);) {
      for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
        auto& queue = held_[pipe];
        for (; !queue.empty() && Fire(queue.front().slot); queue.pop_front(), --held_count_) {
          run(queue.front().slot, queue.front().work);
          progress = true;
        }
      }
    }
  }

  bool idle() const { return held_count_ == 0; }
  // Nothing more can be issued, so nothing can ever release what is held.
  bool stuck() const {
    return !held_[Index(Pipe::kScalar)].empty() || !held_[Index(Pipe::kAll)].empty();
  }
  const std::list<Held>& held(Pipe pipe) const { return held_[Index(pipe)]; }

 private:
  struct Counts {
    uint32_t sets = 0;
    uint32_t waits = 0;
    uint32_t fired = 0;
  };

  bool Fire(const Slot& slot) {
    if (slot.is_set) counts_[slot.flag].fired = slot.ticket;
    return !slot.is_wait || counts_[slot.flag].fired >= slot.ticket;
  }

  std::array<Counts, PipeFlag::kCount> counts_{};
  std::array<std::list<Held>, kPipeCount + 1> held_;
  size_t held_count_ = 0;
};

}  // namespace npusan
