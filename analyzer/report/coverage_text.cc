#include "analyzer/report/coverage_text.h"

#include <set>

#include "absl/strings/str_join.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

std::set<std::string> Union(std::span<const TraceResult> traces,
                            std::vector<std::string> TraceResult::* list) {
  std::set<std::string> all;
  for (const TraceResult& trace : traces) all.insert((trace.*list).begin(), (trace.*list).end());
  return all;
}

// A template's arguments can fill many lines, and the JSON report has them.
std::string KernelList(const std::set<std::string>& kernels) {
  constexpr size_t kMostKernels = 8, kLongestName = 60;
  std::set<std::string> names;
  for (const std::string& name : kernels) {
    names.insert(name.size() > kLongestName ? BareName(name) : name);
  }
  return Some(std::vector(names.begin(), names.end()), kMostKernels);
}

std::string BoundsLine(const Coverage& coverage) {
  std::string line = "bounds: allocations and on-chip capacities";
  const auto add = [&](uint64_t launches, std::string_view kind) {
    if (launches != 0) line += Cat("; ", kind, " in ", Count(launches, "launch", "launches"));
  };
  add(coverage.launches_with_region_bounds, "reported regions");
  add(coverage.launches_with_tensor_bounds, "Ascend C tensors");
  add(coverage.launches_with_segment_bounds, "only a pool's segment");
  return line;
}

}  // namespace

std::string LeftOutClause(std::span<const TraceResult> traces) {
  const uint64_t launches = TotalCoverage(traces).launches_left_out;
  uint64_t findings = 0;
  for (const TraceResult& trace : traces) findings += trace.hidden_findings;
  std::vector<std::string> parts;
  if (launches != 0) parts.push_back("left out " + Count(launches, "launch", "launches"));
  if (findings != 0) parts.push_back("hid " + Count(findings, "finding"));
  return parts.empty() ? "" : "filters " + absl::StrJoin(parts, " and ");
}

std::vector<std::string> CoverageLines(std::span<const TraceResult> traces) {
  const Coverage coverage = TotalCoverage(traces);
  std::vector<std::string> lines{
      Cat(Count(coverage.launches, "launch", "launches"), " (", coverage.launches_without_probes,
          " without probes",
          coverage.launches_left_out == 0 ? "" : Cat(", ", coverage.launches_left_out, " left out"),
          "), ", Count(coverage.instructions, "instruction"), ", ",
          Count(coverage.host_calls, "host call"))};
  const std::set<std::string> checked = Union(traces, &TraceResult::kernels);
  lines.push_back("kernels checked: " + (checked.empty() ? "none" : KernelList(checked)));
  if (const auto others = Union(traces, &TraceResult::unchecked_kernels); !others.empty()) {
    lines.push_back("kernels not checked: " + KernelList(others));
  }
  const std::string filters = absl::StrJoin(Union(traces, &TraceResult::filters), ", ");
  if (const std::string effect = LeftOutClause(traces); !effect.empty() || !filters.empty()) {
    lines.push_back(Cat(effect.empty() ? "filters hid nothing" : effect, ": ",
                        filters.empty() ? "those of the recording" : filters));
  }
  if (!checked.empty()) lines.push_back(BoundsLine(coverage));
  const auto add = [&](uint64_t count, std::string counted, std::string_view rest) {
    if (count != 0) lines.push_back(std::move(counted.append(rest)));
  };
  add(coverage.assumed_syncs, Count(coverage.assumed_syncs, "UB hazard"),
      " left to the compiler's automatic synchronization");
  add(coverage.unchecked_accesses, Count(coverage.unchecked_accesses, "access", "accesses"),
      " to memory that the trace knows too little of to check");
  add(coverage.profiler_only_tasks, Count(coverage.profiler_only_tasks, "task"),
      " that only the profiler saw, and nothing checked");
  add(coverage.skipped_reports, Count(coverage.skipped_reports, "profiler report"),
      " skipped as short or unknown");
  add(coverage.snapshots, Count(coverage.snapshots, "snapshot"), " of watched memory");
  for (const std::string& caveat : Union(traces, &TraceResult::caveats)) {
    lines.push_back("note: " + caveat);
  }
  return lines;
}

}  // namespace npusan
