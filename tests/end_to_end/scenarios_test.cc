// Builds each program of tests/programs/scenarios once, and checks each of its kernels.
//
// With `bug` false, all of them together must give a complete and empty report. With `bug` true, a
// kernel must give exactly one finding for each different mark in it, `// error: KIND` or
// `// warning: KIND`, and that finding must cite each line that has the mark. A kernel's marks are
// those from the end of the kernel before it, so they may be in its helpers. A number after the
// kind tells several findings of one kind apart. `// says: TEXT` must be part of some message.
#include <map>
#include <regex>
#include <set>

#include "absl/strings/str_split.h"
#include "tests/end_to_end/report_fixture.h"
#include "tests/support/ascendc.h"

namespace npusan::testing {
namespace {

namespace fs = std::filesystem;

struct Scenario {
  struct Expected {
    std::string verdict;  // Such as "error race".
    std::set<int> lines;
  };

  std::string name;
  std::map<std::string, Expected> findings;  // By mark.
  Words phrases;
};

std::vector<Scenario> FaultyScenariosIn(const std::string& source) {
  const std::regex start(R"(^(?:HOST_)?SCENARIO(?:_ON)?\((\w+))");
  const std::regex mark(R"(// (error|warning): ([a-z-]+)( \d)?)");
  const std::regex phrase("// says: (.+)");
  std::vector<Scenario> scenarios;
  Scenario next;
  int number = 0, statement = 1;
  for (const std::string& line : Words(absl::StrSplit(source, '\n'))) {
    ++number;
    std::smatch match;
    if (std::regex_search(line, match, start)) next.name = match[1];
    if (std::regex_search(line, match, phrase)) next.phrases.push_back(match[1]);
    if (std::regex_search(line, match, mark)) {
      Scenario::Expected& expected = next.findings[match[0]];
      expected.verdict = match.str(1) + " " + match.str(2);
      expected.lines.insert(statement);
    }
    // A call is cited at its first line.
    if (!line.ends_with(',') || line.starts_with("//")) statement = number + 1;
    if (line == "}" && !next.name.empty()) scenarios.push_back(std::exchange(next, {}));
  }
  std::erase_if(scenarios, [](const Scenario& scenario) { return scenario.findings.empty(); });
  return scenarios;
}

class Scenarios : public ReportTest, public ::testing::WithParamInterface<std::string> {
 protected:
  fs::path Source() const { return SourcePath("tests/programs/scenarios/" + GetParam() + ".asc"); }

  bool Matches(const Json& finding, const Scenario::Expected& expected) const {
    std::set<int> cited;
    for (const Json& location : finding["locations"]) {
      for (const Json& frame : location["frames"]) {
        if (frame["file"] == Source().string()) cited.insert(frame["line"].get<int>());
      }
    }
    return finding["severity"].get<std::string>() + " " + finding["kind"].get<std::string>() ==
               expected.verdict &&
           std::ranges::includes(cited, expected.lines);
  }

  void ExpectFault(const Scenario& scenario) const {
    const Outcome ran = Npusan({"run", "-o", "r.json", "./program", scenario.name});
    const Json findings = JsonIn("r.json")["findings"];
    SCOPED_TRACE(scenario.name + ": " + ::testing::PrintToString(ran));
    EXPECT_EQ(findings.size(), scenario.findings.size());
    for (const auto& entry : scenario.findings) {
      const auto matches = [&](const Json& finding) { return Matches(finding, entry.second); };
      EXPECT_TRUE(std::ranges::any_of(findings, matches)) << entry.first;
    }
    std::string messages;
    for (const Json& finding : findings) messages += finding["message"].get<std::string>() + '\n';
    for (const std::string& phrase : scenario.phrases) {
      EXPECT_THAT(messages, ::testing::HasSubstr(phrase));
    }
  }
};

TEST_P(Scenarios, GiveExactlyTheirFindings) {
  const std::string source = ReadFile(Source()).value();
  if (source.find("#include \"ascendc.h\"") != std::string::npos && !HasAscendc()) {
    GTEST_SKIP() << kNeedsAscendc;
  }
  const Outcome built = Compile(Source(), {"-rdynamic"});
  ASSERT_EQ(built.status, 0) << built;
  const Outcome twins = Npusan({"run", "-o", "r.json", "./program"});
  EXPECT_EQ(twins.status, 0) << twins;
  EXPECT_TRUE(JsonIn("r.json")["findings"].empty()) << twins;
  for (const Scenario& scenario : FaultyScenariosIn(source)) ExpectFault(scenario);
}

Words Programs() {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(SourcePath("tests/programs/scenarios"))) {
    if (entry.path().extension() == ".asc") names.insert(entry.path().stem());
  }
  return {names.begin(), names.end()};
}

INSTANTIATE_TEST_SUITE_P(, Scenarios, ::testing::ValuesIn(Programs()),
                         [](const auto& program) { return program.param; });

}  // namespace
}  // namespace npusan::testing
