// JUnit XML: a suite for each trace, and a test for each finding and each checker without one.
#include <map>
#include <set>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "analyzer/report/coverage_text.h"
#include "analyzer/report/formats.h"
#include "analyzer/report/markup.h"
#include "analyzer/text.h"

namespace npusan {
namespace {

std::string EscapedLines(const std::string& text) {
  std::string lines;
  for (const auto line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    lines += Escaped(std::string(line)) + '\n';
  }
  return lines;
}

struct Tally {
  size_t tests = 0;
  size_t failures = 0;
  size_t errors = 0;
  size_t skipped = 0;

  std::string Attributes() const {
    return Cat(" tests=\"", tests, "\" failures=\"", failures, "\" errors=\"", errors, "\"");
  }
};

class Suite {
 public:
  Suite(const std::string& name, Tally& total) : name_(Escaped(name)), total_(total) {}

  void AddTest(const std::string& name, const std::string& body = "",
               const std::string& more = "") {
    Note(&Tally::tests);
    tests_ += Cat("    <testcase classname=\"", name_, "\" name=\"", Escaped(name), "\"", more,
                  body.empty() ? "/>\n" : Cat(">\n      ", body, "\n    </testcase>\n"));
  }

  void AddFinding(const Result& finding, bool fails) {
    const CitedFrame* frame = finding.main_frame();
    std::string body = Cat("<system-out>", EscapedLines(TextOf(finding)), "</system-out>");
    if (fails) {
      Note(&Tally::failures);
      body = Cat("<failure type=\"", Escaped(finding.kind), "\" message=\"",
                 Escaped(finding.message), "\">", EscapedLines(TextOf(finding)), "</failure>");
    } else if (finding.state != Result::State::kNew) {
      Note(&Tally::skipped);
      body = Cat("<skipped message=\"",
                 finding.state == Result::State::kSuppressed ? "suppressed" : "in the baseline",
                 "\"/>", body);
    }
    // Servers follow a test by its name, so the name has no line number.
    AddTest(Cat(finding.checker, ": ", finding.kind,
                frame == nullptr ? "" : Cat(" in ", BareName(frame->function)), " (",
                finding.fingerprint, ")"),
            body, frame == nullptr ? "" : Cat(" file=\"", Escaped(frame->best_path()), "\""));
  }

  // Dashboards show few of a suite's notes, so what filters left out is a skipped test too.
  void AddCoverage(const TraceResult& trace) {
    const std::string lines = EscapedLines(absl::StrJoin(CoverageLines({&trace, 1}), "\n"));
    output_ = Cat("    <system-out>", lines, "</system-out>\n");
    const std::string clause = LeftOutClause({&trace, 1});
    if (clause.empty()) return;
    Note(&Tally::skipped);
    AddTest("left out by filters", Cat("<skipped message=\"", Escaped(clause), "\"/>"));
  }

  void AddGaps(const std::vector<Gap>& gaps) {
    if (gaps.empty()) return AddTest("complete");
    const auto add_text = [](std::string* out, const Gap& gap) { *out += gap.text; };
    Note(&Tally::errors);
    AddTest("complete", Cat("<error type=\"incomplete\" message=\"",
                            Escaped(absl::StrJoin(gaps, "; ", add_text)), "\"/>"));
  }

  std::string Xml(const std::string& label) const {
    return Cat("  <testsuite name=\"", name_, "\"", tally_.Attributes(), " skipped=\"",
               tally_.skipped, "\">\n",
               label.empty() ? ""
                             : Cat("    <properties><property name=\"label\" value=\"",
                                   Escaped(label), "\"/></properties>\n"),
               tests_, output_, "  </testsuite>\n");
  }

 private:
  void Note(size_t Tally::* count) {
    ++(tally_.*count);
    ++(total_.*count);
  }

  std::string name_;
  Tally& total_;
  Tally tally_;
  std::string tests_;
  std::string output_;
};

}  // namespace

std::string JunitReport(const Results& results) {
  std::map<std::string, std::vector<const Result*>> by_trace;
  for (const Result& finding : results.findings) {
    for (const std::string& trace : std::set(finding.traces.begin(), finding.traces.end())) {
      by_trace[trace].push_back(&finding);
    }
  }
  Tally total;
  std::string suites;
  for (const TraceResult& trace : results.traces) {
    Suite suite(trace.name, total);
    suite.AddGaps(trace.gaps);
    suite.AddCoverage(trace);
    std::set<std::string> failed;
    for (const Result* finding : by_trace[trace.name]) {
      suite.AddFinding(*finding, results.Fails(*finding));
      if (results.Fails(*finding)) failed.insert(finding->checker);
    }
    for (const std::string& checker : trace.checkers) {
      if (!failed.contains(checker)) suite.AddTest(checker);
    }
    suites += suite.Xml(trace.label);
  }
  if (const auto gaps = results.GapsOfTheSet();
      !gaps.empty() || !results.required_kernels.empty()) {
    Suite suite("all traces", total);
    suite.AddGaps(gaps);
    suites += suite.Xml("");
  }
  return Cat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"npusan\"",
             total.Attributes(), ">\n", suites, "</testsuites>\n");
}

}  // namespace npusan
