// `npusan record`: runs a program under the hooks, and collects what they send into a trace.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace npusan::recorder {

struct RecordOptions {
  std::vector<std::string> command;
  std::filesystem::path trace;
  std::string label;
  bool embed_sources = false;
};

struct RecordResult {
  int exit_status = 0;  // The program's.
  bool saw_work = false;
  // False if the program did no work and an earlier trace was left in place.
  bool wrote_trace = false;
  absl::Status file_status;
};

// Fails only if the program did not start.
absl::StatusOr<RecordResult> Record(const RecordOptions& options);

}  // namespace npusan::recorder
