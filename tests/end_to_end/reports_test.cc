// The formats, baselines, suppressions and sources of `npusan check`, and `npusan merge`.
#include <unistd.h>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "analyzer/text.h"
#include "tests/end_to_end/report_fixture.h"

namespace npusan::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;

TEST_F(ReportTest, WritesEveryFormatInOneRun) {
  Write("test.asc", "load();\ncompute();\n");
  Write("a.npt", RacyTrace(1));
  const Outcome checked =
      Npusan({"check", "a.npt", "-o", "r.json", "-o", "r.sarif", "-o", "r.xml", "-o", "r.html"});
  ASSERT_EQ(checked.status, 1) << checked;
  EXPECT_THAT(checked.out, HasSubstr("2 | compute();"));
  const Json result = JsonIn("r.sarif")["runs"][0]["results"][0];
  EXPECT_EQ(result["ruleId"], "racecheck/race");
  EXPECT_EQ(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "test.asc");
  EXPECT_EQ(result["relatedLocations"][0]["physicalLocation"]["region"]["startLine"], 2);
  EXPECT_EQ(result["partialFingerprints"]["npusan/v1"],
            JsonIn("r.json")["findings"][0]["fingerprint"]);
  EXPECT_EQ(Shell({"xmllint", "--xpath", "concat(/*/@failures, count(//failure))", "r.xml"}).out,
            "11\n");
  EXPECT_EQ(Npusan({"check", "a.npt", "--format=junit", "-o-", "--format=text", "-o", "t"}).out,
            Read("r.xml"));
  EXPECT_EQ(Npusan({"check", "a.npt", "--format=json", "--format=html"}).status, 2);
  EXPECT_EQ(Npusan({"check", "a.npt", "-o", "a.npt"}).status, 2);
  EXPECT_EQ(Read("a.npt"), RacyTrace(1));
}

TEST_F(ReportTest, TextFromATraceStaysText) {
  Write("a.npt", TraceCiting({kHostile, kHostile + ".cc", 3}, kHostile));
  Npusan({"check", "a.npt", "-o", "txt", "-o", "r.json", "-o", "r.sarif", "-o", "r.xml", "-o",
          "r.html", "--generate-suppressions", "rules"});
  for (const char* name : {"txt", "r.json", "r.sarif", "r.xml", "r.html", "rules"}) {
    EXPECT_THAT(Read(name), HasSubstr("img src")) << name;
    for (const char* code : {"\x1b", "\x9b", "\xe2\x80\xac"}) {
      EXPECT_THAT(Read(name), Not(HasSubstr(code))) << name;
    }
  }
  EXPECT_THAT(Read("r.html"), Not(HasSubstr("<img")));
  EXPECT_THAT(JsonIn("r.sarif").dump(), HasSubstr("%3C/script%3E"));
  EXPECT_EQ(Shell({"xmllint", "--noout", "r.xml"}).status, 0);
  EXPECT_THAT(Npusan({"check", kHostile}).err, Not(HasSubstr("\x1b")));
}

TEST_F(ReportTest, BaselineSurvivesMovesAndSeesNewFaults) {
  const std::string original =
      ReadFile(SourcePath("tests/programs/cases/race_buffer_released_early.asc")).value();
  const auto record = [&](const std::string& folder, const std::string& text) {
    Write(folder + "/kernel.asc", text);
    ASSERT_EQ(Compile(Path(folder + "/kernel.asc"), {"-DBUG=1"}).status, 0);
    Npusan({"record", "-o", folder + ".npt", "--label", "job 7", "./program"});
  };
  record("old", original);
  EXPECT_THAT(Npusan({"check", "old.npt", "-o", "base.json"}).out, HasSubstr("(job 7)"));
  record("moved",
         "\n\n" + absl::StrReplaceAll(
                      original, {{"  // expect: race", ""},
                                 {"  Device device;", "Device device; device.Zeroed<int>(9);"}}));
  Npusan({"record", "-o", "embedded.npt", "--embed-sources", "./program"});
  Write("moved/kernel.asc", "// Rewritten.\n");
  const Outcome moved = Npusan({"check", "moved.npt", "--baseline", "base.json"});
  EXPECT_EQ(moved.status, 0) << moved;
  EXPECT_THAT(moved.out, HasSubstr("0 new errors, 0 new warnings, 1 in the baseline"));

  const std::string changed = Npusan({"check", "moved.npt"}).out;
  EXPECT_THAT(changed, HasSubstr("file changed since"));
  EXPECT_THAT(changed, Not(HasSubstr("UB_FLOATS")));
  EXPECT_THAT(Npusan({"check", "embedded.npt"}).out, HasSubstr("Double(UB_FLOATS(4096"));
  EXPECT_THAT(Script("zstd -dc moved.npt").out, Not(HasSubstr("UB_FLOATS")));

  // The same kind of fault in the same function, on another line.
  record("other", absl::StrReplaceAll(original, {{"UB_FLOATS(4096", "UB_FLOATS(8192"}}));
  EXPECT_EQ(Npusan({"check", "other.npt", "--baseline", "base.json"}).status, 1);
  EXPECT_EQ(Npusan({"check", "other.npt", "--baseline", "base.json", "-o", "base.json"}).status, 2);
  EXPECT_THAT(Npusan({"check", "other.npt", "--baseline", "old.npt"}).err,
              HasSubstr("old.npt is not a report"));
}

TEST_F(ReportTest, BaselineCountsFindingsThatLookAlike) {
  Write("one.npt", RacyTrace(1));
  Write("moved.npt", RacyTrace(7));
  TraceBuilder two;
  AddRace(two, 1);
  AddRace(two, 5);
  Write("two.npt", two.Finish());
  Npusan({"check", "one.npt", "-o", "base.json"});
  EXPECT_EQ(Npusan({"check", "moved.npt", "--baseline", "base.json"}).status, 0);
  EXPECT_THAT(Npusan({"check", "two.npt", "--baseline", "base.json"}).out,
              HasSubstr("FAILED: 1 new error,"));
  Write("test.asc", "load();\ncompute();\n");
  EXPECT_EQ(Npusan({"check", "one.npt", "--baseline", "base.json"}).status, 0);
}

TEST_F(ReportTest, SuppressionsAreCountedAndUnusedOnesNamed) {
  Write("a.npt", RacyTrace(1));
  Npusan({"check", "a.npt", "--generate-suppressions", "generated"});
  const Outcome silenced =
      Npusan({"check", "a.npt", "--suppressions", "generated", "-o", "r.json"});
  EXPECT_EQ(silenced.status, 0) << silenced;
  EXPECT_EQ(JsonIn("r.json")["suppressed"], 1);
  EXPECT_EQ(JsonIn("r.json")["findings"].size(), 0);

  const std::string rules =
      "racecheck file=\"t*.asc\" kernel=Kernel  # Known.\n\nrace function=No\n";
  const auto check_with = [&](const std::string& text) {
    Write("rules", text);
    return Npusan({"check", "a.npt", "--suppressions", "rules"});
  };
  const std::string expected = check_with(rules).out;
  EXPECT_THAT(expected, HasSubstr("PASSED: 0 errors, 0 warnings, 1 suppressed"));
  EXPECT_THAT(expected, HasSubstr("unused suppression at rules:3: race function=No\n"));
  const std::string windows = absl::StrReplaceAll(rules, {{"\n", "\r\n"}});
  std::string wide = "\xff\xfe";
  for (const char letter : windows) wide += {letter, '\0'};
  EXPECT_EQ(check_with("\xef\xbb\xbf" + windows).out, expected);
  EXPECT_EQ(check_with(wide).out, expected);
  EXPECT_EQ(check_with("leak\nrace file=est.asc\n").status, 1);
  EXPECT_THAT(check_with("\nrace fiel=a\n").err, HasSubstr("rules:2: expected file="));
}

TEST_F(ReportTest, AHiddenDeadlockIsNoPassInAnyFormat) {
  TraceBuilder trace;
  trace.Launch(kOneCore, [](CoreBuilder& core) { core.Wait(Pipe::kMte2, Pipe::kVector); });
  Write("a.npt", trace.Finish());
  Write("rules", "deadlock");
  const Words check{"check", "a.npt", "--suppressions", "rules", "-o", "r.xml", "-o", "r.sarif"};
  EXPECT_EQ(Npusan(check).status, 3);
  EXPECT_THAT(Read("r.xml"), HasSubstr("<error type=\"incomplete\""));
  EXPECT_EQ(JsonIn("r.sarif")["runs"][0]["invocations"][0]["executionSuccessful"], false);
}

TEST_F(ReportTest, ARaceIsOneFindingWhicheverSideRanFirst) {
  for (const bool swaps : {false, true}) {
    TraceBuilder trace;
    trace.Launch(kOneCore, [&](CoreBuilder& core) {
      core.At(swaps ? 2 : 1).Fill(0).At(swaps ? 1 : 2).Fill(0);
    });
    Write(Cat("all/", swaps, ".npt"), trace.Finish());
  }
  EXPECT_THAT(Npusan({"check", "all"}).out, HasSubstr("FAILED: 1 error,"));
}

TEST_F(ReportTest, AWaitForUnitFlagsIsDrawnAsOne) {
  Npusan({"check", SourcePath("tests/frozen/v1/sync_unit_flag_never_set.trace"), "-o", "r.json",
          "-o", "r.html"});
  const Json lanes = JsonIn("r.json")["findings"][0]["lanes"];
  EXPECT_THAT(lanes["names"], ElementsAre("pipe M", "pipe FIX"));
  EXPECT_EQ(lanes["steps"][1]["text"], "waits forever for unit flags");
}

TEST_F(ReportTest, RequiredKernelMustHaveBeenChecked) {
  Write("clean.npt", CleanTrace());
  TraceBuilder unprobed;
  unprobed.Launch(kOneCore, nullptr);
  Write("unprobed.npt", unprobed.Finish());
  EXPECT_EQ(Npusan({"check", "clean.npt", "--require-kernel", "Kernel"}).status, 0);
  EXPECT_EQ(Npusan({"check", "clean.npt", "--require-kernel", "Kern"}).status, 3);
  EXPECT_THAT(Npusan({"check", "unprobed.npt", "--require-kernel", "Kernel"}).out,
              HasSubstr("no launch of the required kernel Kernel was checked"));
}

TEST_F(ReportTest, KernelsWithSixteenBitFloatsHaveTheirNames) {
  Write("kernel.asc", R"(#include "case.h"
template <typename T>
__global__ __vector__ void Cast(__gm__ T*, __gm__ half*) {}
int main() {
  Device device;
  Cast<bfloat16_t><<<1, nullptr, device.stream>>>(nullptr, nullptr);
})");
  ASSERT_EQ(Compile(Path("kernel.asc")).status, 0);
  const Outcome ran = Npusan({"run", "--require-kernel", "Cast", "-o", "r.json", "./program"});
  EXPECT_EQ(ran.status, 0) << ran;
  EXPECT_EQ(JsonIn("r.json")["traces"][0]["kernels"][0], "Cast<bfloat16_t>");
}

TEST_F(ReportTest, ManyTracesGiveOneReportHoweverTheyAreSplit) {
  for (uint32_t i = 0; i < 9; ++i)
    Write(Cat("all/", i / 5, "/", i, ".npt"), RacyTrace(1 + i % 3 * 2));
  Write("all/0/2a.npt", "not a trace");
  const Outcome checked = Npusan({"check", "all", "--format=json", "--jobs=1"});
  EXPECT_EQ(checked.status, 2);
  EXPECT_THAT(checked.err, HasSubstr("2a.npt"));
  const Json report = Json::parse(checked.out);
  EXPECT_EQ(report["traces"].size(), 10);
  EXPECT_EQ(report["complete"], false);
  ASSERT_EQ(report["findings"].size(), 3);
  EXPECT_EQ(report["findings"][0]["traces"], Json({"all/0/0.npt", "all/0/3.npt", "all/1/6.npt"}));
  EXPECT_EQ(Npusan({"check", "all", "--format=json", "--jobs=7"}).out, checked.out);

  Npusan({"check", "all/0", "-o", "0.json"});
  Npusan({"check", "all/1", "-o", "1.json"});
  const Outcome merged = Npusan({"merge", "0.json", "1.json"});
  EXPECT_EQ(merged.status, 2);
  EXPECT_EQ(merged.out, checked.out);
  Write("cut.json", Read("1.json").substr(0, 99));
  EXPECT_EQ(Npusan({"merge", "1.json"}).status, 1);
  EXPECT_EQ(Npusan({"merge", "1.json", "cut.json"}).status, 2);
  fs::create_directory(Path("empty"));
  EXPECT_EQ(Npusan({"check", "empty"}).status, 2);
}

TEST_F(ReportTest, TakesTheOptionsOfMsSanitizer) {
  TraceBuilder trace;
  const uint64_t data = trace.Zeroed(256);
  trace.Launch({.blocks = 2, .vectors_per_block = 1}, [&](CoreBuilder& core) {
    core.At(1, "library.h").Load(0, data, 256 + 32 * core.number);
  });
  Write("a.npt", trace.Finish());
  EXPECT_EQ(Npusan({"check", "a.npt", "--block-id=0"}).status, 0);
  EXPECT_EQ(Npusan({"check", "a.npt", "--block-id=1"}).status, 1);
  EXPECT_EQ(Npusan({"check", "a.npt", "--block-id=2"}).status, 3);
  EXPECT_EQ(Npusan({"check", "a.npt", "--kernel-name=Kern"}).status, 1);
  EXPECT_THAT(Npusan({"check", "a.npt", "--kernel-name=Other", "--require-kernel=Kernel"}).out,
              HasSubstr("no launch of the required kernel"));
  EXPECT_THAT(Npusan({"check", "a.npt"}).out, Not(HasSubstr("library.h")));
  EXPECT_THAT(Npusan({"check", "a.npt", "--full-backtrace=yes"}).out, HasSubstr("library.h"));

  ASSERT_EQ(Compile(SourcePath("tests/programs/cases/mem_workspace_leak.asc"), {"-DBUG=1"}).status,
            0);
  for (const std::string answer : {"yes", "no"}) {
    const Outcome ran = Npusan({"run", "--tool=memcheck", "-t", "racecheck",
                                "--leak-check=" + answer, "--check-unused-memory=no",
                                "--kernel-name=Kernel", "--log-file", "log", "./program"});
    EXPECT_EQ(ran.status, 0) << ran;
    EXPECT_EQ(Read("log").find("[leak]") != std::string::npos, answer == "yes");
  }
  EXPECT_EQ(Npusan({"run", "-t", "typo", "touch", "ran"}).status, 2);
  EXPECT_FALSE(fs::exists(Path("ran")));
}

}  // namespace
}  // namespace npusan::testing
