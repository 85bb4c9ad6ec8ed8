#include "cli/check_command.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <thread>

#include "analyzer/report/source_finder.h"
#include "analyzer/text.h"
#include "common/system/files.h"

namespace npusan::cli {
namespace {

namespace fs = std::filesystem;

// A line on a terminal, shown only once a check has taken long enough to need it.
class Progress {
 public:
  ~Progress() {
    if (shown_ >= 0) std::fputs("\r\x1b[K", stderr);
  }

  void operator()(double share) {
    using namespace std::chrono_literals;
    const int percent = static_cast<int>(share * 100);
    if (percent == shown_ || std::chrono::steady_clock::now() - start_ < 300ms) return;
    std::fprintf(stderr, "\rchecking: %d%%", shown_ = percent);
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  int shown_ = -1;
};

absl::Status ChooseCheckers(const CheckArguments& arguments, CheckPlan& plan) {
  CheckerList& checkers = plan.options.registry;
  for (const std::string& plugin : arguments.plugins) NPUSAN_RETURN_IF_ERROR(checkers.Load(plugin));
  std::vector<std::string> settings = arguments.checker_options;
  if (!arguments.leak_check.empty()) settings.push_back("memcheck.leaks=" + arguments.leak_check);
  if (arguments.unused_memory || arguments.check_unused_memory == "yes") {
    settings.emplace_back("memcheck.unused-memory=yes");
  }
  for (const std::string& setting : settings) NPUSAN_RETURN_IF_ERROR(checkers.Set(setting));
  for (const std::string& tool : arguments.tools) {
    plan.options.checkers.push_back(tool == "syncheck" ? "synccheck" : tool);
    if (checkers.Find(plan.options.checkers.back()) == nullptr) {
      return absl::InvalidArgumentError("there is no checker '" + tool +
                                        "'; see npusan check --list-checkers");
    }
  }
  return checkers.Validate();
}

std::vector<std::string> FiltersOf(const CheckArguments& arguments) {
  std::vector<std::string> filters;
  const auto add = [&](bool is_given, std::string_view option, const auto& value) {
    if (is_given) filters.push_back(Cat(option, " ", value));
  };
  const LaunchFilter& launches = arguments.filter;
  for (const std::string& name : launches.names) add(true, "--kernel-name", name);
  add(launches.skip != 0, "--launch-skip", launches.skip);
  add(launches.count != LaunchFilter().count, "--launch-count", launches.count);
  add(arguments.block != CheckArguments::kAllBlocks, "--block-id", arguments.block);
  for (const std::string& tool : arguments.tools) add(true, "-t", tool);
  add(arguments.leak_check == "no", "--leak-check", "no");
  for (const std::string& option : arguments.checker_options)
    add(option.ends_with("=no"), "--option", option);
  return filters;
}

Results CheckWithProgress(const std::vector<std::string>& traces, CheckPlan plan) {
  Progress progress;
  if (isatty(STDERR_FILENO) != 0) plan.options.on_progress = std::ref(progress);
  return CheckTraces(traces, plan);
}

int ListCheckers(const CheckArguments& arguments) {
  const auto plan = PlanOf(arguments);
  const absl::Status status = plan.ok() ? Print(plan->options.registry.Describe()) : plan.status();
  return status.ok() ? 0 : Fail(status);
}

}  // namespace

absl::StatusOr<CheckPlan> PlanOf(const CheckArguments& arguments) {
  CheckPlan plan;
  NPUSAN_RETURN_IF_ERROR(ChooseCheckers(arguments, plan));
  for (const std::string& root : arguments.source_roots) {
    std::error_code ignored;
    if (!fs::is_directory(root, ignored)) {
      return absl::InvalidArgumentError("the source root " + root + " is not a folder");
    }
    plan.source_roots.emplace_back(root);
  }
  if (plan.source_roots.empty()) plan.source_roots.push_back(DefaultSourceRoot());
  if (arguments.block != CheckArguments::kAllBlocks) {
    plan.block = std::min<uint64_t>(arguments.block, UINT32_MAX);
  }
  plan.options.filter = arguments.filter;
  plan.filters = FiltersOf(arguments);
  plan.options.requires_tensor_bounds = arguments.required_bounds == "tensor";
  plan.jobs = arguments.jobs != 0 ? arguments.jobs : std::thread::hardware_concurrency();
  return plan;
}

std::vector<Option> CheckArguments::Options() {
  std::vector<Option> options{
      {.names = "-t,--tool",
       .value = &tools,
       .help = "Report only this checker's findings; may be repeated",
       .suggestions = CheckerList().Names()},
      {"--plugin", &plugins, "Also run the checkers in this library; may be repeated"},
      {"--option", &checker_options, "CHECKER.OPTION=VALUE, as --list-checkers shows them"},
      {"--unused-memory", &unused_memory, "Also warn of device memory that nothing touches"},
      {"--check-unused-memory", &check_unused_memory, "The same", false, {"yes", "no"}},
      {"--leak-check",
       &leak_check,
       "Warn of memory that is never freed (yes)",
       false,
       {"yes", "no"}},
      {"--require-bounds",
       &required_bounds,
       "With tensor, a launch that had only a pool's segments as bounds is no pass",
       false,
       {"allocation", "tensor"}},
      {"--kernel-name", &filter.names, "Check only kernels whose name holds this; may be repeated"},
      {"--launch-skip", &filter.skip, "Leave out this many of the launches that match"},
      {"--launch-count", &filter.count, "Check at most this many of the launches that match"},
      {"--block-id", &block, "Leave out the findings that only other blocks have"},
      {"--source-root", &source_roots,
       "Look for sources under this folder (the current checkout); may be repeated"},
      {"-j,--jobs", &jobs, "How many threads to check with (one for each processor)"}};
  std::ranges::move(ReportArguments::Options(), std::back_inserter(options));
  return options;
}

absl::Status Validate(const CheckArguments& arguments, const std::vector<std::string>& inputs) {
  NPUSAN_RETURN_IF_ERROR(PlanOf(arguments).status());
  return Reporter::Make(arguments, inputs, "text").status();
}

int Check(const CheckArguments& arguments, const std::vector<std::string>& paths,
          const std::string& source, const std::function<void(Results&)>& amend) {
  auto plan = PlanOf(arguments);
  if (!plan.ok()) return Fail(plan.status());
  const std::vector<std::string> traces = FindTraces(paths);
  const auto reporter = Reporter::Make(arguments, traces, "text");
  if (!reporter.ok()) return Fail(reporter.status());
  if (!source.empty() && arguments.source_roots.empty()) {
    plan->source_roots.push_back(fs::absolute(source).lexically_normal().parent_path());
  }
  plan->draws = reporter->Writes("html");
  Results results = CheckWithProgress(traces, *std::move(plan));
  if (amend) amend(results);
  return reporter->Finish(std::move(results));
}

Command CheckCommand() {
  struct Arguments : CheckArguments {
    std::vector<std::string> traces;
    bool lists_checkers = false;
  };
  auto arguments = std::make_shared<Arguments>();
  std::vector<Option> options = arguments->Options();
  options.push_back(
      {"--list-checkers", &arguments->lists_checkers, "Show the checkers and their options"});
  options.push_back({"traces", &arguments->traces, "Traces to check, or folders of them"});
  return {
      "check", "Check traces; exits 0 if passed, 1 if failed, 3 if incomplete", options, nullptr,
      [arguments] {
        if (arguments->lists_checkers) return ListCheckers(*arguments);
        if (arguments->traces.empty()) {
          return Fail(absl::InvalidArgumentError("name a trace or a folder of them; see --help"));
        }
        return Check(*arguments, arguments->traces);
      }};
}

}  // namespace npusan::cli
