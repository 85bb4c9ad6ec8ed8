// `npusan sweep`.
#include <unistd.h>

#include <cstdio>
#include <memory>

#include "cli/build_arguments.h"
#include "cli/case_results.h"
#include "cli/check_command.h"
#include "common/isa/chip.h"
#include "common/process/process.h"
#include "simulator/cases/library.h"
#include "simulator/cases/refusal.h"
#include "simulator/chip/chip_choice.h"
#include "simulator/sweep/sweep.h"

namespace npusan::cli {
namespace {

struct SweepArguments : CheckArguments {
  BuildArguments build;
  sweep::SweepOptions sweep;
  std::string folder;
};

Results Sweep(const SweepArguments& arguments, const Reporter& reporter) {
  sweep::SweepOptions options = arguments.sweep;
  const std::filesystem::path project = operators::ProjectOf(options.request.source);
  CheckPlan plan = operators::Must(PlanOf(arguments));
  if (arguments.source_roots.empty() && !project.empty())
    plan.source_roots.push_back(operators::LibraryRoot(project));
  plan.draws = reporter.Writes("html");
  options.choice.jobs = std::exchange(plan.jobs, 1);
  options.choice.cores = FindChip(simulator::ChosenModel())->vector_cores;
  const ScratchFolder scratch = operators::Must(ScratchFolder::Make());
  options.request.scratch = scratch.path();
  options.request.flags = arguments.build.Flags();
  const std::filesystem::path source = options.request.source;
  options.folder =
      !arguments.folder.empty()
          ? arguments.folder
          : (is_directory(source) ? project.filename() : source.stem()).string() + ".sweep";
  if (isatty(STDERR_FILENO) != 0) {
    options.on_progress = [](const std::string& line) {
      std::fprintf(stderr, "\r\x1b[K%s", line.c_str());
    };
  }
  const std::shared_ptr<void> clears(nullptr, [&](void*) {
    if (options.on_progress) options.on_progress("");
  });
  return sweep::Sweep(options, [&](const operators::OperatorRun& run, const std::string& trace) {
    Results results = CheckTraces({trace}, plan);
    AddCaseResults(run, results);
    return results;
  });
}

int Run(const SweepArguments& arguments) {
  const sweep::SweepOptions& options = arguments.sweep;
  if (options.choice.count == 0)
    return Fail(absl::InvalidArgumentError("--shapes must be 1 or more"));
  const auto reporter = Reporter::Make(
      arguments, {options.request.source, options.case_file, options.reference}, "text");
  if (!reporter.ok()) return Fail(reporter.status());
  try {
    return reporter->Finish(Sweep(arguments, *reporter));
  } catch (const std::runtime_error& refusal) {
    // The reports are written even so, lest a merge of the shards pass without this one.
    return reporter->Finish(Unreadable(options.request.source, refusal.what()));
  }
}

}  // namespace

Command SweepCommand() {
  auto arguments = std::make_shared<SweepArguments>();
  sweep::SweepOptions& sweep = arguments->sweep;
  std::vector<Option> options{
      {"operator", &sweep.request.source, "The operator's folder, or its kernel's file", true},
      {"--case", &sweep.case_file, "Its dimensions and arguments (guessed from its tiling tests)"},
      {"--shapes", &sweep.choice.count, "How many shapes to run (100)"},
      {"--seed", &sweep.choice.seed, "Another number chooses other shapes (1)"},
      {"--time", &sweep.seconds, "Start no more runs after this many seconds"},
      {"--max-elements", &sweep.most_elements,
       "The most elements in all tensors of a shape (1048576)"},
      {"--reference", &sweep.reference, "Compare the outputs with those of this script"},
      {"--check-nan", &sweep.request.checks_nan,
       "Report where a NaN or an infinity in an output was made"},
      {"--save-to", &arguments->folder,
       "Where to save the smallest cases (the operator's name with .sweep)"}};
  std::ranges::copy(arguments->build.Options(), std::back_inserter(options));
  for (Option& option : arguments->Options()) {
    if (option.names == "-j,--jobs")
      option.help = "How many shapes to run at once (one for each processor)";
    // A run has one launch.
    if (!compiler::StartsWithOneOf(option.names, {"--launch-", "--kernel-name"}))
      options.push_back(option);
  }
  return {"sweep", "Check an operator over many shapes; exits as check does", options, nullptr,
          [arguments] { return Run(*arguments); }};
}

}  // namespace npusan::cli
