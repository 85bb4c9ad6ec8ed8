// A report says what it left out, and stays bounded however much there is to find.
#include "analyzer/finding_set.h"
#include "analyzer/text.h"
#include "tests/end_to_end/report_fixture.h"

namespace npusan::testing {
namespace {

using ::testing::AllOf;

class LeftOutTest : public ReportTest {
 protected:
  // Checks a.npt, and expects `words` in each format, also after a merge.
  void ExpectInAllFormats(Words filter, const Words& words) const {
    const Words outputs{"r.txt", "r.json", "r.sarif", "r.xml", "r.html"};
    filter.insert(filter.begin(), {"check", "a.npt"});
    for (const std::string& output : outputs) filter.insert(filter.end(), {"-o", output});
    ASSERT_EQ(Npusan(filter).status, 0);
    EXPECT_EQ(Npusan({"merge", "r.json", "--format=text"}).out, Read("r.txt"));
    for (const std::string& output : outputs) {
      for (const std::string& word : words) EXPECT_THAT(Read(output), HasSubstr(word)) << output;
    }
  }

  // Every copy races with every other, and each has a line of its own.
  void WriteFlood(uint32_t lines) const {
    TraceBuilder trace;
    const uint64_t data = trace.Zeroed(256);
    trace.Launch(kOneCore, [&](CoreBuilder& core) {
      for (uint32_t line = 1; line <= lines; ++line) core.At(line).Load(0, data, 32);
    });
    Write("a.npt", trace.Finish());
  }
};

TEST_F(LeftOutTest, EveryFormatNamesEachFilterAndWhatItHid) {
  TraceBuilder trace;
  const uint64_t data = trace.Zeroed(256);
  trace.Launch({.blocks = 2, .vectors_per_block = 1}, [&](CoreBuilder& core) { core.Fill(0); });
  trace.Launch({.blocks = 2, .vectors_per_block = 1}, [&](CoreBuilder& core) {
    core.At(1).Load(0, data, 256);
    if (core.number == 1) core.At(2).Double(256, 0);
  });
  Write("a.npt", trace.Finish());
  ASSERT_EQ(Npusan({"check", "a.npt"}).status, 1);
  ExpectInAllFormats({"--launch-count", "1"}, {"filters left out 1 launch: --launch-count 1",
                                               "kernels checked: Kernel", "bounds: allocations"});
  ExpectInAllFormats({"--block-id", "0"}, {"filters hid 1 finding: --block-id 0"});
  ExpectInAllFormats({"-t", "memcheck"}, {"filters hid 1 finding: -t memcheck"});
  EXPECT_THAT(Read("r.txt"), HasSubstr("PASSED: 0 errors, 0 warnings; filters hid 1 finding"));
  EXPECT_EQ(Shell({"xmllint", "--xpath", "count(//skipped)", "r.xml"}).out, "1\n");
}

TEST_F(LeftOutTest, AFloodIsCountedAndNoBaselinePassesIt) {
  constexpr uint32_t kMore = 7;
  TraceBuilder trace;
  const uint64_t data = trace.Zeroed(256);
  for (uint32_t line = 1; line <= FindingSet::kMostOfOneKind + kMore; ++line) {
    trace.Launch(kOneCore, [&](CoreBuilder& core) { core.At(line).Load(16, data, 32); });
  }
  Write("a.npt", trace.Finish());
  const Outcome checked = Npusan({"check", "a.npt", "-o", "r.json"});
  EXPECT_EQ(checked.status, 1);
  EXPECT_LT(checked.out.size(), 100'000);
  EXPECT_THAT(checked.out,
              AllOf(HasSubstr("]: 4800 more"), HasSubstr(Cat(kMore, " more findings"))));
  EXPECT_EQ(Npusan({"check", "a.npt", "--baseline", "r.json"}).status, 3);
  EXPECT_EQ(Npusan({"check", "a.npt", "-t", "racecheck"}).status, 0);
}

#ifndef NPUSAN_SANITIZE_FLAG  // A sanitizer reserves more addresses than any limit allows.
TEST_F(LeftOutTest, RunningOutOfMemoryIsAMessage) {
  WriteFlood(150);
  int refusals = 0;
  for (const int mib : {36, 44, 52, 64, 96}) {
    const Outcome checked = Script(Cat("ulimit -v ", mib << 10, "; npusan check a.npt -o r.html"));
    // The loader may find no room for the libraries.
    if (checked.status == 1 || checked.status == 127) continue;
    ++refusals;
    EXPECT_EQ(checked.status, 2) << checked;
    EXPECT_THAT(checked.err, HasSubstr("out of memory"));
  }
  EXPECT_GT(refusals, 0);
}
#endif

}  // namespace
}  // namespace npusan::testing
