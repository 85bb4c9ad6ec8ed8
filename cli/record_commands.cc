// `npusan record`, and `npusan run`, which may compile first and checks afterwards.
#include <algorithm>
#include <iostream>
#include <memory>

#include "cli/check_command.h"
#include "common/process/process.h"
#include "recorder/collector/record.h"
#if NPUSAN_SIMULATOR
#include "simulator/compiler/driver.h"
#endif

namespace npusan::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kIncomplete = 3;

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

// Records, and says on one line what the user would not expect.
absl::StatusOr<recorder::RecordResult> RecordAloud(const recorder::RecordOptions& options) {
  auto result = recorder::Record(options);
  if (!result.ok()) return result;
  if (result->saw_work) ExplainPools(result->pools);
  if (!result->file_status.ok()) {
    Fail(result->file_status);
  } else if (!result->saw_work) {
    std::cerr << "npusan: " << options.command[0]
              << " used no NPU memory and launched no kernel, so nothing was recorded"
              << (result->wrote_trace ? ""
                                      : "; the earlier " + options.trace.string() + " is unchanged")
              << '\n';
  }
  return result;
}

// What `record` and `run` can add to a trace.
struct TraceNotes {
  std::string label;
  bool embed_sources = false;

  std::vector<Option> After(std::vector<Option> options) {
    options.push_back(
        {"--label", &label, "Keep this text in the trace, such as a commit or a job"});
    options.push_back({"--embed-sources", &embed_sources, "Keep your source files in the trace"});
    return options;
  }
};

struct RunArguments : CheckArguments, TraceNotes {
  std::vector<std::string> command;
  std::string trace;
  std::string ascendc;
  std::string architecture;
  std::string auto_sync;
  std::vector<std::string> folders;
  std::vector<std::string> definitions;
  std::vector<std::string> library_folders;
  std::vector<std::string> libraries;
};

absl::Status Compile([[maybe_unused]] const RunArguments& arguments,
                     [[maybe_unused]] const fs::path& program) {
#if NPUSAN_SIMULATOR
  std::vector<std::string> words{arguments.command[0], "-o", program};
  const auto add = [&](const std::string& option, const std::vector<std::string>& values) {
    for (const std::string& value : values) {
      if (!value.empty()) words.push_back(option + value);
    }
  };
  add("--ascendc=", {arguments.ascendc});
  add("--npu-arch=", {arguments.architecture});
  add("--cce-auto-sync=", {arguments.auto_sync});
  add("-I", arguments.folders);
  add("-D", arguments.definitions);
  add("-L", arguments.library_folders);
  add("-l", arguments.libraries);
  const auto options = compiler::ParseOptions(words);
  return options.ok() ? compiler::Build(*options) : options.status();
#else
  return absl::UnimplementedError("this npusan was built without the simulator");
#endif
}

int Run(const RunArguments& arguments) {
  if (arguments.command.empty())
    return Fail(absl::InvalidArgumentError("name a program or an .asc file to run"));
  if (const absl::Status status = Validate(arguments); !status.ok()) return Fail(status);
  const fs::path input = arguments.command[0];
  // These would go to the program, and the user would think that they had been applied.
  const std::vector<std::string>& words = arguments.command;
  if (words.size() > 1 && words[1] != "--" && words[1].starts_with('-') &&
      (input.extension() == ".asc" || std::ranges::count(words, "--") != 0)) {
    return Fail(absl::InvalidArgumentError("put " + words[1] + " before " + words[0] +
                                           ", or after -- if it is for the program"));
  }
  recorder::RecordOptions options{arguments.command, arguments.trace, arguments.label,
                                  arguments.embed_sources};
  if (options.command.size() > 1 && options.command[1] == "--")
    options.command.erase(options.command.begin() + 1);
  if (options.trace.empty()) options.trace = input.stem().string() + ".npt";
  const auto scratch = ScratchFolder::Make();
  if (!scratch.ok()) return Fail(scratch.status());
  if (input.extension() == ".asc") {
    options.command[0] = scratch->path() / input.stem();
    if (const absl::Status status = Compile(arguments, options.command[0]); !status.ok())
      return Fail(status);
  }
  const auto result = RecordAloud(options);
  if (!result.ok()) return Fail(result.status());
  if (!result->wrote_trace || !result->saw_work) return kIncomplete;
  std::cerr << "npusan: the trace is in " << options.trace.string() << '\n';
  return Check(arguments, {options.trace}, input.extension() == ".asc" ? input : "");
}

}  // namespace

Command RecordCommand() {
  struct Arguments : TraceNotes {
    std::vector<std::string> command;
    std::string trace = "trace.npt";
    std::vector<std::string> kernel_names;
    uint64_t launch_skip = 0;
    uint64_t launch_count = UINT64_MAX;
  };
  auto arguments = std::make_shared<Arguments>();
  return {
      "record", "Record a program and its children: npusan record [-o TRACE] [--] PROGRAM [ARGS]",
      arguments->After({{"-o,--output", &arguments->trace, "The trace to write (trace.npt)"},
                        {"--kernel-name", &arguments->kernel_names,
                         "Record instructions only of kernels whose name holds this (repeatable)"},
                        {"--launch-skip", &arguments->launch_skip,
                         "Leave out the instructions of this many matching launches first"},
                        {"--launch-count", &arguments->launch_count,
                         "Record the instructions of at most this many launches"}}),
      &arguments->command, [arguments] {
        const auto result = RecordAloud({arguments->command, arguments->trace, arguments->label,
                                         arguments->embed_sources, arguments->kernel_names,
                                         arguments->launch_skip, arguments->launch_count});
        if (!result.ok()) return Fail(result.status());
        // A script must not go on to check an earlier trace in place of this one.
        const bool lost_trace = !result->file_status.ok() && !result->wrote_trace;
        return result->exit_status == 0 && lost_trace ? kBadUsage : result->exit_status;
      }};
}

Command RunCommand() {
  auto arguments = std::make_shared<RunArguments>();
  std::vector<Option> options = arguments->After(arguments->Options());
  options.insert(options.end(), {{"--trace", &arguments->trace,
                                  "Where to keep the trace (the program's name with .npt)"},
                                 {"--ascendc", &arguments->ascendc, "As for cc"},
                                 {"--npu-arch", &arguments->architecture, "As for cc"},
                                 {"--cce-auto-sync", &arguments->auto_sync, "As for cc"},
                                 {"-I", &arguments->folders, "As for cc"},
                                 {"-D", &arguments->definitions, "As for cc"},
                                 {"-L", &arguments->library_folders, "As for cc"},
                                 {"-l", &arguments->libraries, "As for cc"}});
  return {
      "run",
      "Compile if given source, record and check: npusan run [options] PROGRAM|FILE.asc [-- ARGS]",
      options, &arguments->command, [arguments] { return Run(*arguments); }};
}

}  // namespace npusan::cli
