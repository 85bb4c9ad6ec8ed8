#include "analyzer/report/results.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "analyzer/report/hidden_blockage.h"
#include "analyzer/text.h"
#include "common/trace/reasons.h"

namespace npusan {
namespace {

template <typename Value>
void Unite(std::vector<Value>& into, const std::vector<Value>& more) {
  for (const Value& value : more) {
    if (std::ranges::find(into, value) == into.end()) into.push_back(value);
  }
}

void Absorb(Result& into, const Result& other) {
  AddOccurrences(into, other);
  if (other.rank > into.rank) {
    into.cause = other.cause;
    into.rank = other.rank;
    into.fix = other.fix;
    into.message = other.message;
    into.memory = other.memory;
    into.locations = other.locations;
  }
  into.state = std::min(into.state, other.state);
  into.traces.insert(into.traces.end(), other.traces.begin(), other.traces.end());
  if (!into.lanes) into.lanes = other.lanes;
}

}  // namespace

void AddOccurrences(Result& into, const Result& other) {
  into.count += other.count;
  Unite(into.kernels, other.kernels);
  for (const auto cores : {&Result::vector_cores, &Result::cube_cores}) {
    Unite(into.*cores, other.*cores);
    std::ranges::sort(into.*cores);
  }
  Unite(into.scope.ranks, other.scope.ranks);
  Unite(into.scope.tiling_keys, other.scope.tiling_keys);
  Unite(into.scope.arguments, other.scope.arguments);
  Unite(into.scope.tests, other.scope.tests);
  Unite(into.scope.operators, other.scope.operators);
  Unite(into.scope.ranges, other.scope.ranges);
  std::vector<uint32_t> steps;
  std::ranges::set_union(into.scope.steps, other.scope.steps, std::back_inserter(steps));
  into.scope.steps = std::move(steps);
}

// Programs may share a kernel or a helper, and each misuse it in its own way. So the host's part in
// a fault counts too, such as the launches that lack an order or the allocation that is too small.
// Which side of a race came first may differ from trace to trace, so the places are sorted.
std::string Identity(const Result& finding) {
  const bool is_race = finding.checker == "racecheck";
  std::set<std::string> places;
  for (size_t i = 0; i < finding.locations.size(); ++i) {
    const CitedLocation& location = finding.locations[i];
    const bool is_side = i == 0 || (is_race && i == 1 && location.at_fault);
    const bool is_hosts_part =
        !location.on_device &&
        !(is_race && (location.role == "allocated" || location.role == "reported"));
    if (is_side || is_hosts_part) places.insert(location.Lines());
  }
  return Cat(finding.fingerprint, absl::StrJoin(places, "\n"));
}

std::string CitedLocation::Lines() const {
  std::string lines;
  for (const CitedFrame& frame : frames) {
    if (!frame.library && frame.line != 0) lines += Cat("|", frame.best_path(), ":", frame.line);
  }
  return lines;
}

const CitedFrame* CitedLocation::user_frame() const {
  const auto found = std::ranges::find(frames, false, &Frame::library);
  return found != frames.end() ? &*found : frames.empty() ? nullptr : frames.data();
}

const CitedFrame* Result::main_frame() const {
  return locations.empty() ? nullptr : locations[0].user_frame();
}

size_t Results::CountOf(Result::State state) const {
  return std::ranges::count(findings, state, &Result::state);
}

size_t Results::CountNew(Severity severity) const {
  return std::ranges::count_if(findings, [&](const Result& finding) {
    return finding.state == Result::State::kNew && finding.severity == severity;
  });
}

bool Results::Fails(const Result& finding) const {
  return finding.state == Result::State::kNew && finding.severity >= fail_on;
}

std::vector<std::string> Results::Checkers() const {
  std::vector<std::string> checkers;
  for (const TraceResult& trace : traces) Unite(checkers, trace.checkers);
  return checkers;
}

std::vector<std::string> Results::Caveats() const {
  std::vector<std::string> caveats;
  for (const TraceResult& trace : traces) Unite(caveats, trace.caveats);
  return caveats;
}

Coverage TotalCoverage(std::span<const TraceResult> traces) {
  Coverage total;
  for (const TraceResult& trace : traces) {
    for (const auto& [name, count] : kCoverageCounts) total.*count += trace.coverage.*count;
  }
  return total;
}

std::vector<Gap> Results::GapsOfTheSet() const {
  std::vector<Gap> gaps;
  for (const std::string& required : required_kernels) {
    const bool was_checked = std::ranges::any_of(traces, [&](const TraceResult& trace) {
      return std::ranges::any_of(trace.kernels,
                                 [&](const std::string& name) { return NameFits(required, name); });
    });
    if (!was_checked) {
      gaps.push_back(reason::kRequiredKernel(required));
    }
  }
  if (std::ranges::any_of(findings, [](const Result& finding) {
        return BlocksLaterWork(finding.kind) && finding.state != Result::State::kNew;
      })) {
    gaps.push_back(reason::kHiddenBlockage());
  }
  return gaps;
}

std::vector<Gap> Results::Gaps() const {
  std::vector<Gap> gaps = GapsOfTheSet();
  for (const TraceResult& trace : traces) {
    const std::string prefix = traces.size() == 1 || !trace.readable ? "" : trace.name + ": ";
    for (const Gap& gap : trace.gaps) gaps.emplace_back(gap.id, prefix + gap.text);
  }
  return gaps;
}

Verdict Results::verdict() const {
  if (std::ranges::any_of(findings, [&](const Result& finding) { return Fails(finding); })) {
    return Verdict::kFailed;
  }
  return Gaps().empty() ? Verdict::kPassed : Verdict::kIncomplete;
}

int Results::exit_status() const {
  constexpr int kUnreadable = 2;
  return std::ranges::all_of(traces, &TraceResult::readable) ? static_cast<int>(verdict())
                                                             : kUnreadable;
}

std::string_view NameOf(Result::State state) {
  constexpr std::array kNames{"new", "baseline", "suppressed"};
  return kNames[Index(state)];
}

Results Unreadable(const std::string& name, const std::string& cause) {
  return {.traces = {{.name = name, .readable = false, .gaps = {reason::kUnreadable(cause)}}}};
}

Results Merge(std::vector<Results> parts) {
  Results all;
  absl::flat_hash_map<std::string, size_t> positions;
  for (Results& part : parts) {
    std::ranges::move(part.traces, std::back_inserter(all.traces));
    all.fail_on = std::min(all.fail_on, part.fail_on);
    all.has_baseline |= part.has_baseline;
    Unite(all.required_kernels, part.required_kernels);
    for (const SuppressionUse& use : part.suppressions) {
      const auto same = std::ranges::find(all.suppressions, use.rule, &SuppressionUse::rule);
      if (same == all.suppressions.end()) {
        all.suppressions.push_back(use);
      } else {
        same->used |= use.used;
      }
    }
    for (Result& finding : part.findings) {
      const auto [entry, is_new] = positions.try_emplace(Identity(finding), all.findings.size());
      if (is_new) {
        all.findings.push_back(std::move(finding));
      } else {
        Absorb(all.findings[entry->second], finding);
      }
    }
  }
  std::ranges::stable_partition(
      all.findings, [](const Result& finding) { return finding.severity == Severity::kError; });
  return all;
}

bool Fits(const std::string& pattern, const std::string& text) {
  const std::string stars_only =
      absl::StrReplaceAll(pattern, {{"\\", "\\\\"}, {"[", "\\["}, {"?", "\\?"}});
  return fnmatch(stars_only.c_str(), text.c_str(), 0) == 0;
}

std::string BareName(const std::string& function) {
  return function.substr(0, function.find_first_of("<(", 1));
}

bool NameFits(const std::string& pattern, const std::string& name) {
  return Fits(pattern, name) || Fits(pattern, BareName(name));
}

}  // namespace npusan
