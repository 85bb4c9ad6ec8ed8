// When each instruction of one core can run. A wait_flag holds back its own pipe only, so it may
// come before its set_flag in the program. The simulator and the replay both follow this class.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <list>
#include <utility>
#include <vector>

#include "common/isa/control_forms.h"
#include "common/isa/instruction.h"
#include "common/isa/unit_flags.h"

namespace npusan {

// One of a core's flags. The hardware keeps the low three bits of an id.
struct PipeFlag {
  static constexpr size_t kPlainCount = size_t{8} * 8 * 8;
  static constexpr size_t kCount = kPlainCount + size_t{8} * 8;

  Pipe from;
  Pipe to;
  uint8_t id;
  // hset_flag and hwait_flag have flags of their own for each memory of the cube.
  Space memory = Space::kNone;

  static PipeFlag OfPlain(const Instruction& set_or_wait) {
    const auto flag = set_or_wait.As<forms::Flag>();
    return {PipeFromOperand(flag.from), PipeFromOperand(flag.to),
            static_cast<uint8_t>(flag.id % 8)};
  }
  static PipeFlag Of(const Instruction& set_or_wait) {
    PipeFlag result = OfPlain(set_or_wait);
    if (set_or_wait.op() == Op::hset_flag || set_or_wait.op() == Op::hwait_flag) {
      const uint64_t memory = set_or_wait.As<forms::MemoryFlag>().memory;
      result.memory = memory >= 1 && memory <= 3 ? static_cast<Space>(Index(Space::kL1) + memory)
                                                 : Space::kBias;
    }
    return result;
  }
  size_t index() const {
    if (memory == Space::kNone) return (Index(from) * 8 + Index(to)) * 8 + id;
    const size_t slot = std::min(Index(memory) - Index(Space::kL0A), size_t{3});
    return kPlainCount + (slot * 2 + (from == Pipe::kMatrix ? 1 : 0)) * 8 + id;
  }
};

inline bool ClearsUnitFlags(const Instruction& instruction) {
  return instruction.op() == Op::set_fpc && instruction.operands[0] >> 63 != 0;
}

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
    // An hset_flag takes its place behind the next instruction of its pipe that uses this memory.
    Space follows = Space::kNone;
    bool uses_units = false;
  };
  struct Held {
    Slot slot;
    Work work;
  };

  // Whether an access on `pipe` needs neither Issue() nor Start().
  bool RunsAtOnce(Pipe pipe) const { return idle() && pipe != Pipe::kAll && !IsOnCube(pipe); }
  // Issue() and Start() in one for a set_flag or a wait_flag, if nothing is held and it can run.
  // Returns its ticket, or else 0.
  uint32_t TryPass(uint16_t flag, bool waits) {
    Counts& counts = counts_[flag];
    if (!idle() || (waits && counts.fired <= counts.waits)) return 0;
    if (waits) {
      ++counts.waits;
    } else {
      if ((counts.sets | counts.waits) == 0) used_flags_.push_back(flag);
      counts.fired = ++counts.sets;
    }
    return counts.sets;
  }

  // Call once for each instruction, in program order. Then Start() it, or Hold() it.
  [[gnu::always_inline]] Slot Issue(const Instruction& instruction,
                                    const Footprint* footprint = nullptr) {
    if (!triggered_.empty()) QueueTriggered();
    const Op op = instruction.op();
    Slot slot{PipeOf(instruction), op == Op::set_flag || op == Op::hset_flag,
              op == Op::wait_flag || op == Op::hwait_flag};
    if (slot.is_set || slot.is_wait) {
      const PipeFlag flag = PipeFlag::Of(instruction);
      slot.flag = flag.index();
      if (op == Op::hset_flag && instruction.As<forms::MemoryFlag>().is_virtual == 0) {
        slot.follows = flag.memory;
      }
      Counts& counts = counts_[slot.flag];
      if ((counts.sets | counts.waits) == 0) used_flags_.push_back(slot.flag);
      // After a double set, a wait takes the latest one, so that later pairs stay in step.
      slot.ticket = slot.is_set ? ++counts.sets : std::max(counts.sets, ++counts.waits);
    } else if (footprint != nullptr && IsOnCube(slot.pipe)) {
      IssueOnCube(instruction, *footprint, slot);
    }
    return slot;
  }

  // Returns whether the instruction runs now.
  bool Start(const Slot& slot) {
    if (slot.follows != Space::kNone) return false;
    if (held_count_ != 0 && (slot.pipe == Pipe::kAll || !held_[Index(slot.pipe)].empty())) {
      return false;
    }
    return Fire(slot);
  }

  void Hold(const Slot& slot, Work work) {
    if (slot.follows != Space::kNone) return armed_.push_back({slot, std::move(work)});
    held_[Index(slot.pipe)].push_back({slot, std::move(work)});
    ++held_count_;
  }

  // Calls run(slot, work) for each held instruction that has become able to run.
  template <typename Run>
  void Release(Run&& run) {
    if (!triggered_.empty()) QueueTriggered();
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

  // As new, for the next core.
  void Clear() {
    for (const uint16_t flag : used_flags_) counts_[flag] = {};
    used_flags_.clear();
    for (auto& queue : held_) queue.clear();
    held_count_ = 0;
    armed_.clear();
    triggered_.clear();
    units_.reset();
    for (auto& uses : unit_uses_) uses.clear();
  }

  // Bit 63 of set_fpc does this. Call Release() next.
  void ClearUnitFlags() { units_.reset(); }

  bool idle() const { return held_count_ == 0 && triggered_.empty(); }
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

  static bool IsOnCube(Pipe pipe) {
    return pipe == Pipe::kMatrix || pipe == Pipe::kMte1 || pipe == Pipe::kFix;
  }

  [[gnu::noinline]] void IssueOnCube(const Instruction& instruction, const Footprint& footprint,
                                     Slot& slot) {
    if (const std::optional<UnitUse> use = UnitUse::Of(instruction, footprint)) {
      slot.uses_units = true;
      unit_uses_[slot.pipe == Pipe::kFix ? 1 : 0].push_back(*use);
    }
    for (auto next = armed_.begin(); next != armed_.end();) {
      const auto set = next++;
      if (set->slot.pipe == slot.pipe &&
          std::ranges::count(footprint.accesses, set->slot.follows, &Access::space) != 0) {
        triggered_.splice(triggered_.end(), armed_, set);
      }
    }
  }

  [[gnu::noinline]] void QueueTriggered() {
    auto& queue = held_[Index(triggered_.front().slot.pipe)];
    held_count_ += triggered_.size();
    queue.splice(queue.end(), triggered_);
  }

  [[gnu::noinline]] bool TakeUnits(bool needs_set) {
    std::list<UnitUse>& uses = unit_uses_[needs_set ? 1 : 0];
    const UnitUse& use = uses.front();
    if ((use.units & (needs_set ? ~units_ : units_)).any()) return false;
    if (use.flips) units_ ^= use.units;
    uses.pop_front();
    return true;
  }

  bool Fire(const Slot& slot) {
    if (slot.uses_units) return TakeUnits(slot.pipe == Pipe::kFix);
    if (slot.is_set) counts_[slot.flag].fired = slot.ticket;
    return !slot.is_wait || counts_[slot.flag].fired >= slot.ticket;
  }

  std::array<Counts, PipeFlag::kCount> counts_{};
  std::vector<uint16_t> used_flags_;
  std::array<std::list<Held>, kPipeCount + 1> held_;
  size_t held_count_ = 0;
  std::list<Held> armed_;      // Each hset_flag whose instruction has not been issued.
  std::list<Held> triggered_;  // Those whose instruction is the latest.
  UnitUse::Units units_;
  std::array<std::list<UnitUse>, 2> unit_uses_;  // Of what has not yet run on M, and on FIX.
};

}  // namespace npusan
