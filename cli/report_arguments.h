// The options that say how results are judged and written, which `check`, `run` and `merge` share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzer/report/suppressions.h"
#include "cli/commands.h"

namespace npusan::cli {

// The format that the ending of a file's name stands for, in either case. Text for any other.
std::string FormatOf(const std::string& path);

struct ReportArguments {
  std::vector<std::string> formats;
  std::vector<std::string> outputs;
  std::string fail_on;
  std::string baseline;
  std::vector<std::string> suppressions;
  std::string generated_suppressions;
  std::vector<std::string> required_kernels;
  std::string full_backtrace = "no";

  std::vector<Option> Options();
};

class Reporter {
 public:
  // Reads the baseline and the suppressions. No output may replace one of `inputs`.
  static absl::StatusOr<Reporter> Make(const ReportArguments& arguments,
                                       const std::vector<std::string>& inputs,
                                       const std::string& default_format);

  bool Writes(const std::string& format) const;
  // Returns the exit status.
  int Finish(Results results) const;

 private:
  struct Output {
    std::string format;
    std::string path;  // "-" for standard output.
  };

  absl::Status ChooseOutputs(const std::string& default_format);
  absl::Status Protect(const std::vector<std::string>& inputs) const;
  std::string Render(const Results& results, const Output& output) const;

  ReportArguments arguments_;
  std::vector<Output> outputs_;
  std::optional<Results> baseline_;
  std::vector<Suppression> suppressions_;
};

}  // namespace npusan::cli
