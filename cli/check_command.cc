#include "cli/check_command.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "analyzer/analyze.h"
#include "common/system/files.h"

namespace npusan::cli {
namespace {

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

absl::StatusOr<Report> CheckOne(const std::string& path, const CheckArguments& arguments) {
  auto trace = Trace::Open(path);
  if (!trace.ok()) return trace.status();
  CheckOptions options{arguments.tools,
                       arguments.fail_on == "error" ? Severity::kError : Severity::kWarning};
  std::ranges::replace(options.checkers, std::string("syncheck"), std::string("synccheck"));
  Progress progress;
  if (isatty(STDERR_FILENO) != 0) options.on_progress = std::ref(progress);
  return Analyze(*std::move(trace), path, options);
}

// Unreadable outranks failed, and failed outranks incomplete.
int Worse(int a, int b) {
  constexpr std::array kRanks{0, 2, 3, 1};
  return kRanks[a] >= kRanks[b] ? a : b;
}

}  // namespace

std::vector<Option> CheckArguments::Options() {
  std::vector<std::string> names = CheckerNames();
  names.emplace_back("syncheck");
  return {
      {"-t,--tool", &tools, "Report only this checker's findings; may be repeated", false, names},
      {"--format", &format, "The report's format", false, {"text", "json"}},
      {"-o,--output", &output, "Write the report to this file"},
      {"--fail-on", &fail_on, "The least severity that fails", false, {"error", "warning"}}};
}

int Check(const CheckArguments& arguments, const std::vector<std::string>& traces) {
  const bool colour =
      arguments.output.empty() && isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr;
  int status = 0;
  std::string text;
  for (const std::string& path : traces) {
    std::error_code ignored;
    if (std::filesystem::equivalent(path, arguments.output, ignored)) {
      return Fail(absl::InvalidArgumentError("the report would overwrite the trace " + path));
    }
    const auto report = CheckOne(path, arguments);
    status =
        Worse(status, report.ok() ? static_cast<int>(report->verdict()) : Fail(report.status()));
    if (!report.ok()) continue;
    if (!text.empty()) text += '\n';
    text += arguments.format == "json" ? JsonReport(*report) : TextReport(*report, colour);
  }
  if (text.empty()) return status;
  const absl::Status written =
      arguments.output.empty() ? Print(text) : WriteFile(arguments.output, text);
  return written.ok() ? status : Fail(written);
}

Command CheckCommand() {
  struct Arguments : CheckArguments {
    std::vector<std::string> traces;
  };
  auto arguments = std::make_shared<Arguments>();
  std::vector<Option> options = arguments->Options();
  options.push_back({"traces", &arguments->traces, "Traces to check", true});
  return {"check", "Check traces; exits 0 if passed, 1 if failed, 3 if incomplete", options,
          nullptr, [arguments] { return Check(*arguments, arguments->traces); }};
}

}  // namespace npusan::cli
