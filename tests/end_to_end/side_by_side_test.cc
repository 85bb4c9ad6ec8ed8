// A launch does the same on any number of the host's threads.
#include "gmock/gmock.h"
#include "tests/support/tools.h"

namespace npusan::testing {
namespace {

using ::testing::HasSubstr;
using SideBySide = ToolTest;

// ThreadSanitizer takes the simulator's usual addresses, and those that it then gets vary.
std::string WithoutAddresses(std::string report) {
  for (size_t at = 0; (at = report.find("\"address\"", at)) != std::string::npos;) {
    report.erase(at, report.find('\n', at) - at);
  }
  return report;
}

TEST_F(SideBySide, GivesTheSameValuesAndReportOnAnyNumberOfThreads) {
  const Outcome built = Compile(SourcePath("tests/programs/simulator/side-by-side.asc"));
  ASSERT_EQ(built.status, 0) << built;
  struct Case {
    std::string name, printed, kind;
  };
  for (const auto& [name, printed, kind] : {Case{"own", ", right", ""},
                                            {"own", "core 4 after 60 rounds", ""},
                                            {"rotate", ", right", ""},
                                            {"sum", ", right", ""},
                                            {"sum-inexact", "status 0", ""},
                                            {"relay", ", right", ""},
                                            {"race", "status 0", "race"},
                                            {"endless-poll", "status 507014", "deadlock"},
                                            {"missed-meeting", "status 507014", "deadlock"}}) {
    SCOPED_TRACE(name);
#ifdef NPUSAN_SANITIZE_FLAG
    // ThreadSanitizer has a thread of its own that never blocks, so no hang can be proved.
    if (kind == "deadlock") continue;
#endif
    const auto run = [&, name = name](const std::string& threads) {
      return Shell({"env", "NPUSAN_SIMULATOR_THREADS=" + threads, BuildPath("bin/npusan"), "run",
                    "--format=json", "--fail-on=warning", "./program", name});
    };
    const Outcome alone = run("1");
    EXPECT_EQ(alone.status, kind.empty() ? 0 : 1) << alone;
    EXPECT_THAT(alone.out, HasSubstr(printed));
    EXPECT_THAT(alone.out, HasSubstr('"' + kind));
    EXPECT_EQ(WithoutAddresses(run("5").out), WithoutAddresses(alone.out));
  }
}

}  // namespace
}  // namespace npusan::testing
