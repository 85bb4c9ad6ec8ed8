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
#include "analyzer/report/case_findings.h"
#include "analyzer/report/source_finder.h"
#include "cli/case_results.h"
#include "simulator/cases/library.h"
#include "simulator/compiler/driver.h"
#include "simulator/operators/aclnn_program.h"
#include "simulator/operators/shape_run.h"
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
  std::vector<std::string> operators;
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
  operators::Request request{arguments.command[0], arguments.build.Flags(), scratch,
                             recording.check_nan};
  operators::Field root = operators::Field::Read(arguments.case_file);
  std::optional<operators::ShapeRun> shapes;
  std::optional<operators::OperatorRun> given;
  operators::Builds builds(scratch);
  if (operators::IsShapeCase(root)) {
    shapes.emplace(request, root, folder);
    std::cerr << "npusan: " << shapes->DescribeTiling() << '\n';
  } else if (fs::is_directory(request.source)) {
    root.Refuse("has its own tiling, so name the kernel's file and not the folder " +
                request.source);
  }
  const operators::OperatorRun& run =
      shapes ? shapes->run() : given.emplace(request, root, folder, builds);
  RunArguments with_library = arguments;
  if (shapes && arguments.source_roots.empty()) {
    with_library.source_roots = {DefaultSourceRoot(),
                                 operators::LibraryRoot(operators::ProjectOf(request.source))};
  }
  return RecordAndCheck(with_library, recorder, run.Command(), [&](Results& results) {
    if (!recording.capture_launch.empty()) run.CompleteCapture(recording.capture_folder);
    TellOfOutputs(AddCaseResults(run, results), folder);
    if (shapes && shapes->has_guessed_contents())
      DoubtFindings("the contents of the integer inputs", results);
  });
}

// An example in an operator's folder calls that operator.
std::vector<std::string> OperatorsOf(const RunArguments& arguments) {
  const std::string& source = arguments.command[0];
  if (!arguments.operators.empty() || !arguments.case_file.empty() || !IsSourceFile(source) ||
      HasEnding(source, {".asc"}) || !operators::CallsAclnn(source)) {
    return arguments.operators;
  }
  const fs::path project = operators::ProjectOf(source);
  return project.empty() ? std::vector<std::string>() : std::vector<std::string>{project};
}

int RunAclnn(const RunArguments& arguments, recorder::Recorder& recorder,
             std::vector<std::string> words, const fs::path& scratch) {
  const operators::AclnnProgram program({words[0], arguments.build.Flags(), scratch},
                                        OperatorsOf(arguments));
  words[0] = program.program();
  return RecordAndCheck(arguments, recorder, words, nullptr);
}
#else
absl::Status Compile(const RunArguments&, const fs::path&) {
  return absl::UnimplementedError("this npusan was built without the simulator");
}
int RunCase(const RunArguments& arguments, recorder::Recorder&, const fs::path&) {
  return Fail(Compile(arguments, {}));
}
std::vector<std::string> OperatorsOf(const RunArguments& arguments) { return arguments.operators; }
int RunAclnn(const RunArguments& arguments, recorder::Recorder&, const std::vector<std::string>&,
             const fs::path&) {
  return Fail(Compile(arguments, {}));
}
#endif

absl::Status CheckUsage(const RunArguments& arguments) {
  const std::vector<std::string>& words = arguments.command;
  if (words.empty()) return absl::InvalidArgumentError("name a program or an .asc file to run");
  NPUSAN_RETURN_IF_ERROR(Validate(arguments, {words[0], arguments.case_file}));
  if (!arguments.operators.empty() && (!IsSourceFile(words[0]) || !arguments.case_file.empty())) {
    return absl::InvalidArgumentError("--operator needs the source of a program, and no --case");
  }
  if (!arguments.case_file.empty()) {
    if (words.size() == 1) return absl::OkStatus();
    return absl::InvalidArgumentError("a case gives the kernel's arguments, so " + words.back() +
                                      " has no use");
  }
  if (!arguments.outputs.empty() || fs::is_directory(fs::path(words[0]) / "op_kernel") ||
      (IsSourceFile(words[0]) && !HasEnding(words[0], {".asc"}) &&
       OperatorsOf(arguments).empty())) {
    return absl::InvalidArgumentError("give " + words[0] +
                                      " a --case, which npusan case can start for you, or the "
                                      "--operator whose aclnn pair it calls");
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
  const fs::path name = fs::is_directory(input) ? fs::canonical(input).filename() : input.stem();
  options.trace = arguments.trace.empty() ? name.string() + ".npt" : arguments.trace;
  const auto recorder = OpenAloud(options);
  if (!recorder.ok()) return FailInReports(arguments, recorder.status());
  std::vector<std::string> words = arguments.command;
  if (words.size() > 1 && words[1] == "--") words.erase(words.begin() + 1);
  try {
    if (!arguments.case_file.empty()) return RunCase(arguments, **recorder, scratch->path());
    if (!OperatorsOf(arguments).empty())
      return RunAclnn(arguments, **recorder, words, scratch->path());
  } catch (const std::runtime_error& refusal) {
    return FailInReports(arguments, absl::InvalidArgumentError(refusal.what()));
  }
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
       {"--operator", &arguments->operators,
        "The folder of an operator whose aclnn pair the source calls; may be repeated"},
       {"-L", &arguments->build.library_folders, "As for cc"},
       {"-l", &arguments->build.libraries, "As for cc"}});
  return {
      "run",
      "Compile if given source, record and check: npusan run [options] PROGRAM|FILE.asc [-- ARGS]\n"
      "or, for an operator: npusan run FOLDER|op_kernel/NAME.cpp --case CASE.json",
      options,
      &arguments->command,
      [arguments] { return Run(*arguments); },
      [](const std::string& word) { return IsSourceFile(word) || fs::is_directory(word); }};
}

}  // namespace npusan::cli
