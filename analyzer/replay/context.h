// What all parts of one replay share.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "analyzer/checker.h"
#include "analyzer/replay/launch_filter.h"
#include "common/trace/trace.h"

namespace npusan {

// What a replay checked.
struct Coverage {
  uint64_t host_calls = 0;
  uint64_t launches = 0;
  uint64_t launches_without_probes = 0;
  uint64_t instructions = 0;
  // Hazards taken as ordered, because the vendor's compiler would have synchronized them.
  uint64_t assumed_syncs = 0;
  // How many launches had an access with each kind of bound.
  uint64_t launches_with_tensor_bounds = 0;
  uint64_t launches_with_region_bounds = 0;
  // Launches with an argument in a pool, bounded by nothing tighter than the pool's segment.
  uint64_t launches_with_segment_bounds = 0;
  uint64_t launches_left_out = 0;     // By a filter.
  uint64_t launches_with_stores = 0;  // To GM, within their bounds.
  // Accesses to memory that the trace knows too little of, such as a peer's window.
  uint64_t unchecked_accesses = 0;
  uint64_t profiler_only_tasks = 0;  // The hooks did not see them.
  uint64_t skipped_reports = 0;      // Of the profiler: short or unknown.
  uint64_t snapshots = 0;

  // `used` has a bit for each Placement::Bound that one launch had.
  void CountBounds(uint32_t used) {
    launches_with_tensor_bounds += used >> Index(Placement::Bound::kTensor) & 1;
    launches_with_region_bounds += used >> Index(Placement::Bound::kRegion) & 1;
  }
};

struct ReplayContext {
  const Trace& trace;
  std::span<Checker* const> checkers;
  // Called now and then with the share of the trace that is done.
  std::function<void(double)> on_progress;

  Coverage coverage;
  std::deque<Launch> launches;
  // Of the launches whose instructions were checked.
  std::set<std::string_view> kernels;
  uint32_t most_blocks = 0;
  // What could not be checked, each as a clause, and how often that happened.
  std::map<std::string, uint64_t> gaps;
  std::deque<Caller> callers;
  const Caller* caller = nullptr;  // Of the call or task that is being replayed.
  LaunchFilter filter;
  bool tells_calls = false;  // Each call has a Caller of its own.

  // Makes the checkers once more, for a scout. Null if some are not built in: those must see all.
  std::function<std::vector<std::unique_ptr<Checker>>(Findings&)> make_checkers;
  Findings* findings = nullptr;  // What the checkers report to.
  size_t jobs = 1;

  // `share` of a launch is done.
  void ShowProgress(const Launch& launch, double share) const {
    if (!on_progress) return;
    const std::span<const IndexEntry> own = trace.IndexOf(launch.records);
    if (own.empty()) return;
    on_progress((own.data() - trace.index.data() + share * own.size()) / trace.index.size());
  }

  template <typename... Parameters, typename... Arguments>
  void Tell(void (Checker::*method)(Parameters...), const Arguments&... arguments) const {
    for (Checker* checker : checkers) (checker->*method)(arguments...);
  }
};

// Makes a task's caller the current one while the task runs, which may be long after its call.
class CallerScope {
 public:
  CallerScope(ReplayContext& context, const Caller* caller)
      : context_(context), outer_(std::exchange(context.caller, caller)) {}
  CallerScope(const CallerScope&) = delete;
  CallerScope& operator=(const CallerScope&) = delete;
  ~CallerScope() { context_.caller = outer_; }

 private:
  ReplayContext& context_;
  const Caller* outer_;
};

}  // namespace npusan
