// Holds back the conflicts between tasks that a wait on a flag may yet order. The write that ends a
// wait can be submitted after both sides, so they are judged when the device is next idle.
#pragma once

#include "analyzer/replay/context.h"
#include "analyzer/replay/host/order/wait_order.h"

namespace npusan {

class AwaitedTasks {
 public:
  // Only for a trace that has such waits.
  explicit AwaitedTasks(ReplayContext& context) : context_(context) { context.wait_log = &log_; }

  // Takes each call of the trace, ahead of the replay.
  void Survey(const HostCall& call);
  void Start(uint32_t task, const Agent& agent);
  // An access of the current task that has no place within it.
  void Add(const Buffer& block, const Touch& touch, const Box& box);
  // The current task is the last read of a host's polling loop.
  void AddWaits(const Buffer& block, const Touch& read);

  // Returns whether it will tell the checkers itself. The two tasks must last until Settle().
  bool Defer(const Conflict& conflict);
  // Whether waits have shown `clock` that an access to `range` is over.
  bool IsOver(uint32_t task, const Touch& touch, const Buffer& block, Range range,
              const HostClock& clock);
  // Whether all tasks are over for `clock`.
  bool IsIdle(const HostClock& clock) const;
  // Reports what no wait orders, and forgets all tasks.
  void Settle();

 private:
  struct Deferred {
    Conflict conflict;
    Buffer block;  // A copy, since it may be freed.
  };
  using Uses = std::vector<const WaitLog::Use*>;

  void IndexUses();
  // The site's uses of the block in the tasks from `first` to `last`, by address.
  Uses UsesOf(const Buffer* block, const Site* site, AccessKind kind, uint32_t first,
              uint32_t last) const;
  const WaitOrder& Order(bool is_lenient);
  bool Races(Conflict& conflict);

  ReplayContext& context_;
  WaitLog log_;
  WaitOrder::Tasks tasks_;
  std::map<uint32_t, uint32_t> latest_tasks_;  // By agent.
  WaitOrder::Memory memory_;
  // The later task, the block and the sites of each conflict.
  std::set<std::tuple<uint32_t, const Buffer*, const Site*, const Site*>> keys_;
  std::vector<Deferred> deferred_;
  // These hold until the next task starts.
  std::array<std::optional<WaitOrder>, 2> orders_;
  std::map<std::pair<const Buffer*, const Site*>, Uses> uses_;

  std::optional<std::array<uint64_t, 4>> first_stream_;
  uint64_t device_choices_ = 0;
};

}  // namespace npusan
