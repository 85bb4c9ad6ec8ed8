// Draws the races and deadlocks inside one launch.
#pragma once

#include <deque>
#include <functional>
#include <span>

#include "analyzer/event.h"
#include "analyzer/report/lanes.h"

namespace npusan {

// The latest accesses and synchronization of one core.
class CoreLog {
 public:
  struct Entry {
    const Site* site = nullptr;
    Pipe pipe = Pipe::kAll;
    uint64_t time = 0;
    bool behind_wait = false;
    uint64_t record = 0;
    std::vector<SyncEdge::End> released_by;  // Of a wait.
    std::array<uint64_t, 4> operands{};      // Of synchronization.
    std::array<Range, 3> hulls{};            // Of an access.

    Op op() const { return site->instruction->op; }
    bool is_sync() const { return !site->instruction->touches_memory(); }
  };

  // The logs of one launch share `clock`.
  explicit CoreLog(uint64_t& clock) : clock_(clock) {}

  void Add(const Event& event);
  void Add(const SyncEdge& edge);

  const std::deque<Entry>& entries() const { return entries_; }
  // Its signals to other cores and its waits for them, which are kept for longer.
  const std::deque<Entry>& meetings() const { return meetings_; }
  // When the site last touched `bytes`, or failing that when it last ran. 0 if that is forgotten.
  uint64_t TimeOf(const Site* site, Range bytes) const;
  // When a wait at `site` began to block for good. The core issues on past it, so this need not be
  // the last time that it ran.
  uint64_t TimeOfStall(const Site* site) const;
  uint64_t now() const { return clock_ + 1; }

 private:
  uint64_t& clock_;
  std::deque<Entry> entries_;
  std::deque<Entry> meetings_;
};

Lanes DrawPipeRace(const CoreLog& log, const Conflict& conflict);
Lanes DrawCoreRace(const CoreLog& earlier, const CoreLog& later, const Conflict& conflict);
Lanes DrawThreadRace(const Conflict& conflict);
Lanes DrawDeadlock(std::span<const BlockedWait> waits,
                   const std::function<const CoreLog&(const Actor&)>& log_of);

}  // namespace npusan
