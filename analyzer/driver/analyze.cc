#include "analyzer/driver/analyze.h"

#include <algorithm>

#include "analyzer/checkers/simt_findings.h"
#include "analyzer/driver/scoped_findings.h"
#include "analyzer/finding_set.h"
#include "analyzer/replay/definedness/definedness.h"
#include "analyzer/replay/host/host_replay.h"
#include "analyzer/replay/unrecorded_order.h"
#include "analyzer/text.h"
#include "common/trace/reasons.h"

namespace npusan {
namespace {

bool IsWanted(const CheckOptions& options, std::string_view checker) {
  return options.checkers.empty() || std::ranges::count(options.checkers, checker) != 0;
}

// The checkers that have something to do in one trace.
class ActiveCheckers {
 public:
  ActiveCheckers(const CheckOptions& options, ReplayContext& context) : definedness_(context) {
    for (const CheckerInfo& info : options.registry.all()) {
      if (!info.is_parallel && !IsWanted(options, info.name)) continue;
      if (Start(options.registry.Make(info, *context.findings), context)) infos_.push_back(&info);
    }
    for (const auto& make : options.more_checkers) Start(make(*context.findings), context);
    all_.push_back(context.definedness = &definedness_);
    context.checkers = all_;
    if (options.speculates && options.more_checkers.empty() &&
        std::ranges::all_of(infos_, &CheckerInfo::is_parallel)) {
      context.make_checkers = [this, &options](Findings& findings) {
        std::vector<std::unique_ptr<Checker>> copies;
        copies.reserve(infos_.size());
        for (const auto* info : infos_) copies.push_back(options.registry.Make(*info, findings));
        return copies;
      };
    }
  }

  bool Has(const std::string& name) const {
    return std::ranges::count(infos_, name, &CheckerInfo::name) != 0;
  }

 private:
  bool Start(std::unique_ptr<Checker> checker, const ReplayContext& context) {
    if (!checker->StartTrace(context.info)) return false;
    all_.push_back(owned_.emplace_back(std::move(checker)).get());
    return true;
  }

  Definedness definedness_;
  std::vector<const CheckerInfo*> infos_;
  std::vector<std::unique_ptr<Checker>> owned_;
  std::vector<Checker*> all_;
};

}  // namespace

Report Analyze(std::shared_ptr<const Trace> trace, std::string name, const CheckOptions& options) {
  ReplayContext context{*trace, {}, options.on_progress};
  context.filter = options.filter;
  context.tells_calls = options.tells_calls;
  context.jobs = options.jobs;
  FindingSet grouped;
  ScopedFindings findings(grouped, context);
  context.findings = &findings;
  UnrecordedOrder unrecorded_order(*trace);
  context.unrecorded_order = &unrecorded_order;
  ActiveCheckers active(options, context);
  // The launches point into the replay, so it must outlive the completion of the findings.
  HostReplay replay(context);
  replay.Run();
  context.caller = nullptr;
  context.Tell(&Checker::OnTraceEnd);
  if (options.requires_tensor_bounds && context.coverage.launches_with_segment_bounds != 0) {
    context.gaps[reason::kOnlySegmentBounds()] = context.coverage.launches_with_segment_bounds;
  }

  Report report{.trace = std::move(trace),
                .trace_name = std::move(name),
                .findings = grouped.Take(),
                .kernels = {context.kernels.begin(), context.kernels.end()},
                .most_blocks = context.most_blocks,
                .coverage = context.coverage,
                .replays = context.replays,
                .gaps = context.trace.gaps,
                .fail_on = options.fail_on};
  for (const std::string& checker : options.registry.Names()) {
    if (active.Has(checker) && IsWanted(options, checker)) {
      report.checkers.push_back(checker);
    } else if (std::ranges::count(options.checkers, checker) != 0) {
      const std::string& why = options.registry.Find(checker)->if_idle;
      context.NoteGap(
          reason::kNothingToCheck(why.empty() ? checker + " had nothing to check" : why));
    }
  }
  for (const auto& [kind, count] : grouped.Unlisted()) {
    if (!IsWanted(options, kind->checker)) continue;
    context.NoteGap(reason::kTooManyFindings(count, kind->name, FindingSet::kMostOfOneKind));
  }
  report.Hide([&](const Finding& finding) { return !IsWanted(options, finding.kind->checker); });
  for (Finding& finding : report.findings) findings.Complete(finding);
  std::ranges::for_each(report.findings, NameThreads);
  report.kernel_of_launch.reserve(context.launches.size());
  for (uint32_t number = 1; number <= context.launches.size(); ++number) {
    report.kernel_of_launch.push_back(context.launches.At(number).kernel);
  }
  for (const auto& [gap, count] : context.gaps) {
    report.gaps.emplace_back(gap.id, count == 1 ? gap.text : Cat(gap.text, " (", count, " times)"));
  }
  return report;
}

}  // namespace npusan
