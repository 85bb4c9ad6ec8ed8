// `npusan record`.
#include <memory>

#include "cli/record_arguments.h"

namespace npusan::cli {

Command RecordCommand() {
  struct Arguments : recorder::RecordOptions {
    std::string output = "trace.npt";
  };
  auto arguments = std::make_shared<Arguments>();
  std::vector<Option> options = RecordingOptions(*arguments);
  options.insert(options.begin(),
                 {{"-o,--output", &arguments->output, "The trace to write (trace.npt)"},
                  {"--kernel-name", &arguments->kernel_names,
                   "Record instructions only of kernels whose name holds this (repeatable)"},
                  {"--launch-skip", &arguments->launch_skip,
                   "Leave out the instructions of this many matching launches first"},
                  {"--launch-count", &arguments->launch_count,
                   "Record the instructions of at most this many launches"}});
  return {"record",
          "Record a program and its children: npusan record [-o TRACE] [--] PROGRAM [ARGS]",
          options, &arguments->command, [arguments] {
            arguments->trace = arguments->output;
            const auto result = RecordAloud(*arguments);
            if (!result.ok()) return Fail(result.status());
            // A script must not go on to check an earlier trace in place of this one.
            const bool lost_trace = !result->file_status.ok() && !result->wrote_trace;
            return result->exit_status == 0 && lost_trace ? kBadUsage : result->exit_status;
          }};
}

}  // namespace npusan::cli
