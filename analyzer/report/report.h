// The result of checking one trace.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "analyzer/finding.h"
#include "analyzer/replay/coverage.h"
#include "common/trace/trace.h"

namespace npusan {

// The values are the exit statuses of `npusan check`.
enum class Verdict : uint8_t { kPassed = 0, kFailed = 1, kIncomplete = 3 };

struct Report {
  std::shared_ptr<const Trace> trace;  // The findings point into it.
  std::string trace_name;
  std::vector<std::string> checkers;
  std::vector<Finding> findings;                   // Errors first.
  std::vector<std::string_view> kernel_of_launch;  // By launch number less one.
  // Of the launches whose instructions were checked.
  std::vector<std::string> kernels;
  uint32_t most_blocks = 0;
  uint64_t hidden_findings = 0;
  Coverage coverage;
  ReplayCounts replays;
  std::vector<Gap> gaps;  // Why a pass would not be one.
  Severity fail_on = Severity::kError;

  bool complete() const { return gaps.empty(); }
  // Drops some findings. If one of them kept work from being checked, the check is incomplete.
  void Hide(const std::function<bool(const Finding&)>& is_hidden);
  // The distinct kernels of a finding's launches.
  std::vector<std::string> KernelsOf(const Finding& finding) const;
};

std::string_view NameOf(Severity severity);
std::string_view NameOf(Verdict verdict);

}  // namespace npusan
