// `npusan run`, which may compile first, then records and checks.
#include <algorithm>
#include <iostream>
#include <memory>

#include "cli/build_arguments.h"
#include "cli/check_command.h"
#include "cli/record_arguments.h"
#include "common/process/process.h"
#include "common/system/files.h"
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

// The reports are written even so, lest an earlier pass be taken for this run's.
int FailInReports(const RunArguments& arguments, const absl::Status& status) {
  const auto reporter = Reporter::Make(arguments, {}, "text");
  if (!reporter.ok()) return Fail(status);
  return reporter->Finish(Unreadable(arguments.command[0], std::string(status.message())));
}

int RecordAndCheck(const RunArguments& arguments, recorder::Recorder& recorder,
                   const std::vector<std::string>& command,
                   const std::function<void(Results&)>& amend) {
  const fs::path input = arguments.command[0];
  const auto result = RecordAloud(recorder, command);
  if (!result.ok()) return FailInReports(arguments, result.status());
  // An empty trace is checked too, lest an earlier report be taken for this run's.
  const std::string trace = recorder.options().trace;
  if (result->saw_work) std::cerr << "npusan: the trace is in " << trace << '\n';
  return Check(arguments, {trace}, IsSourceFile(input) ? input : "", amend);
}

#if NPUSAN_SIMULATOR
absl::Status Compile(const RunArguments& arguments, const fs::path& program) {
  std::vector<std::string> words = arguments.build.Flags();
  words.insert(words.begin(), {arguments.command[0], "-o", program});
  const auto options = compiler::ParseOptions(words);
  return options.ok() ? compiler::Build(*options) : options.status();
}

int RunCase(const RunArguments& arguments, recorder::Recorder& recorder, const fs::path& scratch) {
  const recorder::ClaimedFolder outputs(
      arguments.outputs.empty() ? fs::path(arguments.case_file).stem().string() + ".outputs"
                                : arguments.outputs);
  const std::string folder = outputs.path();
  const recorder::RecordOptions& recording = recorder.options();
  const operators::OperatorRun run(
      {arguments.command[0], arguments.build.Flags(), scratch, recording.check_nan},
      arguments.case_file, folder);
  return RecordAndCheck(arguments, recorder, {run.program()}, [&](Results& results) {
    if (!recording.capture_launch.empty()) run.CompleteCapture(recording.capture_folder);
    AddCaseResults(run, arguments.case_file, folder, results);
  });
}
#else
absl::Status Compile(const RunArguments&, const fs::path&) {
  return absl::UnimplementedError("this npusan was built without the simulator");
}
int RunCase(const RunArguments& arguments, recorder::Recorder&, const fs::path&) {
  return Fail(Compile(arguments, {}));
}
#endif

absl::Status CheckUsage(const RunArguments& arguments) {
  const std::vector<std::string>& words = arguments.command;
  if (words.empty()) return absl::InvalidArgumentError("name a program or an .asc file to run");
  NPUSAN_RETURN_IF_ERROR(Validate(arguments, {words[0], arguments.case_file}));
  if (!arguments.case_file.empty()) {
    if (words.size() == 1) return absl::OkStatus();
    return absl::InvalidArgumentError("a case gives the kernel's arguments, so " + words.back() +
                                      " has no use");
  }
  if (!arguments.outputs.empty() || (IsSourceFile(words[0]) && !HasEnding(words[0], {".asc"}))) {
    return absl::InvalidArgumentError("give " + words[0] +
                                      " a --case, which npusan case can start for you");
  }
  // These would go to the program, and the user would think that they had been applied.
  if (words.size() > 1 && words[1] != "--" && words[1].starts_with('-') &&
      std::ranges::count(words, "--") != 0) {
    return absl::InvalidArgumentError("put " + words[1] + " before " + words[0] +
                                      ", or after -- if it is for the program");
  }
  return absl::OkStatus();
}

int Run(const RunArguments& arguments) {
  if (const absl::Status status = CheckUsage(arguments); !status.ok()) return Fail(status);
  const fs::path input = arguments.command[0];
  const auto scratch = ScratchFolder::Make();
  if (!scratch.ok()) return FailInReports(arguments, scratch.status());
  // The trace is this run's from before the compiler starts until the check has ended.
  recorder::RecordOptions options = arguments.recording;
  options.trace = arguments.trace.empty() ? input.stem().string() + ".npt" : arguments.trace;
  const auto recorder = OpenAloud(options);
  if (!recorder.ok()) return FailInReports(arguments, recorder.status());
  if (!arguments.case_file.empty()) {
    try {
      return RunCase(arguments, **recorder, scratch->path());
    } catch (const std::runtime_error& refusal) {
      return FailInReports(arguments, absl::InvalidArgumentError(refusal.what()));
    }
  }
  std::vector<std::string> words = arguments.command;
  if (words.size() > 1 && words[1] == "--") words.erase(words.begin() + 1);
  if (IsSourceFile(input)) {
    words[0] = scratch->path() / input.stem();
    if (const absl::Status status = Compile(arguments, words[0]); !status.ok()) {
      return FailInReports(arguments, status);
    }
  }
  return RecordAndCheck(arguments, **recorder, words, nullptr);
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
      [](const std::string& word) { return IsSourceFile(word); }};
}

}  // namespace npusan::cli
