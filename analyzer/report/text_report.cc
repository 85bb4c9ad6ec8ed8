// The report for people.
#include <algorithm>
#include <filesystem>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "analyzer/report/coverage_text.h"
#include "analyzer/report/formats.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

constexpr std::string_view kBold = "1";
constexpr std::string_view kFaint = "2";
constexpr std::string_view kRed = "1;31";
constexpr std::string_view kGreen = "1;32";
constexpr std::string_view kYellow = "1;33";

// A log stays readable, and the other formats have the rest.
constexpr size_t kMostFindings = 200;

class TextWriter {
 public:
  explicit TextWriter(TextStyle style) : style_(style) {}

  std::string Write(const Results& results) {
    names_traces_ = results.traces.size() > 1;
    size_t shown = 0;
    std::map<std::string, size_t> rest;
    for (const Result& finding : results.findings) {
      if (finding.state != Result::State::kNew) continue;
      if (++shown <= kMostFindings) {
        WriteFinding(finding);
      } else {
        ++rest[Cat(NameOf(finding.severity), "[", finding.kind, "]")];
      }
    }
    for (const auto& [kind, count] : rest) {
      Line(Cat(kind, ": ", count, " more; -o report.html or -o report.json lists them"), kBold);
    }
    if (!rest.empty()) out_ += '\n';
    WriteCoverage(results);
    for (const SuppressionUse& use : results.suppressions) {
      if (!use.used) Line(Cat("  unused suppression at ", use.where, ": ", use.rule));
    }
    if (lacks_sources_) Line("  some sources were not found; give their folder with --source-root");
    WriteVerdict(results);
    return std::move(out_);
  }

  std::string Write(const Result& finding) {
    WriteFinding(finding);
    return std::move(out_);
  }

 private:
  // Everything that is printed passes through here.
  std::string Styled(std::string_view style, std::string_view text) const {
    return style_.colour && !style.empty() ? Cat("\x1b[", style, "m", Printable(text), "\x1b[0m")
                                           : Printable(text);
  }
  void Line(std::string_view text, std::string_view style = "") {
    out_ += Styled(style, text) + '\n';
  }

  void WriteFinding(const Result& finding) {
    out_ += Styled(finding.severity == Severity::kError ? kRed : kYellow,
                   Cat(NameOf(finding.severity), "[", finding.kind, "]"));
    Line(Cat(": ", finding.message), kBold);
    if (const auto& extent = finding.memory) {
      Line(Cat("  memory: ", Count(extent->size, "byte"), " at offset ", extent->offset, " of ",
               extent->buffer,
               extent->buffer == NameOf(extent->space)
                   ? ""
                   : Cat(" (", NameOf(extent->space), " ", Hex(extent->address), ")")));
    }
    WriteAffected(finding);
    for (const std::string& part : SurroundingsOf(finding.scope)) Line("  " + part);
    if (!finding.scope.tests.empty()) Line("  in tests: " + Some(finding.scope.tests));
    if (names_traces_) Line("  in traces: " + Some(finding.traces));
    for (const CitedLocation& location : finding.locations) WriteLocation(location);
    if (!finding.fix.empty()) {
      out_ += Styled(kGreen, "  fix: ");
      Line(finding.fix);
    }
    out_ += '\n';
  }

  void WriteAffected(const Result& finding) {
    std::vector<std::string> parts;
    const auto add = [&](std::vector<uint32_t> ids, const char* singular, const char* plural) {
      std::ranges::sort(ids);
      if (!ids.empty()) parts.push_back(Cat(ids.size() == 1 ? singular : plural, " ", Ranges(ids)));
      return !ids.empty();
    };
    add(finding.scope.ranks, "rank", "ranks");
    add(finding.vector_cores, "vector core", "vector cores");
    add(finding.cube_cores, "cube core", "cube cores");
    if (finding.traces.size() > 1 && !finding.kernels.empty()) {
      parts.push_back(Some(finding.kernels));
    } else if (add(finding.launches, "launch", "launches")) {
      parts.back() += Cat(" (", Some(finding.kernels), ")");
    }
    if (const auto& keys = finding.scope.tiling_keys; !keys.empty()) {
      parts.push_back(Cat(keys.size() == 1 ? "tiling key " : "tiling keys ", Some(keys)));
    }
    add(finding.scope.arguments, "argument", "arguments");
    if (finding.count > 1) parts.push_back(Cat("seen ", finding.count, " times"));
    if (!parts.empty()) Line(Cat("  affects: ", absl::StrJoin(parts, "; ")));
  }

  void WriteLocation(const CitedLocation& location) {
    const bool folds =
        !style_.full_backtrace && std::ranges::count(location.frames, false, &Frame::library) != 0;
    std::string lead = Cat("  ", location.role, " at ");
    if (location.frames.empty()) Line(lead + "an unknown place");
    size_t folded = 0;
    bool is_first = true;
    for (const CitedFrame& frame : location.frames) {
      if (frame.library && folds) {
        ++folded;
        continue;
      }
      out_ += Styled("", Cat(lead, Shortened(frame), frame.line == 0 ? "" : Cat(":", frame.line),
                             frame.function.empty() ? "" : " in ", frame.function));
      // On the host, the frames inside a call are only the runtime's.
      if (folded != 0 && (!is_first || location.on_device)) {
        out_ += Styled(kFaint, Cat(" (through ", Count(folded, "library frame"), ")"));
      }
      if (frame.source_changed) out_ += Styled(kYellow, " (file changed since it was recorded)");
      out_ += '\n';
      lacks_sources_ |=
          !frame.library && frame.line != 0 && frame.path.empty() && frame.source.empty();
      if (!frame.source.empty()) {
        const std::string number = std::to_string(frame.line);
        Line(Cat(std::string(8 - std::min<size_t>(number.size(), 4), ' '), number, " | ",
                 absl::StripAsciiWhitespace(frame.source)),
             kFaint);
      }
      lead = "    called from ";
      folded = 0;
      is_first = false;
    }
  }

  std::string Shortened(const CitedFrame& frame) const {
    return frame.file.starts_with(folder_) ? frame.file.substr(folder_.size()) : frame.best_path();
  }

  void WriteCoverage(const Results& results) {
    const TraceResult& first = results.traces[0];
    const size_t readable = std::ranges::count(results.traces, true, &TraceResult::readable);
    const std::string what = readable != results.traces.size()
                                 ? Cat(readable, " of ", Count(results.traces.size(), "trace"))
                             : names_traces_       ? Count(readable, "trace")
                             : first.label.empty() ? first.name
                                                   : Cat(first.name, " (", first.label, ")");
    Line(Cat("Checked ", what, readable == 0 ? "" : " with ",
             absl::StrJoin(results.Checkers(), ", "), ":"));
    for (const std::string& line : CoverageLines(results.traces)) Line("  " + line);
    for (const std::string& gap : results.Gaps()) Line(Cat("  incomplete: ", gap), kYellow);
  }

  void WriteVerdict(const Results& results) {
    const std::string_view age = results.has_baseline ? "new " : "";
    std::string counts = Cat(Count(results.CountNew(Severity::kError), Cat(age, "error")), ", ",
                             Count(results.CountNew(Severity::kWarning), Cat(age, "warning")));
    if (results.has_baseline) {
      counts += Cat(", ", results.CountOf(Result::State::kInBaseline), " in the baseline");
    }
    if (!results.suppressions.empty()) {
      counts += Cat(", ", results.CountOf(Result::State::kSuppressed), " suppressed");
    }
    if (const std::string clause = LeftOutClause(results.traces); !clause.empty()) {
      counts += "; " + clause;
    }
    switch (results.verdict()) {
      case Verdict::kPassed:
        return Line("PASSED: " + counts, kGreen);
      case Verdict::kFailed:
        return Line("FAILED: " + counts, kRed);
      case Verdict::kIncomplete:
        return Line("INCOMPLETE, not a pass: " + counts, kYellow);
    }
  }

  static std::string WorkingFolder() {
    std::error_code ignored;
    return std::filesystem::current_path(ignored).string() + '/';
  }

  TextStyle style_;
  bool names_traces_ = false;
  bool lacks_sources_ = false;
  std::string folder_ = WorkingFolder();
  std::string out_;
};

}  // namespace

std::vector<std::string> SurroundingsOf(const Scope& scope) {
  std::vector<std::string> parts;
  const auto add = [&](const auto& values, const char* noun, const std::string& list) {
    if (!values.empty()) parts.push_back(Cat("in ", noun, values.size() == 1 ? ": " : "s: ", list));
  };
  add(scope.operators, "operator", Some(scope.operators));
  add(scope.ranges, "range", Some(scope.ranges));
  add(scope.steps, "step", Ranges(scope.steps));
  return parts;
}

std::string TextReport(const Results& results, TextStyle style) {
  return TextWriter(style).Write(results);
}

std::string TextOf(const Result& finding) { return TextWriter({}).Write(finding); }

}  // namespace npusan
