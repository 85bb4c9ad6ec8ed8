#include "analyzer/driver/examine.h"

#include <algorithm>
#include <set>

#include "absl/container/flat_hash_set.h"
#include "analyzer/attribution/operators.h"
#include "common/host/notes.h"
#include "common/trace/reasons.h"

namespace npusan {
namespace {

// Fills in the operators, ranges and steps of the calls that saw a finding.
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
  for (const uint32_t call : scope.calls) {
    const Operators::Place place = operators.PlaceOf(call);
    add(place.op, scope.operators, [&] { return operators.OperatorPath(call); });
    add(place.range, scope.ranges, [&] { return operators.RangePath(call); });
    if (place.step != kNowhere) steps.insert(operators.steps[place.step].number);
  }
  scope.steps.assign(steps.begin(), steps.end());
}

void AddProfile(const Profile& profile, Report& report) {
  Coverage& coverage = report.coverage;
  coverage.skipped_reports = profile.skipped_reports;
  coverage.profiler_only_tasks = profile.CountUnhookedTasks();
  if (coverage.launches == 0 && std::ranges::any_of(profile.tasks, [](const Profile::Task& task) {
        return !task.was_hooked && task.note.kernel != 0;
      })) {
    report.gaps.push_back(reason::kLaunchesUnhooked());
  }
  for (const uint32_t device :
       std::set(profile.refusing_devices.begin(), profile.refusing_devices.end())) {
    report.gaps.push_back(reason::kProfilerRefused(device));
  }
}

}  // namespace

Report Examine(const std::shared_ptr<const Trace>& trace, std::string name, CheckOptions options) {
  const bool has_notes = std::ranges::any_of(trace->sites, [](const Site* site) {
    return site->call != nullptr && IsProfileNote(site->call->call);
  });
  options.tells_calls = has_notes || HasCall(trace->sites, Call::mstxDomainRangeStartA) ||
                        HasCall(trace->sites, Call::mstxDomainMarkA);
  Report report = Analyze(trace, std::move(name), options);
  // A watch that failed matters only to one who asks for that checker's findings.
  if (std::ranges::count(report.checkers, "watch") == 0) {
    std::erase_if(report.gaps, [](const Gap& gap) { return gap.id.starts_with("watch-"); });
  }
  if (!has_notes && (!options.tells_calls || report.findings.empty())) return report;
  // The replay's memory is free by now, and a run without findings never pays for this.
  Operators operators;
  trace->ForEachCall(
      [&](const HostCall& call) { operators.Follow({call, HostEvent::Called{}, trace->texts}); });
  operators.Finish();
  AddProfile(operators.profile, report);
  for (Finding& finding : report.findings) Locate(operators, finding.scope);
  return report;
}

}  // namespace npusan
