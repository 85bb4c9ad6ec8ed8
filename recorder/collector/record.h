// `npusan record`: runs a program under the hooks, and collects what they send into a trace.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "recorder/collector/output/claim.h"
#include "recorder/collector/output/trace_file.h"

namespace npusan::recorder {

struct RecordOptions {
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
  uint64_t child_timeout = 10;  // Seconds to wait for processes that outlive the program.
  // The user vouches that these hide no use of the NPU.
  std::vector<std::string> trusted_programs;
  bool keep_task_queue = false;
};

// The library whose name in LD_PRELOAD makes PyTorch and MindSpore report their tensors to mstx.
constexpr char kPoolSwitch[] = "libascend_kernel_hook.so";
constexpr char kTaskQueueVariable[] = "TASK_QUEUE_ENABLE";

struct PoolFacts {
  std::string framework;  // Empty unless one with a memory pool ran.
  bool reported_tensors = false;
};

struct RecordResult {
  int exit_status = 0;  // The program's.
  bool saw_work = false;
  absl::Status file_status;
  PoolFacts pools;
  std::vector<std::string> losses;  // That another recording could avoid, each as a clause.
  bool has_case = false;
  std::string capture_error;  // Why there is no case, or why it lacks its outputs.
};

class Session;

// One recording. Its trace and its capture stay its own while it lives, so check them before that
// ends.
class Recorder {
 public:
  // Sets an earlier trace aside at once.
  static absl::StatusOr<std::unique_ptr<Recorder>> Open(const RecordOptions& options);
  ~Recorder();

  // Call it once. It fails only if the program did not start.
  absl::StatusOr<RecordResult> Record(const std::vector<std::string>& command);

  // With the names in use, which differ from those asked for if another run has them.
  const RecordOptions& options() const { return options_; }
  // Where an earlier trace of the same name went, or empty.
  const std::filesystem::path& earlier_trace() const { return file_->earlier(); }

 private:
  explicit Recorder(RecordOptions options);

  RecordOptions options_;
  std::unique_ptr<Session> session_;
  std::optional<ClaimedFolder> capture_;
  std::unique_ptr<TraceFile> file_;
};

}  // namespace npusan::recorder
