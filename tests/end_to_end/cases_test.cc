// Builds, records and checks the programs under tests/programs.
//
// A case is built twice. With -DBUG=0 it must succeed with a complete and empty report. With
// -DBUG=1, each line marked `// expect: KIND` must be cited by a finding of that kind, and no kind
// may appear but those and the ones after `// also:`. `// flags:` adds options for `npusan cc`, and
// `// check:` for `npusan check`. A program in selfcheck/ compares its own results, and is built
// once. `// warns:` names a warning that a correct program draws on purpose.
#include <nlohmann/json.hpp>
#include <set>

#include "absl/strings/str_split.h"
#include "common/system/files.h"
#include "gmock/gmock.h"
#include "tests/support/tools.h"

namespace npusan::testing {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Marks = std::set<std::pair<std::string, int>>;  // Words with their lines.

Words ProgramsIn(const std::string& folder) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(SourcePath("tests/programs/" + folder))) {
    if (entry.path().extension() == ".asc")
      names.insert(folder + "/" + entry.path().stem().string());
  }
  return {names.begin(), names.end()};
}

class ProgramTest : public ToolTest, public ::testing::WithParamInterface<std::string> {
 protected:
  fs::path Source() const { return SourcePath("tests/programs/" + GetParam() + ".asc"); }

  std::vector<std::pair<std::string, int>> Marked(const std::string& label) const {
    std::vector<std::pair<std::string, int>> marks;
    int number = 0;
    const std::string text = ReadFile(Source()).value();
    for (const absl::string_view line : absl::StrSplit(text, '\n')) {
      ++number;
      const std::pair<std::string, std::string> parts = absl::StrSplit(line, "// " + label + ": ");
      for (const auto word : absl::StrSplit(parts.second, ' ', absl::SkipEmpty()))
        marks.emplace_back(word, number);
    }
    return marks;
  }
  Words With(Words words, const std::string& label) const {
    for (const auto& [word, line] : Marked(label)) words.push_back(word);
    return words;
  }

  Outcome CheckProgram(bool has_bug) const {
    const Outcome built = Compile(Source(), With({has_bug ? "-DBUG=1" : "-DBUG=0"}, "flags"));
    EXPECT_EQ(built.status, 0) << built;
    const Outcome recorded = Record();
    EXPECT_TRUE(has_bug || recorded.status == 0) << recorded;
    fs::remove(Path("program"));  // The trace must stand alone.
    return Npusan(With({"check", "--format=json", "trace.npt"}, "check"));
  }

  void ExpectClean() const {
    const Outcome checked = CheckProgram(false);
    ASSERT_EQ(checked.status, 0) << Npusan({"check", "trace.npt"});
    Words kinds;
    const Json findings = Json::parse(checked.out)["findings"];
    for (const Json& finding : findings) kinds.push_back(finding["kind"]);
    EXPECT_EQ(kinds, With({}, "warns")) << Npusan({"check", "trace.npt"});
  }
};

using Case = ProgramTest;
using Selfcheck = ProgramTest;

TEST_P(Selfcheck, ComputesRightAndIsClean) { ExpectClean(); }

TEST_P(Case, CorrectTwinIsClean) { ExpectClean(); }

TEST_P(Case, FaultIsFound) {
  const Outcome checked = CheckProgram(true);
  ASSERT_THAT(checked.status, ::testing::AnyOf(0, 1)) << checked;
  SCOPED_TRACE(Npusan({"check", "trace.npt"}).out);
  const Json findings = Json::parse(checked.out)["findings"];
  const Words allowed = With(With({}, "expect"), "also");
  Marks cited;
  bool has_error = false;
  for (const Json& finding : findings) {
    EXPECT_THAT(allowed, ::testing::Contains(finding["kind"].get<std::string>()));
    has_error |= finding["severity"] == "error";
    for (const Json& location : finding["locations"]) {
      for (const Json& frame : location["frames"]) {
        if (frame["file"] == Source().string()) cited.emplace(finding["kind"], frame["line"]);
      }
    }
  }
  EXPECT_THAT(Marked("expect"), ::testing::Not(::testing::IsEmpty()));
  for (const auto& mark : Marked("expect")) EXPECT_THAT(cited, ::testing::Contains(mark));
  EXPECT_LE(findings.size(), 4) << "one bug must not flood the report";
  EXPECT_EQ(checked.status, has_error ? 1 : 0);
}

std::string NameOf(const ::testing::TestParamInfo<std::string>& info) {
  return fs::path(info.param).filename();
}

INSTANTIATE_TEST_SUITE_P(, Case, ::testing::ValuesIn(ProgramsIn("cases")), NameOf);
INSTANTIATE_TEST_SUITE_P(, Selfcheck, ::testing::ValuesIn(ProgramsIn("selfcheck")), NameOf);

}  // namespace
}  // namespace npusan::testing
