// Replays a trace through the checkers.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "analyzer/driver/checker_list.h"
#include "analyzer/replay/launch_filter.h"
#include "analyzer/report/report.h"

namespace npusan {

struct CheckOptions {
  CheckerList registry;
  // Whose findings to keep; all if empty. The others run too if they are parallel, so that a fault
  // that one explains is not reported by another.
  std::vector<std::string> checkers;
  Severity fail_on = Severity::kError;
  std::function<void(double)> on_progress;
  // Make checkers that report nothing and see every instruction, such as the one that draws races.
  std::vector<std::function<std::unique_ptr<Checker>(Findings&)>> more_checkers;
  LaunchFilter filter;
  // A launch whose only bound on some tensor is the segment of a pool makes the check incomplete.
  bool requires_tensor_bounds = false;
  bool tells_calls = false;  // Findings then say which host calls they were seen in.
  size_t jobs = 1;           // Threads. The report is the same for any number.
  bool speculates = true;    // Without it, every launch gets the full replay, with the same report.
};

Report Analyze(std::shared_ptr<const Trace> trace, std::string name,
               const CheckOptions& options = {});

}  // namespace npusan
