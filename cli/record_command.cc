// `npusan record`.
#include <memory>

#include "cli/record_arguments.h"

namespace npusan::cli {

Command RecordCommand() {
  struct Arguments : recorder::RecordOptions {
    std::string output = "trace.npt";
    std::vector<std::string> command;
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
          options, &arguments->command,
          [arguments] {
            if (arguments->command.empty()) {
              return Fail(absl::InvalidArgumentError("name the program to record"));
            }
            arguments->trace = arguments->output;
            const auto recorder = OpenAloud(*arguments);
            if (!recorder.ok()) return Fail(recorder.status());
            const auto result = RecordAloud(**recorder, arguments->command);
            if (!result.ok()) return Fail(result.status());
            // A script must not go on to check another run's trace in place of this one.
            const bool has_its_name = (*recorder)->options().trace == arguments->trace;
            return result->exit_status == 0 && !has_its_name ? kBadUsage : result->exit_status;
          },
          nullptr,
          // A script must not go on to check an earlier trace either.
          [arguments] { OpenAloud({.trace = arguments->output}).IgnoreError(); }};
}

}  // namespace npusan::cli
