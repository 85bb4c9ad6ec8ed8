#include "analyzer/examine.h"

#include <algorithm>
#include <set>

#include "absl/container/flat_hash_set.h"
#include "analyzer/checkers/checkers.h"
#include "analyzer/checkers/watch/watches.h"
#include "analyzer/finding_set.h"
#include "analyzer/text.h"
#include "common/host/notes.h"
#include "common/trace/reasons.h"

namespace npusan {
namespace {

constexpr const char* kWatch = "watch";

// Fills in the operators, ranges, steps and ranks of the calls that saw a finding.
void Locate(const Operators& operators, Scope& scope) {
  // Names that hold a counter would give a list as long as the run.
  constexpr size_t kMostNames = 100;
  absl::flat_hash_set<uint32_t> seen;
  const auto add = [&](uint32_t op, std::vector<std::string>& names, auto path) {
    if (op == kNowhere || names.size() == kMostNames || !seen.insert(op).second) return;
    std::string name = path();
    if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
  };
  std::set<uint32_t> steps;
  for (const uint32_t number : scope.calls) {
    const uint32_t call = number - 1;
    const Operators::Place& place = operators.places[call];
    add(place.op, scope.operators, [&] { return operators.OperatorPath(call); });
    add(place.range, scope.ranges, [&] { return operators.RangePath(call); });
    if (const auto step = operators.StepNumber(call)) steps.insert(*step);
    const auto rank = operators.ranks.find(operators.trace.calls()[call].process);
    if (rank != operators.ranks.end() && std::ranges::count(scope.ranks, rank->second) == 0) {
      scope.ranks.push_back(rank->second);
    }
  }
  scope.steps.assign(steps.begin(), steps.end());
}

void AddProfile(const Profile& profile, Report& report) {
  Coverage& coverage = report.coverage;
  coverage.skipped_reports = profile.skipped_reports;
  coverage.profiler_only_tasks = profile.CountUnhookedTasks();
  if (coverage.launches == 0 && std::ranges::any_of(profile.tasks, [](const Profile::Task& task) {
        return !task.was_hooked && (*task.note)[4] != 0;
      })) {
    report.gaps.push_back(reason::kLaunchesUnhooked());
  }
  for (const uint32_t device :
       std::set(profile.refusing_devices.begin(), profile.refusing_devices.end())) {
    report.gaps.push_back(reason::kProfilerRefused(device));
  }
}

// Returns whether the trace has anything for the checker.
bool AddWatches(const Operators& operators, Report& report) {
  const Watches watches(operators);
  if (watches.tensors.empty() && watches.gaps.empty()) return false;
  report.coverage.snapshots = watches.snapshots;
  report.gaps.insert(report.gaps.end(), watches.gaps.begin(), watches.gaps.end());
  FindingSet found;
  CheckWatches(operators, watches, report.kernel_of_launch.size(), found);
  std::ranges::move(found.Take(), std::back_inserter(report.findings));
  std::ranges::stable_partition(report.findings, [](const Finding& finding) {
    return finding.kind->severity == Severity::kError;
  });
  return true;
}

}  // namespace

// Its findings need the operators of the whole trace, so AddWatches adds them after the replay.
std::unique_ptr<Checker> MakeWatch(Findings&, const Settings&) {
  return std::make_unique<Checker>();
}

Report Examine(const std::shared_ptr<const Trace>& trace, std::string name, CheckOptions options,
               const Operators* operators) {
  std::optional<Operators> own;
  if (operators == nullptr && Operators::AreMarkedIn(*trace)) operators = &own.emplace(*trace);
  options.tells_calls = operators != nullptr;
  Report report = Analyze(trace, std::move(name), options);
  const bool asks_for_watch = std::ranges::count(options.checkers, kWatch) != 0;
  const bool has_watched = operators != nullptr && (asks_for_watch || options.checkers.empty()) &&
                           AddWatches(*operators, report);
  if (!has_watched && !asks_for_watch) std::erase(report.checkers, kWatch);
  if (asks_for_watch && !has_watched) {
    report.gaps.push_back(reason::kNothingToCheck(options.registry.Find(kWatch)->if_idle));
  }
  if (operators == nullptr) return report;
  AddProfile(operators->profile, report);
  for (Finding& finding : report.findings) Locate(*operators, finding.scope);
  return report;
}

}  // namespace npusan
