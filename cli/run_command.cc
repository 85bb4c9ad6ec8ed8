// `npusan run`, which may compile first, then records and checks.
#include <algorithm>
#include <array>
#include <iostream>
#include <memory>

#include "cli/build_arguments.h"
#include "cli/check_command.h"
#include "cli/record_arguments.h"
#include "common/process/process.h"
#include "common/system/files.h"
#include "common/trace/sources.h"
#if NPUSAN_SIMULATOR
#include "simulator/compiler/driver.h"
#include "simulator/operators/operator_run.h"
#endif

namespace npusan::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kIncomplete = 3;

struct RunArguments : CheckArguments {
  recorder::RecordOptions recording;
  BuildArguments build;
  std::vector<std::string> command;
  std::string trace;
  std::string case_file;
  std::string outputs;
};

bool IsSource(const fs::path& file) {
  return std::ranges::count(std::array{".asc", ".cce", ".cpp", ".cc"}, file.extension()) != 0;
}

bool IsSourceWithOptions(const std::vector<std::string>& words) {
  return !words.empty() && IsSource(words[0]) && std::ranges::count(words, "--") == 0 &&
         (fs::path(words[0]).extension() != ".asc" ||
          std::ranges::any_of(words, [](const std::string& word) {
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
  if (!result->wrote_trace || !result->saw_work) return kIncomplete;
  std::cerr << "npusan: the trace is in " << options.trace.string() << '\n';
  return Check(arguments, {options.trace}, IsSource(input) ? input : "", amend);
}

#if NPUSAN_SIMULATOR
absl::Status Compile(const RunArguments& arguments, const fs::path& program) {
  std::vector<std::string> words = arguments.build.Flags();
  words.insert(words.begin(), {arguments.command[0], "-o", program});
  const auto options = compiler::ParseOptions(words);
  return options.ok() ? compiler::Build(*options) : options.status();
}

Result WrongOutput(const operators::OperatorRun::Output& output, const std::string& kernel,
                   const std::string& case_file, const std::string& trace) {
  CitedFrame frame;
  frame.file = case_file;
  frame.line = output.line;
  const std::string fingerprint = "wrong-output:" + kernel + ":" + output.name;
  return {.checker = "case",
          .kind = "wrong-output",
          .message = output.difference,
          .fix = "mend any other error first, then check the tiling against the shapes",
          .count = 1,
          .kernels = {kernel},
          .launches = {1},
          .locations = {{.role = "expected", .at_fault = true, .frames = {frame}}},
          .fingerprint = fingerprint,
          .loose_fingerprint = fingerprint,
          .traces = {trace}};
}

void AddOutputs(const operators::OperatorRun& run, const std::string& case_file,
                const std::string& folder, Results& results) {
  const auto outputs = run.CollectOutputs();
  if (outputs.empty()) return;
  size_t compared = 0, matched = 0;
  for (const auto& output : outputs) {
    if (!output.was_compared) continue;
    ++compared;
    if (output.difference.empty()) {
      ++matched;
      continue;
    }
    results.findings.insert(
        std::ranges::find(results.findings, Severity::kWarning, &Result::severity),
        WrongOutput(output, run.kernel(), case_file, results.traces.at(0).name));
  }
  std::cerr << "npusan: the outputs are in " << folder << "; of " << outputs.size() << ", "
            << compared << " had expected values and " << matched << " matched\n";
}

// A trace can make a report quote only sources. The user named this file, so it is quoted too.
void QuoteCase(const std::string& case_file, Results& results) {
  constexpr size_t kLongestLine = 200;
  const SourceText text(ReadFile(case_file).value_or(""));
  for (Result& finding : results.findings) {
    for (CitedLocation& location : finding.locations) {
      for (CitedFrame& frame : location.frames) {
        std::error_code no_such_file;
        if (!fs::equivalent(frame.file, case_file, no_such_file)) continue;
        frame.function = "the case";
        frame.path = case_file;
        frame.column = 0;
        if (const std::string* line = text.Line(frame.line))
          frame.source = line->substr(0, kLongestLine);
      }
    }
  }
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
    AddOutputs(run, arguments.case_file, folder, results);
    QuoteCase(arguments.case_file, results);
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
  if (const absl::Status status = Validate(arguments); !status.ok()) return Fail(status);
  const fs::path input = arguments.command[0];
  // No report may replace what is run.
  const auto reporter = Reporter::Make(arguments, {input, arguments.case_file}, "text");
  if (!reporter.ok()) return Fail(reporter.status());
  const auto scratch = ScratchFolder::Make();
  if (!scratch.ok()) return Fail(scratch.status());
  if (!arguments.case_file.empty()) return RunCase(arguments, scratch->path());
  if (!arguments.outputs.empty() || (IsSource(input) && input.extension() != ".asc")) {
    return Fail(absl::InvalidArgumentError("give " + input.string() +
                                           " a --case, which npusan case can start for you"));
  }
  // These would go to the program, and the user would think that they had been applied.
  std::vector<std::string> words = arguments.command;
  if (words.size() > 1 && words[1] != "--" && words[1].starts_with('-') &&
      (IsSource(input) || std::ranges::count(words, "--") != 0)) {
    return Fail(absl::InvalidArgumentError("put " + words[1] + " before " + words[0] +
                                           ", or after -- if it is for the program"));
  }
  if (words.size() > 1 && words[1] == "--") words.erase(words.begin() + 1);
  if (IsSource(input)) {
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
