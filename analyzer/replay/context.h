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
#include "analyzer/replay/coverage.h"
#include "analyzer/replay/launch_filter.h"
#include "analyzer/replay/launch_table.h"
#include "common/trace/trace.h"

namespace npusan {

class Definedness;
class UnrecordedOrder;
class WaitLog;

struct ReplayContext {
  const Trace& trace;
  std::span<Checker* const> checkers;
  // Called now and then with the share of the trace that is done.
  std::function<void(double)> on_progress;

  TraceInfo info{trace.label, trace.chip ? &*trace.chip : nullptr, trace.sites, trace.texts};
  Coverage coverage;
  ReplayCounts replays;
  LaunchTable launches;
  // Of the launches whose instructions were checked.
  std::set<std::string_view> kernels;
  uint32_t most_blocks = 0;
  // What could not be checked, and how often that happened.
  std::map<Gap, uint64_t> gaps;
  std::deque<Caller> callers;
  const Caller* caller = nullptr;  // Of the call or task that is being replayed.
  uint32_t call = kNoCall;         // The index of that call.
  LaunchFilter filter;
  bool tells_calls = false;  // Findings keep the calls that saw them.

  // Makes copies of the checkers for the speculative replay. Null unless all can run in parallel.
  std::function<std::vector<std::unique_ptr<Checker>>(Findings&)> make_checkers;
  Findings* findings = nullptr;  // What the checkers report to.
  size_t jobs = 1;
  Definedness* definedness = nullptr;           // It is the last of `checkers`.
  UnrecordedOrder* unrecorded_order = nullptr;  // Null in the speculative replay.
  const Ordering* task_order = nullptr;         // Of the launch or copy that is being replayed.
  WaitLog* wait_log = nullptr;                  // Null unless kernels wait for other tasks.

  // Takes a row of common/trace/reasons.def, as in NoteGap(reason::kTrap(place)).
  void NoteGap(const Gap& gap) { ++gaps[gap]; }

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
  // A conflict is first held against what the vendor's records cannot show.
  void Tell(void (Checker::*method)(const Conflict&), const Conflict& conflict) const {
    if (conflict.earlier.site->record == nullptr && conflict.later.site->record == nullptr) {
      return Tell<const Conflict&>(method, conflict);
    }
    TellOfVendorRecords(method, conflict);
  }
  void TellOfVendorRecords(void (Checker::*method)(const Conflict&), Conflict conflict) const;
};

// Makes a task's call the current one while the task runs, which may be long after its call.
class CallerScope {
 public:
  CallerScope(ReplayContext& context, const Task& task)
      : context_(context), outer_(context.caller, context.call) {
    context.caller = task.caller;
    context.call = task.call_index;
  }
  CallerScope(const CallerScope&) = delete;
  CallerScope& operator=(const CallerScope&) = delete;
  ~CallerScope() { std::tie(context_.caller, context_.call) = outer_; }

 private:
  ReplayContext& context_;
  std::pair<const Caller*, uint32_t> outer_;
};

}  // namespace npusan
