// SARIF 2.1.0, in the subset that GitHub code scanning shows.
#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "analyzer/report/coverage_text.h"
#include "analyzer/report/formats.h"
#include "analyzer/report/json.h"
#include "analyzer/text.h"

namespace npusan {
namespace {

// Brackets would make a link, and braces a placeholder.
Json Message(const std::string& text) {
  return {{"text", absl::StrReplaceAll(
                       Printable(text),
                       {{"\\", "\\\\"}, {"[", "\\["}, {"]", "\\]"}, {"{", "{{"}, {"}", "}}"}})}};
}

Json Artifact(const std::string& path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char byte : path) {
    const bool is_plain =
        absl::ascii_isalnum(byte) || std::string_view("/-._~").find(byte) != std::string_view::npos;
    uri += is_plain ? std::string(1, byte) : absl::StrFormat("%%%02X", static_cast<uint8_t>(byte));
  }
  Json artifact{{"uri", uri}};
  if (!path.starts_with('/')) artifact["uriBaseId"] = "%SRCROOT%";
  return artifact;
}

// Code scanning drops a result that has no file, so the trace stands in for an unknown one.
Json LocationOf(const CitedFrame* frame, const std::string& text, const Result& finding) {
  const bool has_file = frame != nullptr && !frame->file.empty();
  Json region{{"startLine", has_file ? std::max(frame->line, 1U) : 1}};
  if (has_file && frame->column != 0) region["startColumn"] = frame->column;
  if (has_file && !frame->source.empty()) region["snippet"] = {{"text", Printable(frame->source)}};
  const std::string file = has_file                 ? frame->best_path()
                           : finding.traces.empty() ? "unknown"
                                                    : finding.traces[0];
  Json location{
      {"physicalLocation", {{"artifactLocation", Artifact(file)}, {"region", std::move(region)}}}};
  if (!text.empty()) location["message"] = Message(text);
  return location;
}

Json ResultOf(const Result& finding, size_t rule, bool has_baseline) {
  Json related = Json::array();
  Json stacks = Json::array();
  for (const CitedLocation& location : finding.locations) {
    const std::string role = Cat(location.role, " here");
    if (&location != finding.locations.data()) {
      related.push_back(LocationOf(location.user_frame(), role, finding));
      related.back()["id"] = related.size();
    }
    Json frames = Json::array();
    for (const CitedFrame& frame : location.frames) {
      frames.push_back({{"location", LocationOf(&frame, frame.function, finding)}});
    }
    const Json stack{{"message", Message(role)}, {"frames", std::move(frames)}};
    if (std::find(stacks.begin(), stacks.end(), stack) == stacks.end()) stacks.push_back(stack);
  }
  const std::string role = finding.locations.empty() ? "" : finding.locations[0].role + " here";
  const std::string where = absl::StrJoin(SurroundingsOf(finding.scope), "; ");
  Json result{
      {"ruleId", Printable(Cat(finding.checker, "/", finding.kind))},
      {"ruleIndex", rule},
      {"level", NameOf(finding.severity)},
      {"message", Message(Cat(finding.message, where.empty() ? "" : Cat(" (", where, ")"),
                              finding.fix.empty() ? "" : ". Fix: ", finding.fix, "."))},
      {"locations", Json::array({LocationOf(finding.main_frame(), role, finding)})},
      {"relatedLocations", std::move(related)},
      {"stacks", std::move(stacks)},
      {"partialFingerprints",
       {{"primaryLocationLineHash", finding.fingerprint}, {"npusan/v1", finding.fingerprint}}},
      {"occurrenceCount", std::max<uint64_t>(finding.count, 1)},
      {"properties",
       {{"kernels", finding.kernels},
        {"traces", finding.traces},
        {"operators", finding.scope.operators},
        {"ranges", finding.scope.ranges},
        {"steps", finding.scope.steps}}}};
  if (has_baseline) {
    result["baselineState"] = finding.state == Result::State::kNew ? "new" : "unchanged";
  }
  return result;
}

Json RuleOf(const Result& finding) {
  const std::string text = Cat(finding.kind, " in an Ascend NPU program");
  const std::string help =
      Cat(text, ", found by ", finding.checker, ". Run npusan check on the trace for the details.");
  return {{"id", Printable(Cat(finding.checker, "/", finding.kind))},
          {"shortDescription", Message(text)},
          {"fullDescription", Message(help)},
          {"help", Message(help)},
          {"defaultConfiguration", {{"level", NameOf(finding.severity)}}},
          {"properties", {{"tags", Json::array({"correctness"})}}}};
}

}  // namespace

std::string SarifReport(const Results& results) {
  std::map<std::pair<std::string, std::string>, size_t> rule_numbers;
  Json rules = Json::array();
  Json listed = Json::array();
  for (const Result& finding : results.findings) {
    // Code scanning would raise an alert for a result that is marked as suppressed.
    if (finding.state == Result::State::kSuppressed) continue;
    const auto [rule, is_new] =
        rule_numbers.try_emplace({finding.checker, finding.kind}, rules.size());
    if (is_new) rules.push_back(RuleOf(finding));
    listed.push_back(ResultOf(finding, rule->second, results.has_baseline));
  }
  Json gaps = Json::array();
  for (const std::string& gap : results.Gaps()) {
    gaps.push_back({{"level", "error"}, {"message", Message("incomplete: " + gap)}});
  }
  Json notes = gaps;
  for (const std::string& line : CoverageLines(results.traces)) {
    notes.push_back({{"level", "note"}, {"message", Message(line)}});
  }
  const Json invocation{{"executionSuccessful", gaps.empty()},
                        {"exitCode", results.exit_status()},
                        {"toolExecutionNotifications", notes}};
  const Json driver{{"name", "npusan"}, {"semanticVersion", NPUSAN_VERSION}, {"rules", rules}};
  Json log{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}};
  Json& run = log["runs"][0] = {
      {"tool", {{"driver", driver}}},
      {"invocations", Json::array({invocation})},
      {"properties", {{"suppressed", results.CountOf(Result::State::kSuppressed)}}}};
  run["results"] = std::move(listed);
  return Dumped(log);
}

}  // namespace npusan
