#include "analyzer/report/grouping.h"

#include <algorithm>
#include <map>
#include <set>

namespace npusan {
namespace {

// The parts have the rest.
constexpr size_t kMostLocations = 32;

Result Joined(std::vector<Result> parts) {
  const auto lead = std::ranges::max_element(
      parts, {}, [](const Result& part) { return std::pair(part.severity, part.rank); });
  Result whole = *lead;
  std::set<std::string> cited;
  for (const CitedLocation& location : whole.locations) cited.insert(location.Lines());
  for (const Result& part : parts) {
    if (&part == &*lead) continue;
    AddOccurrences(whole, part);
    if (part.traces[0] == whole.traces[0]) {
      std::vector<uint32_t> launches;
      std::ranges::set_union(whole.launches, part.launches, std::back_inserter(launches));
      whole.launches = std::move(launches);
    }
    for (const std::string& trace : part.traces) {
      if (std::ranges::count(whole.traces, trace) == 0) whole.traces.push_back(trace);
    }
    for (const CitedLocation& location : part.locations) {
      if (!location.at_fault || whole.locations.size() == kMostLocations ||
          !cited.insert(location.Lines()).second) {
        continue;
      }
      whole.locations.emplace_back(location).role.insert(0, "also ");
    }
  }
  whole.parts = std::move(parts);
  return whole;
}

}  // namespace

void GroupByCause(Results& results) {
  std::vector<std::vector<Result>> groups;
  std::map<std::pair<std::string, Result::State>, size_t> positions;
  for (Result& finding : results.findings) {
    size_t position = groups.size();
    if (!finding.cause.empty() && !finding.traces.empty()) {
      position = positions.try_emplace({finding.cause, finding.state}, position).first->second;
    }
    if (position == groups.size()) groups.emplace_back();
    groups[position].push_back(std::move(finding));
  }
  results.findings.clear();
  for (std::vector<Result>& parts : groups) {
    results.findings.push_back(parts.size() == 1 ? std::move(parts[0]) : Joined(std::move(parts)));
  }
}

}  // namespace npusan
