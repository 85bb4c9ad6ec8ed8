// The order of host calls and streams, each fault beside its correct twin.
#include "gmock/gmock.h"
#include "tests/support/trace_builder.h"

namespace npusan::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr LaunchShape kOneCore{1, 0, 1};
constexpr uint64_t kFirst = 0x100, kSecond = 0x200, kEvent = 0x300;

class HostOrder : public ::testing::Test {
 protected:
  void Produce(uint64_t stream) {
    trace.Launch(
        kOneCore,
        [&](CoreBuilder& core) {
          core.Fill(0).Sync(Pipe::kVector, Pipe::kMte3).At(1).Store(data, 0, 256);
        },
        stream);
  }
  void Consume(uint64_t stream) {
    trace.Launch(kOneCore, [&](CoreBuilder& core) { core.At(2).Load(0, data, 256); }, stream);
  }

  TraceBuilder trace;
  uint64_t data = trace.Unwritten(256);
};

TEST_F(HostOrder, OneStreamRunsInOrder) {
  Produce(kFirst);
  Consume(kFirst);
  EXPECT_THAT(Found(trace.Check()), IsEmpty());
}

TEST_F(HostOrder, TheDefaultStreamIsNotOrderedWithOthers) {
  Produce(0);
  Consume(kSecond);
  EXPECT_THAT(Found(trace.Check()), ElementsAre("race 1 2"));
}

TEST_F(HostOrder, RacedBytesAreNotAlsoUninitialized) {
  Consume(kSecond);
  Produce(kFirst);
  EXPECT_THAT(Found(trace.Check()), ElementsAre("race 1 2"));
}

TEST_F(HostOrder, AnEventCoversOnlyWhatCameBeforeItsRecord) {
  trace.Add(Call::aclrtRecordEvent, {kEvent, kFirst});
  Produce(kFirst);
  trace.Add(Call::aclrtStreamWaitEvent, {kSecond, kEvent});
  Consume(kSecond);
  EXPECT_THAT(Found(trace.Check()), ElementsAre("race 1 2"));
}

TEST_F(HostOrder, ALatchOrdersAWaitThatCameFirst) {
  trace.Add(Call::aclrtCreateEventWithFlag, {kEvent, 1});
  trace.Add(Call::aclrtStreamWaitEvent, {kSecond, kEvent});
  Consume(kSecond);
  Produce(kFirst);
  trace.Add(Call::aclrtRecordEvent, {kEvent, kFirst});
  EXPECT_THAT(Found(trace.Check()), IsEmpty());
}

TEST_F(HostOrder, AnExEventWithoutARecordOrdersNothing) {
  trace.Add(Call::aclrtCreateEventExWithFlag, {kEvent, 1});
  trace.Add(Call::aclrtStreamWaitEvent, {kSecond, kEvent});
  Consume(kSecond);
  Produce(kFirst);
  trace.Add(Call::aclrtRecordEvent, {kEvent, kFirst});
  EXPECT_THAT(Found(trace.Check()), ElementsAre("race 1 2"));
}

TEST_F(HostOrder, ALatchThatIsNeverRecordedIsADeadlock) {
  trace.Add(Call::aclrtCreateEventWithFlag, {kEvent, 1});
  trace.At(7).Add(Call::aclrtStreamWaitEvent, {kSecond, kEvent});
  Consume(kSecond);
  trace.Add(Call::aclrtSynchronizeStreamWithTimeout, {kSecond, 1}, 507046);
  EXPECT_THAT(Found(trace.Check()), ElementsAre("deadlock 7"));
}

TEST_F(HostOrder, AQueryOrdersOnlyWhenItSaysComplete) {
  Produce(kFirst);
  trace.Add(Call::aclrtStreamQuery, {kFirst, 1});
  trace.At(3).ReadBack(data, 256);
  trace.Add(Call::aclrtStreamQuery, {kFirst, 0});
  trace.At(4).ReadBack(data, 256);
  EXPECT_THAT(Found(trace.Check()), ElementsAre("race 1 3"));
}

TEST_F(HostOrder, AWaitThatTimedOutOrdersNothing) {
  Produce(kFirst);
  trace.At(3).Add(Call::aclrtSynchronizeStreamWithTimeout, {kFirst, 1}, 507046);
  trace.At(4).ReadBack(data, 256);
  EXPECT_THAT(Found(trace.Check()), ElementsAre("api-error 3 (w)", "race 1 4"));
}

TEST_F(HostOrder, AWaitThatReturnsAnyStatusOfATaskHasWaited) {
  for (const int32_t status : {107020, 207003, 507011, 507014, 507015, 507016, 507017, 507018,
                               507034, 507035, 507036, 507042, 507043, 507044, 507045, 507048}) {
    Produce(kFirst);
    trace.At(3).Add(Call::aclrtSynchronizeStream, {kFirst}, status);
    trace.At(4).ReadBack(data, 256);
  }
  EXPECT_THAT(Found(trace.Check()), ::testing::Each("api-error 3 (w)"));
}

TEST_F(HostOrder, AHighExitStatusIsNoSignal) {
  const Report report = Analyze(Trace::Parse(trace.Abandon(255)).value(), "test.npt");
  EXPECT_THAT(Found(report), ElementsAre(::testing::StartsWith("leak")));
}

TEST_F(HostOrder, AUseAfterFreeIsNotAlsoARace) {
  Produce(kFirst);
  trace.At(5).Free(data);
  trace.At(0);
  Consume(kSecond);
  EXPECT_THAT(Found(trace.Check()), ElementsAre("use-after-free 1 2 5"));
}

TEST_F(HostOrder, AKernelWithoutProbesDefinesWhatItsArgumentsReach) {
  trace.Launch(kOneCore, nullptr);
  Consume(0);
  const Report report = trace.Check();
  EXPECT_THAT(Found(report), IsEmpty());
  EXPECT_EQ(report.coverage.launches_without_probes, 1);
  EXPECT_EQ(VerdictOf(report), Verdict::kPassed);
}

TEST_F(HostOrder, KernelsThatAllLackProbesAreNoPass) {
  trace.Launch(kOneCore, nullptr);
  EXPECT_EQ(VerdictOf(trace.Check()), Verdict::kIncomplete);
}

TEST_F(HostOrder, ACopyPastTheEndIsOutOfBounds) {
  trace.At(3).ReadBack(data + 128, 256);
  trace.At(4).ReadBack(data + 256, 4);
  EXPECT_THAT(Found(trace.Check()), ElementsAre("out-of-bounds 3", "out-of-bounds 4"));
}

TEST_F(HostOrder, AFreedRegionIsOffLimitsUntilItIsReportedAgain) {
  trace.Add(Call::__sanitizer_report_malloc, {data, 256});
  trace.At(5).Add(Call::__sanitizer_report_free, {data});
  trace.At(0).Launch(kOneCore, [&](CoreBuilder& core) { core.At(1).Load(0, data, 128); });
  trace.Add(Call::__sanitizer_report_malloc, {data, 256});
  Consume(0);
  EXPECT_THAT(Found(trace.Check()), ElementsAre("use-after-free 1 5"));
}

}  // namespace
}  // namespace npusan::testing
