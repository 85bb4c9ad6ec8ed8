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
  // Instructions are recorded for the launches whose kernel's name holds one of these, if there are
  // any: `launch_count` of them, after the first `launch_skip`.
  std::vector<std::string> kernel_names;
  uint64_t launch_skip = 0;
  uint64_t launch_count = UINT64_MAX;
  // For kernels with the vendor's probes. Without a layout, the toolkit's counts.
  std::string probe_layout;
  uint64_t buffer_mib = 8;  // For each core of a launch.
  uint64_t budget_mib = 4096;
  uint64_t launch_timeout = 0;  // Seconds, or 0 for none.
  // The first launch, after `launch_skip`, of a kernel whose name holds this is saved as a case.
  std::string capture_launch;
  std::string capture_folder = "capture";
  bool check_nan = false;
  bool profile = false;
  std::vector<std::string> watches;
};

// The library whose name in LD_PRELOAD makes PyTorch and MindSpore report their tensors to mstx.
constexpr char kPoolSwitch[] = "libascend_kernel_hook.so";

struct PoolFacts {
  std::string framework;  // Empty unless one with a memory pool ran.
  bool reported_tensors = false;
};

struct RecordResult {
  int exit_status = 0;  // The program's.
  bool saw_work = false;
  // False if writing failed and an earlier trace was left in place.
  bool wrote_trace = false;
  // Where an earlier trace of the same name went, because this one holds nothing.
  std::filesystem::path earlier_trace;
  absl::Status file_status;
  PoolFacts pools;
  std::vector<std::string> losses;  // That another recording could avoid, each as a clause.
  bool has_case = false;
  std::string capture_error;  // Why there is no case, or why it lacks its outputs.
};

// Fails only if the program did not start.
absl::StatusOr<RecordResult> Record(const RecordOptions& options);

}  // namespace npusan::recorder
