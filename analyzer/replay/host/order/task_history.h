// The accesses of all tasks so far: finds conflicts between streams, devices, processes and the
// host, and accesses that are still in flight when their memory is given back.
//
// Tasks are numbered in replay order. An earlier access is ordered before the current task if the
// current agent's clock has reached that access's number. A task that the host has waited for is
// ordered before all later ones, so its entry is dropped, and no search ever finds its number.
#pragma once

#include <deque>
#include <functional>
#include <set>

#include "analyzer/replay/context.h"
#include "analyzer/replay/host/order/awaited_tasks.h"
#include "analyzer/replay/host/order/stream_order.h"
#include "analyzer/replay/launch/launch_history.h"

namespace npusan {

// The place of one task in the order, for a task that is not known by its accesses.
struct TaskStamp {
  uint32_t agent = 0;
  uint32_t number = 0;
  const Site* site = nullptr;

  bool Precedes(const Agent& other) const { return other.clock[agent] >= number; }
};

class TaskHistory : public Ordering {
 public:
  struct Entry : Task {
    uint32_t launch = 0;  // Its number, or 0.
    uint32_t agent = 0;
  };

  explicit TaskHistory(ReplayContext& context) : context_(context) {
    context.task_order = this;
    if (context.info.Has(Op::npusan_outside_wait)) awaited.emplace(context);
  }

  void ExpectHostPolls() {
    if (!awaited) awaited.emplace(context_);
    context_.wait_log->has_peers = true;
  }

  Epoch Now() const override { return {.task = count()}; }
  bool Follows(const Epoch& earlier, Space, Range) const override;

  // Numbers a task and makes it the current one. It counts as complete in the agent's clock.
  void Start(const Task& task, uint32_t launch, Agent& agent);
  // The same for a task that touches no memory.
  TaskStamp Stamp(const Task& task, const Site* site, Agent& agent) {
    Start(task, 0, agent);
    return {agent.id, count(), site};
  }
  uint32_t count() const { return forgotten_ + tasks_.size(); }
  // All tasks to come will start from this clock, so none can conflict with those that it knows.
  void ForgetComplete(const HostClock& clock);

  // These two are for accesses of the current task. Those of a launch do not conflict with each
  // other here, but those of a batch of copies do.
  void Check(const Block& block, const Touch& touch, const Box& box, const Agent& agent);
  void Record(const Block& block, const Touch& touch, const Box& box);
  // Checks and records one track of the current launch, and may empty it.
  void Take(LaunchHistory::SharedTrack& shared, const Launch& launch, const Agent& agent);

  // Reports the accesses to `range` of `block` that are not ordered before `agent`, which frees
  // `buffer`. If given, `counts` selects tasks.
  void CheckFree(const Block& block, Range range, const Buffer& buffer, const Agent& agent,
                 const std::function<bool(const Entry&)>& counts = nullptr);
  // Notes that `range` of `block` was given back as `buffer`, whose addresses are the program's.
  void Retire(const Block& block, Range range, const Buffer& buffer, uint64_t shift,
              bool was_checked) const;
  bool WasUsedAfter(uint32_t tasks, const Block& block, Range range) const;

  // Calls visit(task) for the latest write to `range` by each site and agent.
  void ForEachWriter(const Block& block, Range range,
                     const std::function<void(const Entry&)>& visit) const;
  // Needs `keeps_clocks` from the start.
  const HostClock& ClockOf(const Task& task) const { return clocks_[task.number - 1]; }

  std::optional<AwaitedTasks> awaited;
  bool keeps_clocks = false;
  // By process: its latest collective, which may order its tasks with those of other devices.
  std::map<uint32_t, const Site*> collectives;

 private:
  template <typename KnownOf, typename Visit>
  void ForEachUnordered(const Block& block, AccessKind kind, const Box& box, KnownOf&& known_of,
                        Visit&& visit) const;
  const Site* CollectiveBetween(const Task& first, const Task& second) const;
  // Checkers may keep what this points to.
  Actor ActorOf(const Entry& task) const;
  Track& TrackOf(const Block& block, const Touch& touch) const;

  ReplayContext& context_;
  const Agent* agent_ = nullptr;  // Of the current task.
  uint32_t forgotten_ = 0;
  std::deque<Entry> tasks_;  // The others.
  std::deque<HostClock> clocks_;
  // By task. Later tasks may write the bytes that a site polls, but not free them.
  std::set<std::pair<uint32_t, const Site*>> polls_;
};

}  // namespace npusan
