#include "cli/record_arguments.h"

#include <iostream>

#include "analyzer/text.h"
#include "common/vendor/layout.h"

namespace npusan::cli {
namespace {

void ExplainPools(const recorder::PoolFacts& pools) {
  if (pools.framework.empty()) return;
  std::cerr << "npusan: added an empty " << recorder::kPoolSwitch << " to LD_PRELOAD, so that "
            << pools.framework << " reports its tensors; "
            << (pools.reported_tensors
                    ? "its memory pool and graph capture are unchanged"
                    : "it reported none, so an overrun inside its pool goes unseen. Use a newer "
                      "release, or without graph capture set PYTORCH_NO_NPU_MEMORY_CACHING=1")
            << '\n';
}

void ExplainCapture(const recorder::RecordOptions& options, const recorder::RecordResult& result) {
  if (options.capture_launch.empty()) return;
  std::cerr << "npusan: "
            << (result.has_case ? "the launch is in " + options.capture_folder + "/case.json"
                                : "no launch was captured")
            << (result.capture_error.empty() ? ""
                : result.has_case            ? ", without its outputs: "
                                             : ": ")
            << Printable(result.capture_error) << '\n';
}

// As in a shell, a bare name is looked up on PATH alone.
std::string HintFor(const std::string& program) {
  std::error_code ignored;
  const bool is_here =
      program.find('/') == std::string::npos && std::filesystem::is_regular_file(program, ignored);
  return is_here ? "; the file in this folder is ./" + program : "";
}

}  // namespace

std::vector<Option> DeviceOptions(recorder::RecordOptions& options) {
  return {{"--launch-timeout", &options.launch_timeout,
           "Stop the program and say where it is stuck if a launch takes this many seconds"},
          {"--buffer-size", &options.buffer_mib,
           "MiB that the vendor's probes may fill on each core in a launch (8)"},
          {"--buffer-budget", &options.budget_mib,
           "MiB of device memory for the buffers of all launches in flight (4096)"},
          {"--probe-layout", &options.probe_layout,
           "The msSanitizer release that built the kernels, if not the toolkit's: " +
               vendor::LayoutNames()}};
}

std::vector<Option> RecordingOptions(recorder::RecordOptions& options) {
  std::vector<Option> all = DeviceOptions(options);
  all.insert(all.begin(),
             {{"--label", &options.label, "Keep this text in the trace, such as a commit or a job"},
              {"--embed-sources", &options.embed_sources, "Keep your source files in the trace"},
              {"--capture-launch", &options.capture_launch,
               "Save the first launch of a kernel whose name holds this, with its data, as a case"},
              {"--capture-to", &options.capture_folder, "The folder for that case (capture)"},
              {"--check-nan", &options.check_nan,
               "On the simulator, report where a NaN or an infinity in an output was made"},
              {"--profile", &options.profile,
               "Also record the operators and tasks that CANN reports to a profiler"},
              {"--watch", &options.watches,
               "START[:OUTPUT][,END][,full-content]: snapshot START's outputs around each operator "
               "until END; may be repeated"},
              {"--child-timeout", &options.child_timeout,
               "Seconds to go on recording processes that outlive the program (10)"},
              {"--trust", &options.trusted_programs,
               "This program, which cannot be recorded, hides no use of the NPU; may be repeated"},
              {"--keep-task-queue", &options.keep_task_queue,
               "Leave TASK_QUEUE_ENABLE as it is, though the queue can cause false findings"}});
  return all;
}

absl::StatusOr<std::unique_ptr<recorder::Recorder>> OpenAloud(
    const recorder::RecordOptions& options) {
  auto recorder = recorder::Recorder::Open(options);
  if (!recorder.ok()) return recorder;
  if (const std::filesystem::path& trace = (*recorder)->options().trace; trace != options.trace) {
    std::cerr << "npusan: another run is writing " << options.trace.string()
              << ", so this one writes " << trace.string() << '\n';
  }
  const char* queue = std::getenv(recorder::kTaskQueueVariable);
  if (queue != nullptr && std::string_view(queue) != "0" && !options.keep_task_queue) {
    std::cerr << "npusan: " << recorder::kTaskQueueVariable
              << " is 0 for this run; --keep-task-queue keeps yours\n";
  }
  return recorder;
}

absl::StatusOr<recorder::RecordResult> RecordAloud(recorder::Recorder& recorder,
                                                   const std::vector<std::string>& command) {
  const std::string earlier =
      recorder.earlier_trace().empty()
          ? ""
          : "; the earlier trace is now " + recorder.earlier_trace().string();
  auto result = recorder.Record(command);
  if (!result.ok()) {
    return absl::InvalidArgumentError(std::string(result.status().message()) + HintFor(command[0]) +
                                      earlier);
  }
  if (result->saw_work) ExplainPools(result->pools);
  for (const std::string& loss : result->losses) std::cerr << "npusan: " << Printable(loss) << '\n';
  ExplainCapture(recorder.options(), *result);
  if (!result->file_status.ok()) {
    Fail(absl::InternalError(std::string(result->file_status.message()) + earlier));
  } else if (!result->saw_work) {
    std::cerr << "npusan: " << command[0]
              << " used no NPU memory and launched no kernel, so nothing was recorded" << earlier
              << '\n';
  }
  return result;
}

}  // namespace npusan::cli
