// The formats that results are written in. docs/reports.md describes them.
#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "analyzer/report/results.h"

namespace npusan {

struct TextStyle {
  bool colour = false;
  bool full_backtrace = false;
};

std::string TextReport(const Results& results, TextStyle style);
std::string TextOf(const Result& finding);
// "in operator: Add", "in range: forward" and "in steps: 2-4", as far as they are known.
std::vector<std::string> SurroundingsOf(const Scope& scope);
std::string JsonReport(const Results& results, bool is_compact = false);
std::string SarifReport(const Results& results);
std::string JunitReport(const Results& results);
std::string HtmlReport(const Results& results);

absl::StatusOr<Results> ReadJsonReport(const std::filesystem::path& path);

}  // namespace npusan
