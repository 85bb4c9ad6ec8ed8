// Rules that silence findings. docs/reports.md gives their syntax.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzer/report/results.h"

namespace npusan {

struct Suppression {
  SuppressionUse use;
  std::string kind;  // A pattern for a kind or a checker.
  std::multimap<std::string, std::string> patterns;
};

absl::StatusOr<std::vector<Suppression>> ReadSuppressions(const std::filesystem::path& path);
void ApplySuppressions(const std::vector<Suppression>& rules, Results& results);
// A file with a rule for each finding that is not suppressed yet.
std::string GenerateSuppressions(const Results& results);

}  // namespace npusan
