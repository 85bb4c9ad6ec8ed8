// The baselines and suppressions that version 0.1.0 wrote still match, though it gave a finding for
// each pair of lines.
#include "tests/end_to_end/report_fixture.h"

namespace npusan::testing {
namespace {

using ReleasedReports = ReportTest;

TEST_F(ReleasedReports, StillCoverTheirFindings) {
  const std::filesystem::path frozen = SourcePath("tests/frozen/v1");
  const Outcome built = Compile(frozen / "reports/causes.asc");
  ASSERT_EQ(built.status, 0) << built;
  ASSERT_EQ(Record().status, 0);
  const auto check = [&](Words words) {
    words.insert(words.begin(),
                 {"check", "-o", "r.json", "trace.npt", frozen / "simt_missing_barrier.trace",
                  frozen / "host_ipc_race.trace"});
    return Npusan(words);
  };
  EXPECT_EQ(check({}).status, 1);
  EXPECT_EQ(JsonIn("r.json")["findings"].size(), 4);
  for (const Words& known : {Words{"--baseline", frozen / "reports/baseline.json"},
                             Words{"--suppressions", frozen / "reports/generated.supp"},
                             Words{"--suppressions", frozen / "reports/written.supp"}}) {
    const Outcome checked = check(known);
    EXPECT_EQ(checked.status, 0) << checked;
    EXPECT_THAT(checked.out + checked.err, Not(HasSubstr("unused suppression")));
  }
  EXPECT_EQ(check({"--baseline", frozen / "reports/incomplete.json"}).status, 1);
}

}  // namespace
}  // namespace npusan::testing
