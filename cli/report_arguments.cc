#include "cli/report_arguments.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "analyzer/report/baseline.h"
#include "analyzer/report/formats.h"
#include "analyzer/report/grouping.h"
#include "analyzer/text.h"
#include "common/system/files.h"

namespace npusan::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStandardOutput = "-";

}  // namespace

std::string FormatOf(const std::string& path) {
  const std::map<std::string, std::string> formats{{".json", "json"},
                                                   {".sarif", "sarif"},
                                                   {".xml", "junit"},
                                                   {".html", "html"},
                                                   {".htm", "html"}};
  const fs::path file = absl::AsciiStrToLower(path);
  const auto found =
      formats.find(file.stem().extension() == ".sarif" ? ".sarif" : file.extension());
  return found == formats.end() ? "text" : found->second;
}

std::vector<Option> ReportArguments::Options() {
  return {
      {"--format",
       &formats,
       "The report's format; repeat it with one -o each",
       false,
       {"text", "json", "sarif", "junit", "html"}},
      {"-o,--output,--log-file", &outputs,
       "Write a report to this file; may be repeated. Without --format, its ending decides: "
       ".json, .sarif, .xml, .html"},
      {"--fail-on", &fail_on, "The least severity that fails (error)", false, {"error", "warning"}},
      {"--baseline", &baseline, "Fail only on findings that this JSON report lacks"},
      {"--suppressions", &suppressions,
       "Silence the findings that this file names; may be repeated"},
      {"--generate-suppressions", &generated_suppressions,
       "Write a suppression for each finding to this file"},
      {"--require-kernel", &required_kernels,
       "Do not pass unless this kernel was checked; may be repeated"},
      {"--full-backtrace", &full_backtrace, "Show library frames too", false, {"yes", "no"}}};
}

absl::StatusOr<Reporter> Reporter::Make(const ReportArguments& arguments,
                                        const std::vector<std::string>& inputs,
                                        const std::string& default_format) {
  Reporter reporter;
  reporter.arguments_ = arguments;
  NPUSAN_RETURN_IF_ERROR(reporter.ChooseOutputs(default_format));
  NPUSAN_RETURN_IF_ERROR(reporter.Protect(inputs));
  NPUSAN_RETURN_IF_ERROR(reporter.Protect(arguments.suppressions));
  // A failed run that replaced its baseline would pass the next time.
  NPUSAN_RETURN_IF_ERROR(reporter.Protect({arguments.baseline}));
  if (!arguments.baseline.empty()) {
    auto baseline = ReadJsonReport(arguments.baseline);
    if (!baseline.ok()) return baseline.status();
    reporter.baseline_ = *std::move(baseline);
  }
  for (const std::string& file : arguments.suppressions) {
    const auto rules = ReadSuppressions(file);
    if (!rules.ok()) return rules.status();
    reporter.suppressions_.insert(reporter.suppressions_.end(), rules->begin(), rules->end());
  }
  return reporter;
}

absl::Status Reporter::ChooseOutputs(const std::string& default_format) {
  const std::vector<std::string>& formats = arguments_.formats;
  std::vector<std::string> paths = arguments_.outputs;
  if (paths.empty()) paths.emplace_back(kStandardOutput);
  if (!formats.empty() && formats.size() != paths.size()) {
    return absl::InvalidArgumentError("give one -o for each --format; - is standard output");
  }
  for (size_t i = 0; i < paths.size(); ++i) {
    outputs_.push_back({!formats.empty()              ? formats[i]
                        : paths[i] == kStandardOutput ? default_format
                                                      : FormatOf(paths[i]),
                        paths[i]});
  }
  if (!arguments_.generated_suppressions.empty()) {
    outputs_.push_back({"suppressions", arguments_.generated_suppressions});
  }
  // The log of a job should say why it failed.
  if (formats.empty() && !Writes("text") &&
      std::ranges::count(outputs_, kStandardOutput, &Output::path) == 0) {
    outputs_.push_back({"text", std::string(kStandardOutput)});
  }
  std::set<fs::path> seen;
  for (const Output& output : outputs_) {
    if (output.path.empty()) return absl::InvalidArgumentError("-o needs the name of a file");
    if (!seen.insert(fs::absolute(output.path).lexically_normal()).second) {
      return absl::InvalidArgumentError("two reports would be written to " + output.path);
    }
    // As in `check -o *.npt`.
    if (absl::AsciiStrToLower(output.path).ends_with(".npt")) {
      return absl::InvalidArgumentError("the report would overwrite the trace " + output.path);
    }
  }
  return absl::OkStatus();
}

absl::Status Reporter::Protect(const std::vector<std::string>& inputs) const {
  for (const Output& output : outputs_) {
    for (const std::string& input : inputs) {
      std::error_code ignored;
      if (fs::equivalent(input, output.path, ignored)) {
        return absl::InvalidArgumentError("the report would overwrite its input " + input);
      }
    }
  }
  return absl::OkStatus();
}

bool Reporter::Writes(const std::string& format) const {
  return std::ranges::count(outputs_, format, &Output::format) != 0;
}

std::string Reporter::Render(const Results& results, const Output& output) const {
  if (output.format == "json") return JsonReport(results);
  if (output.format == "sarif") return SarifReport(results);
  if (output.format == "junit") return JunitReport(results);
  if (output.format == "html") return HtmlReport(results);
  if (output.format == "suppressions") return GenerateSuppressions(results);
  const bool colour = output.path == kStandardOutput && isatty(STDOUT_FILENO) != 0 &&
                      std::getenv("NO_COLOR") == nullptr;
  return TextReport(results, {colour, arguments_.full_backtrace == "yes"});
}

int Reporter::Finish(Results results) const {
  if (!arguments_.fail_on.empty()) {
    results.fail_on = arguments_.fail_on == "error" ? Severity::kError : Severity::kWarning;
  }
  results.required_kernels.insert(results.required_kernels.end(),
                                  arguments_.required_kernels.begin(),
                                  arguments_.required_kernels.end());
  ApplySuppressions(suppressions_, results);
  if (baseline_) ApplyBaseline(*baseline_, results);
  GroupByCause(results);
  for (const TraceResult& trace : results.traces) {
    if (trace.readable) continue;
    for (const std::string& cause : trace.gaps) Fail(absl::InvalidArgumentError(cause));
  }
  for (const SuppressionUse& use : results.suppressions) {
    if (use.used || Writes("text")) continue;
    std::cerr << Printable(Cat("npusan: unused suppression at ", use.where, ": ", use.rule))
              << '\n';
  }
  const bool has_nothing_to_show = results.traces.size() == 1 && !results.traces[0].readable;
  int status = results.exit_status();
  for (const Output& output : outputs_) {
    const bool is_printed = output.path == kStandardOutput;
    // A file is written even so, lest an earlier pass be taken for this run's.
    if (has_nothing_to_show && (is_printed || output.format == "suppressions")) continue;
    const std::string text = Render(results, output);
    const absl::Status written = is_printed ? Print(text) : WriteFile(output.path, text);
    if (!written.ok()) status = Fail(written);
  }
  return status;
}

}  // namespace npusan::cli
