// Checks many traces at once.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/driver/analyze.h"
#include "analyzer/report/results.h"

namespace npusan {

struct CheckPlan {
  CheckOptions options;
  std::vector<std::filesystem::path> source_roots;
  std::optional<uint32_t> block;     // Leave out the findings that only other blocks have.
  bool draws = false;                // Keep what the HTML page shows.
  std::vector<std::string> filters;  // What narrows the check, for the report to name.
  size_t jobs = 1;
};

// Each folder is replaced by the .npt files under it, sorted. No file is listed twice. A folder
// that has none, or cannot be listed, stays in the list, as a trace that cannot be checked.
std::vector<std::string> FindTraces(const std::vector<std::string>& paths);

// A trace that cannot be checked is listed as such, and stops no other.
Results CheckTraces(const std::vector<std::string>& traces, const CheckPlan& plan);

}  // namespace npusan
