// `npusan run`, which may compile first, then records and checks.
#include <algorithm>
#include <iostream>
#include <memory>

#include "cli/build_arguments.h"
#include "cli/check_command.h"
#include "cli/record_arguments.h"
#include "common/process/process.h"
#include "simulator/compiler/source_files.h"
#if NPUSAN_SIMULATOR
#include "cli/case_results.h"
#include "simulator/compiler/driver.h"
#endif

namespace npusan::cli {
namespace {

namespace fs = std::filesystem;
using compiler::HasEnding;
using compiler::IsSourceFile;

struct RunArguments : CheckArguments {
  recorder::RecordOptions recording;
  BuildArguments build;
  std::vector<std::string> command;
  std::string trace;
  std::string case_file;
  std::string outputs;
};

bool IsSourceWithOptions(const std::vector<std::string>& words) {
  return !words.empty() && IsSourceFile(words[0]) && std::ranges::count(words, "--") == 0 &&
         (!HasEnding(words[0], {".asc"}) || std::ranges::any_of(words, [](const std::string& word) {
           return word == "--case" || word.starts_with("--case=");
         }));
}

int RecordAndCheck(const RunArguments& arguments, std::vector<std::string> command,
                   const std::function<void(Results&)>& amend) {
  const fs::path input = arguments.command[0];
  recorder::RecordOptions options = arguments.recording;
  options.command = std::move(command);
  options.trace = arguments.trace.empty() ? input.stem().string() + ".npt" : arguments.trace;
  const auto result = RecordAloud(options);
  if (!result.ok()) return Fail(result.status());
  if (!result->wrote_trace) return kIncomplete;
  // An empty trace is checked too, lest an earlier report be taken for this run's.
  if (result->saw_work) std::cerr << "npusan: the trace is in " << options.trace.string() << '\n';
  return Check(arguments, {options.trace}, IsSourceFile(input) ? input : "", amend);
}

#if NPUSAN_SIMULATOR
absl::Status Compile(const RunArguments& arguments, const fs::path& program) {
  std::vector<std::string> words = arguments.build.Flags();
  words.insert(words.begin(), {arguments.command[0], "-o", program});
  const auto options = compiler::ParseOptions(words);
  return options.ok() ? compiler::Build(*options) : options.status();
}

int RunCase(const RunArguments& arguments, const fs::path& scratch) {
  if (arguments.command.size() > 1) {
    return Fail(absl::InvalidArgumentError("a case gives the kernel's arguments, so " +
                                           arguments.command[1] + " has no use"));
  }
  const std::string folder = arguments.outputs.empty()
                                 ? fs::path(arguments.case_file).stem().string() + ".outputs"
                                 : arguments.outputs;
  const recorder::RecordOptions& recording = arguments.recording;
  const operators::OperatorRun run(
      {arguments.command[0], arguments.build.Flags(), scratch, recording.check_nan},
      arguments.case_file, folder);
  return RecordAndCheck(arguments, {run.program()}, [&](Results& results) {
    if (!recording.capture_launch.empty()) run.CompleteCapture(recording.capture_folder);
    AddCaseResults(run, arguments.case_file, folder, results);
  });
}
#else
absl::Status Compile(const RunArguments&, const fs::path&) {
  return absl::UnimplementedError("this npusan was built without the simulator");
}
int RunCase(const RunArguments& arguments, const fs::path&) { return Fail(Compile(arguments, {})); }
#endif

int Run(const RunArguments& arguments) {
  if (arguments.command.empty())
    return Fail(absl::InvalidArgumentError("name a program or an .asc file to run"));
  const fs::path input = arguments.command[0];
  if (const absl::Status status = Validate(arguments, {input, arguments.case_file}); !status.ok()) {
    return Fail(status);
  }
  const auto scratch = ScratchFolder::Make();
  if (!scratch.ok()) return Fail(scratch.status());
  if (!arguments.case_file.empty()) return RunCase(arguments, scratch->path());
  if (!arguments.outputs.empty() || (IsSourceFile(input) && !HasEnding(input, {".asc"}))) {
    return Fail(absl::InvalidArgumentError("give " + input.string() +
                                           " a --case, which npusan case can start for you"));
  }
  // These would go to the program, and the user would think that they had been applied.
  std::vector<std::string> words = arguments.command;
  if (words.size() > 1 && words[1] != "--" && words[1].starts_with('-') &&
      (IsSourceFile(input) || std::ranges::count(words, "--") != 0)) {
    return Fail(absl::InvalidArgumentError("put " + words[1] + " before " + words[0] +
                                           ", or after -- if it is for the program"));
  }
  if (words.size() > 1 && words[1] == "--") words.erase(words.begin() + 1);
  if (IsSourceFile(input)) {
    words[0] = scratch->path() / input.stem();
    if (const absl::Status status = Compile(arguments, words[0]); !status.ok()) return Fail(status);
  }
  return RecordAndCheck(arguments, words, nullptr);
}

}  // namespace

Command RunCommand() {
  auto arguments = std::make_shared<RunArguments>();
  std::vector<Option> options = arguments->Options();
  std::ranges::copy(RecordingOptions(arguments->recording), std::back_inserter(options));
  std::ranges::copy(arguments->build.Options(), std::back_inserter(options));
  options.insert(
      options.end(),
      {{"--trace", &arguments->trace, "Where to keep the trace (the program's name with .npt)"},
       {"--case", &arguments->case_file, "Launch the source's kernel as this JSON file describes"},
       {"--outputs", &arguments->outputs,
        "Where to save a case's outputs (its name with .outputs)"},
       {"-L", &arguments->build.library_folders, "As for cc"},
       {"-l", &arguments->build.libraries, "As for cc"}});
  return {
      "run",
      "Compile if given source, record and check: npusan run [options] PROGRAM|FILE.asc [-- ARGS]\n"
      "or, for an operator: npusan run op_kernel/NAME.cpp --case CASE.json",
      options,
      &arguments->command,
      [arguments] { return Run(*arguments); },
      IsSourceWithOptions};
}

}  // namespace npusan::cli
