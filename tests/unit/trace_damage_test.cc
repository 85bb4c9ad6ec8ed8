// A cut or damaged trace never passes as clean, and never causes a finding.
#include "analyzer/analyze.h"
#include "gmock/gmock.h"
#include "tests/support/trace_builder.h"

namespace npusan::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string CleanTrace() {
  TraceBuilder trace;
  const uint64_t data = trace.Unwritten(256);
  trace.Launch({2, 0, 1}, [&](CoreBuilder& core) {
    if (core.number == 0) core.Fill(0).Sync(Pipe::kVector, Pipe::kMte3).Store(data, 0, 256);
    core.Signal(Pipe::kMte3, 0, 1).WaitForCores(1).Load(512, data, 256);
  });
  trace.Synchronize();
  trace.ReadBack(data, 256);
  return trace.Finish();
}

TEST(TraceDamage, EveryCutIsRefusedOrIncomplete) {
  const std::string file = CleanTrace();
  for (size_t length = 0; length < file.size(); ++length) {
    auto trace = Trace::Parse(file.substr(0, length));
    if (!trace.ok()) continue;
    const Report report = Analyze(*std::move(trace), "");
    ASSERT_THAT(Found(report), IsEmpty()) << length;
    ASSERT_THAT(report.gaps, Contains(HasSubstr("cut"))) << length;
  }
}

TEST(TraceDamage, EveryChangedByteIsRefusedIncompleteOrHarmless) {
  const std::string file = CleanTrace();
  const uint64_t instructions = Analyze(Trace::Parse(file).value(), "").coverage.instructions;
  for (size_t at = 0; at < file.size(); ++at) {
    std::string changed = file;
    changed[at] ^= 0x24;
    auto trace = Trace::Parse(changed);
    if (!trace.ok()) continue;
    const Report report = Analyze(*std::move(trace), "");
    ASSERT_THAT(Found(report), IsEmpty()) << at;
    ASSERT_TRUE(!report.complete() || report.coverage.instructions == instructions) << at;
  }
}

TEST(Verdict, HidingADeadlockLeavesNoPass) {
  TraceBuilder trace;
  trace.Launch({1, 0, 1},
               [](CoreBuilder& core) { core.Wait(Pipe::kMte2, Pipe::kVector).Fill(1 << 20); });
  const Report report =
      Analyze(Trace::Parse(trace.Finish()).value(), "", {.checkers = {"memcheck"}});
  EXPECT_EQ(VerdictOf(report), Verdict::kIncomplete);
}

TEST(Verdict, ARefusedLaunchIsNoPass) {
  TraceBuilder trace;
  trace.Zeroed(256);
  trace.Add(Call::aclrtLaunchKernelWithHostArgs, {1, 0, 0}, 107000);
  EXPECT_EQ(VerdictOf(trace.Check()), Verdict::kIncomplete);
}

TEST(TraceDamage, ACoreWhoseRecordsStopIsNoDeadlockOfTheOthers) {
  TraceBuilder trace;
  const uint64_t data = trace.Unwritten(256);
  trace.Launch({2, 0, 1}, [&](CoreBuilder& core) {
    core.Fill(0);
    core.is_cut = core.number == 1;
    if (!core.is_cut) core.Signal(Pipe::kMte3, 0, 1).WaitForCores(1);
  });
  trace.Synchronize();
  trace.ReadBack(data, 256);
  const Report report = trace.Check();
  EXPECT_THAT(Found(report), IsEmpty());
  EXPECT_EQ(VerdictOf(report), Verdict::kIncomplete);
}

}  // namespace
}  // namespace npusan::testing
