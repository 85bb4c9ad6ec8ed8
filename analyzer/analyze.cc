#include "analyzer/analyze.h"

#include <algorithm>

#include "analyzer/checkers/checkers.h"
#include "analyzer/checkers/nancheck/nancheck.h"
#include "analyzer/checkers/simt_findings.h"
#include "analyzer/finding_set.h"
#include "analyzer/replay/host/host_replay.h"
#include "analyzer/scoped_findings.h"
#include "analyzer/text.h"

namespace npusan {
namespace {

constexpr const char* kOnlySegments =
    "a launch was bounded only by segments of a memory pool, which hide overruns; turn the pool "
    "off (for PyTorch, PYTORCH_NO_NPU_MEMORY_CACHING=1), or report its tensors as mstx regions or "
    "with __sanitizer_report_malloc";

std::vector<std::unique_ptr<Checker>> MakeBuiltIns(Findings& findings) {
  std::vector<std::unique_ptr<Checker>> checkers;
  for (const auto make : {MakeMemcheck, MakeRacecheck, MakeInitcheck, MakeSynccheck,
                          MakeSimtSynccheck, MakeHostcheck}) {
    checkers.push_back(make(findings));
  }
  return checkers;
}

}  // namespace

std::vector<std::string> CheckerNames() {
  return {"memcheck", "racecheck", "initcheck", "synccheck"};
}

Report Analyze(std::shared_ptr<const Trace> trace, std::string name, const CheckOptions& options) {
  ReplayContext context{*trace, {}, options.on_progress};
  context.filter = options.filter;
  context.tells_calls = options.tells_calls;
  FindingSet grouped;
  ScopedFindings findings(grouped, context);
  const std::vector<std::unique_ptr<Checker>> owned = MakeBuiltIns(findings);
  context.findings = &findings;
  context.jobs = options.jobs;
  std::vector<Checker*> checkers;
  checkers.reserve(owned.size());
  for (const auto& checker : owned) checkers.push_back(checker.get());
  std::vector<std::unique_ptr<Checker>> more;
  for (const auto& make : options.more_checkers) {
    checkers.push_back(more.emplace_back(make(findings)).get());
  }
  const auto unused_memory = MakeUnusedMemoryCheck(findings);
  if (options.report_unused_memory) checkers.push_back(unused_memory.get());
  const auto nancheck = MakeNancheck(findings, *trace);
  if (nancheck != nullptr) checkers.push_back(nancheck.get());
  context.checkers = checkers;
  if (checkers.size() == owned.size()) context.make_checkers = MakeBuiltIns;
  // The launches point into the replay, so it must outlive the completion of the findings.
  HostReplay replay(context);
  replay.Run();
  if (options.requires_tensor_bounds && context.coverage.launches_with_segment_bounds != 0) {
    context.gaps[kOnlySegments] = context.coverage.launches_with_segment_bounds;
  }

  Report report{.trace = std::move(trace),
                .trace_name = std::move(name),
                .checkers = CheckerNames(),
                .findings = grouped.Take(),
                .kernels = {context.kernels.begin(), context.kernels.end()},
                .most_blocks = context.most_blocks,
                .coverage = context.coverage,
                .gaps = context.trace.gaps,
                .fail_on = options.fail_on};
  if (nancheck != nullptr) report.checkers.emplace_back("nancheck");
  const auto is_left_out = [&](std::string_view checker) {
    return !options.checkers.empty() && std::ranges::count(options.checkers, checker) == 0;
  };
  std::erase_if(report.checkers, is_left_out);
  report.Hide([&](const Finding& finding) { return is_left_out(finding.kind->checker); });
  for (Finding& finding : report.findings) findings.Complete(finding);
  std::ranges::for_each(report.findings, NameThreads);
  report.kernel_of_launch.reserve(context.launches.size());
  for (const Launch& launch : context.launches) report.kernel_of_launch.emplace_back(launch.kernel);
  for (const auto& [gap, count] : context.gaps) {
    report.gaps.push_back(count == 1 ? gap : Cat(gap, " (", count, " times)"));
  }
  return report;
}

}  // namespace npusan
