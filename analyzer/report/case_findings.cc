#include "analyzer/report/case_findings.h"

#include <algorithm>

#include "analyzer/text.h"
#include "common/system/files.h"
#include "common/trace/reasons.h"
#include "common/trace/sources.h"

namespace npusan {
namespace {

void PutErrorsFirst(Results& results) {
  std::ranges::stable_partition(
      results.findings, [](const Result& finding) { return finding.severity == Severity::kError; });
}

}  // namespace

void AddWrongOutput(const WrongOutput& output, const std::string& case_file, Results& results) {
  CitedFrame frame;
  frame.file = case_file;
  frame.line = output.line;
  frame.column = output.column;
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

void RequireWrittenOutputs(const TensorAt& tensor_at, Results& results) {
  for (Result& finding : results.findings) {
    const CitedFrame* frame = finding.main_frame();
    if (finding.kind != "uninitialized-read" || frame == nullptr ||
        finding.locations[0].role != "copied")
      continue;
    finding.severity = Severity::kError;
    finding.message =
        Cat("the output ", tensor_at(frame->column), " is not all written: ", finding.message);
    finding.fix = "write all of it, or give it \"partial\": true in the case";
  }
  PutErrorsFirst(results);
}

void DoubtFindings(const std::string& what, Results& results) {
  // The protocol of a core's pipes and queues holds for any input, while its accesses are in
  // bounds.
  const bool has_strayed = std::ranges::any_of(results.findings, [](const Result& finding) {
    return finding.checker == "memcheck" && finding.severity == Severity::kError &&
           finding.kind != "use-after-free";
  });
  bool has_doubts = false;
  for (Result& finding : results.findings) {
    const bool is_on_chip = finding.memory && finding.memory->space != Space::kGm;
    const bool is_of_protocol =
        finding.checker == "synccheck"
            ? finding.kind != "deadlock"
            : is_on_chip && (finding.kind == "race" || finding.kind == "use-after-free");
    if (finding.severity != Severity::kError || (is_of_protocol && !has_strayed)) continue;
    finding.severity = Severity::kWarning;
    finding.message += Cat(", if npusan guessed ", what, " right");
    has_doubts = true;
  }
  if (has_doubts) results.traces.at(0).gaps.push_back(reason::kGuessedInputs(what));
  PutErrorsFirst(results);
}

void QuoteCase(const std::string& case_file, const TensorAt& tensor_at, Results& results) {
  constexpr size_t kLongestLine = 200;
  const SourceText text(ReadFile(case_file).value_or(""));
  for (Result& finding : results.findings) {
    for (CitedLocation& location : finding.locations) {
      for (CitedFrame& frame : location.frames) {
        std::error_code no_such_file;
        if (!std::filesystem::equivalent(frame.file, case_file, no_such_file)) continue;
        const std::string tensor = tensor_at(frame.column);
        frame.function = tensor.empty() ? "the case" : "the case, for " + tensor;
        frame.path = case_file;
        frame.column = 0;
        if (const std::string* line = text.Line(frame.line))
          frame.source = line->substr(0, kLongestLine);
      }
    }
  }
}

}  // namespace npusan
