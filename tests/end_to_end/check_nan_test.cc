// --check-nan names the instruction that made what reaches an output, and nothing else.
#include "tests/end_to_end/report_fixture.h"

namespace npusan::testing {
namespace {

using CheckNan = ReportTest;

constexpr char kSource[] = "tests/programs/simulator/non-finite.asc";

// The line whose closing comment has `name`.
int LineOf(const std::string& name) {
  std::istringstream source(ReadFile(SourcePath(kSource)).value());
  int number = 1;
  for (std::string line; std::getline(source, line); ++number) {
    if (line.find(name, line.find(";  //")) != std::string::npos) return number;
  }
  return 0;
}

TEST_F(CheckNan, FindsAnOverflowInAnOperatorsCase) {
  const auto run = [&](double input) {
    Json edited = Json::parse(ReadFile(SourcePath("samples/row_scale/case.json")).value());
    edited["arguments"][0]["fill"] = input;
    Write("case.json", edited.dump());
    return Npusan({"run", "--check-nan", SourcePath("samples/row_scale/op_kernel/row_scale.cpp"),
                   "--case", "case.json"});
  };
  const Outcome clean = run(1.5);
  EXPECT_EQ(clean.status, 0) << clean;
  EXPECT_THAT(run(3e38).out, HasSubstr("vmuls makes an infinity from finite operands in lane 0"));
}

TEST_F(CheckNan, ReportsWhatReachesAnOutputWhereItWasMade) {
  const Outcome built = Compile(SourcePath(kSource));
  ASSERT_EQ(built.status, 0) << built;
  const auto findings = [&](const std::string& name, int status) {
    const Outcome outcome = Npusan({"run", "--check-nan", "--format=json", "./program", name});
    EXPECT_EQ(outcome.status, status) << name << outcome;
    return Json::parse(outcome.out)["findings"];
  };
  const std::string exponential =
      "vexp makes an infinity from finite operands in lane 5 of repeat 1";
  for (const auto& [name, message] :
       {std::pair<std::string, std::string>{"overflow", exponential},
        {"chain", exponential},
        {"copied", exponential},
        {"masked", "vdiv makes a NaN from finite operands in lane 12 of repeat 0"},
        {"scalar", "scalar code on this line or shortly before makes an infinity"},
        {"narrow", "vconv_f322f16 makes an infinity from finite operands in lane 9 of repeat 0"},
        {"atomic", "copy_ubuf_to_gm makes an infinity from finite operands in element 0"},
        {"matrix", "mad makes an infinity from finite operands in row 2, column 2"}}) {
    const Json found = findings(name, 1);
    ASSERT_EQ(found.size(), 1) << name << found;
    EXPECT_EQ(found[0]["kind"], "non-finite");
    EXPECT_THAT(found[0]["message"].get<std::string>(), HasSubstr(message));
    const Json& frames = found[0]["locations"][0]["frames"];
    EXPECT_EQ(frames.back()["line"], LineOf(name)) << name << frames;
  }
  for (const char* name : {"clamped", "padding", "absorbed", "overwritten", "constant", "input",
                           "unread-tail", "workspace", "epsilon"}) {
    EXPECT_EQ(findings(name, 0), Json::array()) << name;
  }
  EXPECT_EQ(findings("no kernel", 3), Json::array());

  EXPECT_EQ(Npusan({"run", "--trace=off.npt", "./program", "overflow"}).status, 0);
  EXPECT_THAT(Npusan({"dump", "off.npt"}).out, Not(HasSubstr("non_finite")));
}

}  // namespace
}  // namespace npusan::testing
