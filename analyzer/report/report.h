// The result of checking one trace.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analyzer/finding.h"
#include "analyzer/replay/context.h"

namespace npusan {

// The values are the exit statuses of `npusan check`.
enum class Verdict : uint8_t { kPassed = 0, kFailed = 1, kIncomplete = 3 };

struct Report {
  std::shared_ptr<const Trace> trace;  // The findings point into it.
  std::string trace_name;
  std::vector<std::string> checkers;
  std::vector<Finding> findings;              // Errors first.
  std::vector<std::string> kernel_of_launch;  // By launch number less one.
  Coverage coverage;
  std::vector<std::string> gaps;  // Why a pass would not be one, each as a clause.
  Severity fail_on = Severity::kError;

  bool complete() const { return gaps.empty(); }
  // The distinct kernels of a finding's launches.
  std::vector<std::string> KernelsOf(const Finding& finding) const;
};

std::string_view NameOf(Severity severity);
std::string_view NameOf(Verdict verdict);

// Without source lines. formats.h has all the formats.
std::string TextReport(const Report& report, bool colour);

}  // namespace npusan
