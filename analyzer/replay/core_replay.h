// Replays the instructions of one core, as far as other cores let it.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "analyzer/replay/core_bounds.h"
#include "analyzer/replay/core_history.h"
#include "common/isa/pipe_queues.h"

namespace npusan {

class CoreReplay {
 public:
  enum class State : uint8_t {
    kRunning,
    kWaiting,  // For another core.
    kFinished,
    kStuck,   // Its own pipes wait for each other.
    kCutOff,  // Its records end, or cannot be followed, before its kernel does.
  };

  // What checkers still need of a core that has finished.
  struct Remains {
    std::vector<std::unique_ptr<Shard>> shards;
    Registers registers;
  };

  void Start(LaunchState& launch, uint32_t core, std::span<const InstructionChunk> chunks);
  // Goes on until the core ends or has to wait.
  void Advance();

  State state() const { return state_; }
  // The earliest first.
  std::vector<BlockedWait> BlockedWaits() const;
  Remains TakeRemains() { return {std::move(shards_), registers_}; }

 private:
  // An instruction that waits in its pipe, with all that it will need.
  struct HeldWork {
    uint64_t position;
    Event event;
    std::array<uint64_t, kMaxOperands> operands;
    std::vector<uint64_t> list;
    Registers registers;
    Footprint footprint;
    std::vector<Placement> placements;
  };
  using Queues = PipeQueues<HeldWork>;
  struct FlagClock {
    Clock clock;
    uint32_t ticket = 0;
  };

  void IssueAccess();
  void IssueControl();
  void Note();
  void Enqueue();
  void Hold(const Queues::Slot& slot);
  void Run(const Queues::Slot& slot, const Event& event);
  void RunSync(const Queues::Slot& slot, const Event& event);
  bool TryWaitForCores();
  void CutOff(const std::string& cause);

  LaunchState* launch_ = nullptr;
  State state_ = State::kFinished;
  InstructionCursor cursor_;
  Event event_;  // The instruction that was issued last.
  Registers registers_;
  Queues queues_;
  CoreOrder order_;
  View view_;
  CoreBounds bounds_;
  CoreHistory history_;
  std::array<FlagClock, PipeFlag::kCount> flags_;
  // Sets that a later one replaced while their wait was held, by flag and ticket.
  std::map<std::pair<uint16_t, uint32_t>, Clock> replaced_flags_;
  std::vector<std::unique_ptr<Shard>> shards_;
  std::vector<Shard*> access_shards_;
  std::vector<Shard*> control_shards_;
};

}  // namespace npusan
