// Does to each program with a race what the text of the fix says. Then the race must be gone, and
// no other fault of synchronization may have come.
#include <map>
#include <regex>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "analyzer/text.h"
#include "tests/end_to_end/report_fixture.h"
#include "tests/support/ascendc.h"

namespace npusan::testing {
namespace {

namespace fs = std::filesystem;

// A source file, as a user edits it. Each line keeps its number.
class Editor {
 public:
  explicit Editor(const std::string& source) {
    for (const absl::string_view line : absl::StrSplit(source, '\n')) {
      lines_.emplace_back(line.substr(0, line.find("//")));
    }
  }

  // Returns false if the fix names no synchronization.
  bool Apply(const Json& finding) {
    fix_ = std::regex_replace(finding["fix"].get<std::string>(), std::regex(R"(\w+\.asc:)"), "@");
    if (Says("^give each (core|thread) its own bytes|make these two separate calls")) return false;
    // With the fence in its place, what is missing is the test of the flag.
    if (Says(R"(asc_threadfence\(\) after @(\d+))") &&
        lines_[Line(1)].find("asc_threadfence") != std::string::npos)
      return false;
    EXPECT_TRUE(ApplyInKernel() || ApplyOnHost(finding)) << "cannot apply: " << fix_;
    return true;
  }

  std::string Text() const {
    std::string text;
    for (size_t line = 1; line <= lines_.size(); ++line) {
      const auto added = [&](const auto& all) { return all.contains(line) ? all.at(line) : ""; };
      text += Cat(added(before_), lines_[line - 1], added(after_), "\n");
    }
    return text;
  }

 private:
  bool Says(const std::string& pattern) {
    return std::regex_search(fix_, match_, std::regex(pattern));
  }
  size_t Line(int group) const { return std::stoul(match_[group]); }
  std::string Cut(size_t line) { return std::exchange(lines_[line - 1], ""); }
  std::string Find(size_t line, const std::string& pattern) const {
    std::smatch match;
    EXPECT_TRUE(std::regex_search(lines_[line - 1], match, std::regex(pattern))) << pattern;
    return match[1];
  }
  std::string StreamAt(size_t line) const { return Find(line, R"(, ([\w.]+)(?:>>>|\)\);))"); }
  static std::string Statements(const std::string& calls) {
    return absl::StrReplaceAll(calls, {{" and ", "; "},
                                       {"), ", "); "},
                                       {"id)", "EVENT_ID5)"},
                                       {"...) in mode 0", "1 | 9 << 8)"},
                                       {"wait_flag_dev", "wait_flag_dev(9)"}}) +
           ";";
  }

  bool ApplyInKernel() {
    if (Says(R"(^add (.*?) just before @(\d+))") ||
        Says(R"(^add (asc_syncthreads\(\)) between @\d+ and @(\d+))")) {
      before_[Line(2)] += Statements(match_[1]);
    } else if (Says(R"(call (asc_threadfence\(\)) after @(\d+))")) {
      after_[Line(2)] += Statements(match_[1]);
    } else if (Says(R"(^move @(\d+) above @(\d+), .* add (.*) between them)")) {
      before_[Line(2)] += Cut(Line(1)) + Statements(match_[3]);
    } else if (Says(R"(^order the cores: add (.*) between @(\d+) and @(\d+), where all)")) {
      AddForAllCores(Statements(match_[1]), Line(2), Line(3));
    } else {
      return false;
    }
    return true;
  }

  // At the kernel's outermost level, and on the way out for cores that return before it.
  void AddForAllCores(const std::string& barrier, size_t first, size_t second) {
    size_t line = first + 1;
    while (line < second && !std::regex_search(lines_[line - 1], std::regex(R"(^  \w)"))) ++line;
    before_[line] += barrier;
    while (!lines_[--line - 1].starts_with("__global__")) {
      absl::StrReplaceAll({{"return;", "{" + barrier + " return; }"}}, &lines_[line - 1]);
    }
  }

  static std::string WithEvent(const std::string& first, const std::string& wait) {
    return Cat("{ aclrtEvent e; Require(aclrtCreateEventExWithFlag(&e, ACL_EVENT_SYNC));",
               "Require(aclrtRecordEvent(e, ", first, ")); Require(", wait,
               "); Require(aclrtDestroyEvent(e)); }");
  }
  std::string OrderStreams(size_t first, size_t second) const {
    return WithEvent(StreamAt(first), Cat("aclrtStreamWaitEvent(", StreamAt(second), ", e)"));
  }
  static size_t LaterLaunch(const Json& finding) {
    size_t line = 0;
    for (const Json& location : finding["locations"]) {
      if (location["role"] != "launched") continue;
      for (const Json& frame : location["frames"]) {
        if (frame["file"].get<std::string>().ends_with(".asc")) line = frame["line"];
      }
    }
    return line;
  }

  bool ApplyOnHost(const Json& finding) {
    const auto recorded = [&] { return Find(Line(1), R"(aclrtRecord\w+\((\w+))"); };
    if (Says(R"(^add an aclrtSynchronizeStream between @(\d+))")) {
      after_[Line(1)] += Cat("aclrtSynchronizeStream(", StreamAt(Line(1)), ");");
    } else if (Says(R"(aclrtRecordEvent and an aclrtSynchronizeEvent between @(\d+))")) {
      after_[Line(1)] += WithEvent(StreamAt(Line(1)), "aclrtSynchronizeEvent(e)");
    } else if (Says(R"(aclrtStreamWaitEvent on the second between @(\d+) and @(\d+))")) {
      before_[Line(2)] += OrderStreams(Line(1), Line(2));
    } else if (Says(R"(record it after @(\d+) and wait for that)")) {
      after_[Line(1)] += OrderStreams(Line(1), LaterLaunch(finding));
    } else if (Says(R"(aclrtStreamWaitEvent for the event recorded at @(\d+), .* before @(\d+))")) {
      before_[Line(2)] += Cat("aclrtStreamWaitEvent(", StreamAt(Line(2)), ", ", recorded(), ");");
    } else if (Says(R"(aclrtWaitAndResetNotify for the notify recorded at @(\d+), .* @(\d+))")) {
      before_[Line(2)] +=
          Cat("aclrtWaitAndResetNotify(", recorded(), ", ", StreamAt(Line(2)), ", 0);");
    } else if (Says(R"(@(\d+) comes before any .* after @(\d+), and move the wait and @(\d+))")) {
      size_t record = Line(2);
      while (lines_.at(record - 1).find("aclrtRecordEvent") == std::string::npos) ++record;
      after_[record] += Cut(Line(1));
      after_[record] += Cut(Line(3));
    } else {
      return false;
    }
    return true;
  }

  Words lines_;
  std::map<size_t, std::string> before_;
  std::map<size_t, std::string> after_;
  std::string fix_;  // With an @ in the place of the file's name.
  std::smatch match_;
};

class RaceFixes : public ReportTest {
 protected:
  // The findings about synchronization.
  Json Check(const std::string& source, const Words& flags) {
    Write("kernel.asc", source);
    const Outcome built = Compile(Path("kernel.asc"), flags);
    EXPECT_EQ(built.status, 0) << built << source;
    run_ = Npusan({"run", "-t", "racecheck", "-t", "synccheck", "-o", "r.json", "./program"});
    EXPECT_TRUE(JsonIn("r.json")["complete"].get<bool>()) << run_;
    return JsonIn("r.json")["findings"];
  }

  // Returns the fixes.
  Words ExpectFixesWork(const std::string& source, const Words& flags) {
    Editor editor(source);
    Words fixes;
    size_t left = 0;
    for (const Json& finding : Check(source, flags)) {
      fixes.push_back(finding["fix"]);
      left += editor.Apply(finding) ? 0 : 1;
    }
    EXPECT_FALSE(fixes.empty());
    if (left != fixes.size()) {
      EXPECT_EQ(Check(editor.Text(), flags).size(), left) << run_ << editor.Text();
    }
    return fixes;
  }

  Outcome run_;
};

class RaceFixesOfCase : public RaceFixes, public ::testing::WithParamInterface<std::string> {};

std::string SourceOf(const std::string& name) {
  return ReadFile(SourcePath("tests/programs/cases/" + name + ".asc")).value();
}

TEST_P(RaceFixesOfCase, Work) {
  const std::string source = SourceOf(GetParam());
  std::smatch flags;
  std::regex_search(source, flags, std::regex("// flags: (.+)"));
  ExpectFixesWork(source, absl::StrSplit(Cat("-DBUG=1 ", flags.empty() ? "" : flags.str(1)), ' ',
                                         absl::SkipEmpty()));
}

Words CasesWithRaces() {
  Words names;
  for (const auto& entry : fs::directory_iterator(SourcePath("tests/programs/cases"))) {
    const std::string name = entry.path().stem();
    if (entry.path().extension() == ".asc" &&
        SourceOf(name).find("// expect: race") != std::string::npos) {
      names.push_back(name);
    }
  }
  std::ranges::sort(names);
  return names;
}

INSTANTIATE_TEST_SUITE_P(, RaceFixesOfCase, ::testing::ValuesIn(CasesWithRaces()),
                         [](const auto& program) { return program.param; });

// The compiler orders Muls with Adds, and Adds with the first GetValue, but not with the second.
TEST_F(RaceFixes, WorkInAscendCWhereTheCompilerAddsNothing) {
  if (!HasAscendc()) GTEST_SKIP() << kNeedsAscendc;
  const std::string source = R"(#include "ascendc.h"
__attribute__((noinline)) __aicore__ float First(const LocalTensor<float>& x) {
  return x.GetValue(0);
}
SCENARIO(Kernel) {
  TPipe pipe;
  const auto x = Carve(pipe, 64), y = Carve(pipe, 64);
  DataCopy(x, Global(gm), 64);
  Muls(y, x, 2.0f, 64);
  Adds(y, y, 1.0f, 64);
  Duplicate(x, y.GetValue(0), 64);
  *out = First(x);
})";
  EXPECT_THAT(
      ExpectFixesWork(source, {"--cce-auto-sync=on", "-I", SourcePath("tests/programs/scenarios")}),
      ::testing::ElementsAre(HasSubstr("WaitFlag<HardEvent::MTE2_V>(id) just before kernel.asc:9"),
                             HasSubstr("WaitFlag<HardEvent::V_S>(id) just before kernel.asc:12")));
}

}  // namespace
}  // namespace npusan::testing
