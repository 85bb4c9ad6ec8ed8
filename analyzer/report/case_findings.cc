#include "analyzer/report/case_findings.h"

#include <algorithm>

#include "common/system/files.h"
#include "common/trace/sources.h"

namespace npusan {

void AddWrongOutput(const WrongOutput& output, const std::string& case_file, Results& results) {
  CitedFrame frame;
  frame.file = case_file;
  frame.line = output.line;
  const std::string fingerprint = "wrong-output:" + output.kernel + ":" + output.name;
  results.findings.insert(
      std::ranges::find(results.findings, Severity::kWarning, &Result::severity),
      Result{.checker = "case",
             .kind = "wrong-output",
             .message = output.difference,
             .fix = "fix any other error first, then check the tiling against the shapes",
             .count = 1,
             .kernels = {output.kernel},
             .launches = {1},
             .locations = {{.role = "expected", .at_fault = true, .frames = {frame}}},
             .fingerprint = fingerprint,
             .loose_fingerprint = fingerprint,
             .traces = {results.traces.at(0).name}});
}

void QuoteCase(const std::string& case_file, Results& results) {
  constexpr size_t kLongestLine = 200;
  const SourceText text(ReadFile(case_file).value_or(""));
  for (Result& finding : results.findings) {
    for (CitedLocation& location : finding.locations) {
      for (CitedFrame& frame : location.frames) {
        std::error_code no_such_file;
        if (!std::filesystem::equivalent(frame.file, case_file, no_such_file)) continue;
        frame.function = "the case";
        frame.path = case_file;
        frame.column = 0;
        if (const std::string* line = text.Line(frame.line))
          frame.source = line->substr(0, kLongestLine);
      }
    }
  }
}

}  // namespace npusan
