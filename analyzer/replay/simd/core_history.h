// The accesses of one core: finds conflicts between and within its pipes, and passes those to GM
// on to the launch's history.
#pragma once

#include <vector>

#include "analyzer/replay/launch/launch_state.h"
#include "analyzer/replay/simd/core_order.h"
#include "analyzer/replay/simd/missing_syncs.h"
#include "analyzer/replay/simd/unit_order.h"

namespace npusan {

class CoreHistory {
 public:
  void Start(LaunchState& launch, uint32_t core, const View& view);

  // Checks and records an instruction, and returns its number. Synchronization that is assumed for
  // it enters `order`. A poll needs no order with the writes that it waits for.
  uint32_t Add(const Event& event, const SiteState& site, CoreOrder& order, bool polls);

  // These two are about the instruction that was added last. How many instructions of the pipe
  // `earlier` are done with `bytes` when it starts, with the clock `known`?
  uint32_t CountComplete(const Event& event, const Clock& known, Pipe earlier, Space space,
                         Range bytes) const;
  bool polls() const { return polls_; }

  // Call before the core signals, before its view changes, and when it ends.
  void Publish();

 private:
  // The state of one access of one site, for one kind.
  struct Slot {
    Track* track = nullptr;
    Space space = Space::kNone;
    // GM accesses that the other cores have not seen yet.
    bool is_pending = false;
    LaunchHistory::Origin origin;
    Run pending;
  };

  void FindConflicts(const Event& event, const Clock& known);
  [[gnu::noinline]] void Inspect(const Event& event, size_t index, const Track& track,
                                 const Clock& known);
  std::optional<Track::Hit> FindInUnits(const Event& event, const Track& track, const Piece& piece,
                                        const Clock& known) const;
  uint32_t CountDoneInUnit(const Event& event, const Clock& known, Pipe earlier,
                           uint64_t unit) const;
  bool IsPoll(const Access& access) const { return polls_ && access.space == Space::kGm; }
  [[gnu::noinline]] void TellConflicts(const Event& event, CoreOrder& order);
  bool AssumeAutomaticSync(CoreOrder& order);
  void Record(const Event& event, size_t index, uint32_t slot_index, uint32_t number);
  [[gnu::noinline]] void StartPending(const Event& event, size_t index, Slot& slot);
  Slot& SlotFor(const Event& event, const Access& access, uint32_t slot_index);
  [[gnu::noinline]] Slot& AddSlot(const Event& event, const Access& access, uint32_t index);

  LaunchState* launch_ = nullptr;
  const Architecture* rules_ = nullptr;
  uint32_t core_ = 0;
  const View* view_ = nullptr;
  std::array<AccessHistory, kSpaceCount> spaces_;
  std::vector<uint32_t> slot_numbers_;  // One more than the index in `slots_`, or 0.
  std::vector<uint32_t> used_numbers_;
  std::vector<Slot> slots_;  // As many are in use as there are used numbers.
  std::vector<uint32_t> pending_;
  std::vector<const Site*> phase_;  // The sites of `pending_`.
  bool may_assume_ = false;
  std::vector<PipeConflict> conflicts_;  // Of the present instruction.
  MissingSyncs missing_syncs_;
  bool polls_ = false;
  std::unique_ptr<UnitOrder> units_;  // Null until an instruction has its unit flag on.
  // That of the last instruction. It enters `units_` after the checkers have seen the instruction.
  std::optional<std::pair<Pipe, UnitUse>> unit_use_;
};

}  // namespace npusan
