#include "cli/case_results.h"

#include <algorithm>
#include <iostream>

#include "common/system/files.h"
#include "common/trace/reasons.h"
#include "common/trace/sources.h"

namespace npusan::cli {
namespace {

namespace fs = std::filesystem;
using operators::OperatorRun;

Result WrongOutput(const OperatorRun::Output& output, const std::string& kernel,
                   const std::string& case_file, const std::string& trace) {
  CitedFrame frame;
  frame.file = case_file;
  frame.line = output.line;
  const std::string fingerprint = "wrong-output:" + kernel + ":" + output.name;
  return {.checker = "case",
          .kind = "wrong-output",
          .message = output.difference,
          .fix = "mend any other error first, then check the tiling against the shapes",
          .count = 1,
          .kernels = {kernel},
          .launches = {1},
          .locations = {{.role = "expected", .at_fault = true, .frames = {frame}}},
          .fingerprint = fingerprint,
          .loose_fingerprint = fingerprint,
          .traces = {trace}};
}

void AddOutputs(const OperatorRun& run, const std::string& case_file, const std::string& folder,
                Results& results) {
  const auto outputs = run.CollectOutputs();
  const bool has_stored = results.traces.at(0).coverage.launches_with_stores != 0;
  if (run.MayLackItsKey(has_stored) &&
      std::ranges::none_of(outputs, &OperatorRun::Output::was_changed)) {
    results.traces.at(0).gaps.push_back(reason::kNoOutputChanged());
  }
  if (outputs.empty()) return;
  size_t compared = 0, matched = 0;
  for (const auto& output : outputs) {
    if (!output.was_compared) continue;
    ++compared;
    if (output.difference.empty()) {
      ++matched;
      continue;
    }
    results.findings.insert(
        std::ranges::find(results.findings, Severity::kWarning, &Result::severity),
        WrongOutput(output, run.kernel(), case_file, results.traces.at(0).name));
  }
  std::cerr << "npusan: the outputs are in " << folder << "; of " << outputs.size() << ", "
            << compared << " had expected values and " << matched << " matched\n";
}

// A trace can make a report quote only sources. The user named this file, so it is quoted too.
void QuoteCase(const std::string& case_file, Results& results) {
  constexpr size_t kLongestLine = 200;
  const SourceText text(ReadFile(case_file).value_or(""));
  for (Result& finding : results.findings) {
    for (CitedLocation& location : finding.locations) {
      for (CitedFrame& frame : location.frames) {
        std::error_code no_such_file;
        if (!fs::equivalent(frame.file, case_file, no_such_file)) continue;
        frame.function = "the case";
        frame.path = case_file;
        frame.column = 0;
        if (const std::string* line = text.Line(frame.line))
          frame.source = line->substr(0, kLongestLine);
      }
    }
  }
}

}  // namespace

void AddCaseResults(const OperatorRun& run, const std::string& case_file, const std::string& folder,
                    Results& results) {
  AddOutputs(run, case_file, folder, results);
  QuoteCase(case_file, results);
}

}  // namespace npusan::cli
