// Finds launches with a barrier of all their blocks that may starve each other of cores.
//
// The chip starts a launch's blocks one by one as cores become free. Blocks at a barrier keep their
// cores, so launches can hang if each is a block short and no core is left.
#pragma once

#include <map>

#include "absl/container/flat_hash_set.h"
#include "analyzer/replay/host/kernel_tasks.h"

namespace npusan {

class BarrierLaunches {
 public:
  explicit BarrierLaunches(ReplayContext& context)
      : context_(context),
        has_barriers_(context.trace.chip && (context.info.Has(Op::wait_flag_dev) ||
                                             context.info.Has(Op::npusan_core_barrier))) {}

  // `agent` has just run the launch.
  void Note(const KernelTasks::Execution& execution, const Task& task, const Agent& agent);

 private:
  struct Candidate {
    uint32_t launch;
    uint32_t device;
    uint32_t agent;
    HostClock clock;
    LaunchShape shape;
    std::optional<const Site*> barrier;  // Looked for only when it matters.

    bool IsUnorderedWith(const Candidate& other) const {
      return clock[other.agent] < other.clock[other.agent] && other.clock[agent] < clock[agent];
    }
  };

  bool HasBarrier(Candidate& candidate);
  // The kind of core that these launches can use up.
  std::optional<CoreKind> Shortage(std::span<Candidate* const> launches) const;
  void Report(std::span<Candidate* const> launches, CoreKind kind, const Task& task);

  ReplayContext& context_;
  const bool has_barriers_;
  // The latest launch of each call, by agent.
  std::map<uint32_t, std::map<const Site*, Candidate>> latest_;
  // Calls and kernels in whose records no barrier was found.
  absl::flat_hash_set<std::tuple<const Site*, const char*, uint64_t, uint32_t>> plain_;
};

}  // namespace npusan
