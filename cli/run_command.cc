// `npusan run`, which may compile first, then records and checks.
#include <algorithm>
#include <iostream>
#include <memory>

#include "cli/check_command.h"
#include "cli/record_arguments.h"
#include "common/process/process.h"
#if NPUSAN_SIMULATOR
#include "simulator/compiler/driver.h"
#endif

namespace npusan::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kIncomplete = 3;

struct RunArguments : CheckArguments {
  recorder::RecordOptions recording;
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
  recorder::RecordOptions options = arguments.recording;
  options.command = arguments.command;
  options.trace = arguments.trace;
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

Command RunCommand() {
  auto arguments = std::make_shared<RunArguments>();
  std::vector<Option> options = arguments->Options();
  std::ranges::copy(RecordingOptions(arguments->recording), std::back_inserter(options));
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
