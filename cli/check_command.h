// The part of `npusan check` that `npusan run` and `npusan sweep` share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/driver/check_traces.h"
#include "analyzer/replay/launch_filter.h"
#include "analyzer/report/results.h"
#include "cli/report_arguments.h"

namespace npusan::cli {

struct CheckArguments : ReportArguments {
  static constexpr uint64_t kAllBlocks = UINT64_MAX;

  std::vector<std::string> tools;
  std::vector<std::string> plugins;
  std::vector<std::string> checker_options;
  std::vector<std::string> source_roots;
  uint64_t jobs = 0;
  uint64_t block = kAllBlocks;
  bool unused_memory = false;
  std::string required_bounds;
  LaunchFilter filter;
  // As msSanitizer spells them.
  std::string leak_check;
  std::string check_unused_memory;

  // The options that fill this in.
  std::vector<Option> Options();
};

absl::StatusOr<CheckPlan> PlanOf(const CheckArguments& arguments);

// What Check would refuse, so that `run` can say so before the program starts. No report may
// replace one of `inputs`.
absl::Status Validate(const CheckArguments& arguments, const std::vector<std::string>& inputs);

// Returns the exit status. `source` is a file that the user named, whose folder is a source root
// unless the arguments give some. `amend` may add what no trace shows.
int Check(const CheckArguments& arguments, const std::vector<std::string>& paths,
          const std::string& source = "", const std::function<void(Results&)>& amend = nullptr);

}  // namespace npusan::cli
