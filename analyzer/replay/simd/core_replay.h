// Replays the instructions of one core, as far as other cores let it.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "analyzer/replay/simd/core_bounds.h"
#include "analyzer/replay/simd/core_ordering.h"
#include "analyzer/replay/simd/part_inside.h"
#include "analyzer/replay/simt/simt_replay.h"
#include "common/isa/pipe_queues.h"

namespace npusan {

struct Reason;

class CoreReplay {
 public:
  enum class State : uint8_t {
    kRunning,
    kWaiting,    // For another core.
    kAtStretch,  // At the first record of a SIMT stretch.
    kInStretch,
    kFinished,
    kStuck,  // Its own pipes wait for each other.
    kEndlessPoll,
    kResting,  // In a hung launch. It has returned, or is blocked where its records do not show.
    kCutOff,   // Its records end, or cannot be followed, before its kernel does.
  };

  using Shards = absl::InlinedVector<std::unique_ptr<Shard>, 4>;
  // What checkers still need of a core that has finished.
  struct Remains {
    Shards shards;
    Registers registers;
  };

  void Start(LaunchState& launch, uint32_t core, std::span<const InstructionChunk> chunks,
             Shards shards);
  // Goes on until the core ends or has to wait.
  void Advance();

  // Hands the stream over to a SIMT stretch, and takes it back.
  void BeginStretch(SimtReplay& simt);
  void EndStretch(SimtReplay::State ending);

  // An annotation only describes, so its wait cannot hang. Returns whether the core was at one.
  bool SkipAnnotatedWait();

  State state() const { return state_; }
  size_t bytes_held() const { return sizeof *this + cursor_.bytes_held(); }
  // The earliest first.
  std::vector<BlockedWait> BlockedWaits() const;
  Remains TakeRemains() { return {std::move(shards_), registers_}; }

 private:
  // What an access has to do with polls.
  struct Role {
    uint64_t polls : 1 = 0;
    uint64_t is_seen : 1 = 0;
    uint64_t record : 62 = 0;  // If it is seen.
  };
  // An instruction that waits in its pipe, with all that it will need.
  struct HeldWork {
    uint64_t position;
    Event event;
    std::array<uint64_t, kMaxOperands> operands;
    std::vector<uint64_t> list;
    Registers registers;
    Footprint footprint;
    std::vector<Placement> placements;
    Role role;
  };
  using Queues = PipeQueues<HeldWork>;
  struct FlagClock {
    Clock clock;
    uint32_t ticket = 0;
    uint64_t record = 0;  // Of the set.
  };

  void IssueAccess();
  void IssueFlag(bool waits);
  void IssueControl();
  void ShowControl(Pipe pipe);
  void Note();
  void Enqueue(Role role);
  void Hold(const Queues::Slot& slot, Role role);
  void RunReleased();
  void Run(const Queues::Slot& slot, const Event& event, Role role);
  void RunAccess(const Event& event, const SiteState& site, Role role);
  void Order(const Event& event, const SiteState& site, Role role);
  void TakeFlag(const FlagClock& set, const Event& wait, Pipe pipe);
  void RunSync(const Queues::Slot& slot, const Event& event);
  // Stops at the present instruction, whose place is the last argument of the reason.
  template <typename... Parts>
  void CutOff(const Reason& reason, const Parts&... parts);
  uint32_t core() const { return event_.actor.core; }

  // See core_replay_between_cores.cc.
  View Export(Clock own, const Site* signal);
  void Import(const View& view);
  void Wake(std::vector<uint32_t>& cores);
  void SignalCores(const Event& event, Pipe pipe);
  void PostAnnotation(const Event& event, Pipe pipe);
  // For the latest instruction, which may have to wait for another core.
  bool TryWait();
  bool TryTakeSignal();
  bool TryTakeAnnotation();
  bool TryStartPoll();
  Role TakeRole();
  void FinishPoll();
  void FinishTest();
  void WaitOutside();
  void NoteStored();
  // What is complete when a write of `pipe`, which has this number, is seen.
  Clock ShownBy(Pipe pipe, uint32_t number) const;
  void LogForOtherTasks(const Event& event, uint32_t number);
  void Observe(std::vector<uint64_t>& writes);
  void ShowToPolls(const Event& event, uint64_t record, uint32_t number);
  void FlushCache(const Event& event);
  void CheckCaches(const Event& event, uint32_t number, bool polls);

  LaunchState* launch_ = nullptr;
  State state_ = State::kFinished;
  InstructionCursor cursor_;
  Event event_;  // The instruction that was issued last.
  Registers registers_;
  Queues queues_;
  CoreOrder order_;
  View view_;
  uint32_t view_changes_ = 0;
  std::array<uint32_t, kPipeCount + 1> issued_{};
  uint64_t records_ = 0;
  uint64_t next_seen_ = 0;           // The next record that a poll sees.
  std::optional<forms::Poll> poll_;  // The note of the next access.
  std::vector<uint64_t> poll_writes_;
  std::vector<uint64_t> untested_writes_;  // Those that copies saw, until the scalar unit looks.
  ScalarCache cache_;
  Range unshifted_;  // Around an address that was flushed, and is no alias.
  CoreBounds bounds_;
  PartInside part_inside_;
  CoreHistory history_;
  CoreOrdering ordering_{order_, view_, history_};
  std::array<FlagClock, PipeFlag::kCount> flags_;
  // Sets that a later one replaced while their wait was held, by flag and ticket.
  std::map<std::pair<uint16_t, uint32_t>, FlagClock> replaced_flags_;
  Shards shards_;
  std::vector<Shard*> access_shards_;
  std::vector<Shard*> control_shards_;
  std::vector<Shard*> edge_shards_;
};

}  // namespace npusan
