// Replays a trace through the checkers.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "analyzer/report/report.h"

namespace npusan {

struct CheckOptions {
  // Whose findings to keep; all if empty. All checkers run, so that a fault that one explains is
  // not reported by another.
  std::vector<std::string> checkers;
  Severity fail_on = Severity::kError;
  std::function<void(double)> on_progress;
  // Make the checkers that run after the built-in ones, such as those of plug-ins.
  std::vector<std::function<std::unique_ptr<Checker>(Findings&)>> more_checkers;
  bool report_unused_memory = false;
  LaunchFilter filter;
  // A launch whose only bound on some tensor is the segment of a pool makes the check incomplete.
  bool requires_tensor_bounds = false;
  bool tells_calls = false;  // Findings then say which host calls they were seen in.
  size_t jobs = 1;           // Threads. The report is the same for any number.
};

// The names of the built-in checkers.
std::vector<std::string> CheckerNames();

Report Analyze(std::shared_ptr<const Trace> trace, std::string name,
               const CheckOptions& options = {});

}  // namespace npusan
