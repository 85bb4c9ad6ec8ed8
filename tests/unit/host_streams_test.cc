// Streams and contexts, and the signals between them.
#include "tests/unit/host_application.h"

namespace npusan::testing {
namespace {

using HostStreams = Application;
INSTANTIATE_TEST_SUITE_P(, HostStreams, ::testing::Bool(), NameOfTwin);

// Streams and contexts.

TEST_P(HostStreams, SynchronizingTheDeviceCoversOneContext) {
  Add(Call::aclrtGetCurrentContext, {kOther});
  Write(data);
  Add(Call::aclrtCreateContext, {kOther + 1, 0});
  if (!bug) Add(Call::aclrtSetCurrentContext, {kOther});
  Add(Call::aclrtSynchronizeDevice, {});
  trace.At(3).ReadBack(data, 256);
  Add(Call::aclrtSetCurrentContext, {kOther});
  Expect("race 1 3", "aclrtSynchronizeStream");
}

TEST_P(HostStreams, TheDefaultStreamHasTwoSpellings) {
  Add(Call::aclrtCtxGetCurrentDefaultStream, {kFirst});
  Write(data);
  Read(data, bug ? kSecond : kFirst);
  Expect("race 1 2", "add an aclrtRecordEvent on the first stream");
}

TEST_P(HostStreams, SomeStreamsIgnoreSynchronization) {
  Add(Call::aclrtCreateStreamWithConfig, {kFirst, 0, bug ? 0x20U : 0x2U});
  Write(data, kFirst);
  Add(Call::rtStreamSynchronize, {kFirst}, 9);
  trace.At(3).ReadBack(data, 256);
  Expect("race 1 3", "rtStreamSynchronize at test.asc:9 returns at once");
}

TEST_P(HostStreams, OnlyAPlainDestructionWaits) {
  Write(data, kFirst);
  Add(bug ? Call::aclrtDestroyStreamForce : Call::aclrtDestroyStream, {kFirst});
  Add(Call::aclrtCreateStream, {kFirst});
  Read(data, kFirst);
  Expect("race 1 2");
}

TEST_P(HostStreams, TheLastResetTakesTheBlocks) {
  Add(Call::aclrtSetDevice, {1});
  Add(Call::aclrtSetDevice, {1});
  Add(Call::aclrtMalloc, {kFar, 256}, 4);
  Add(Call::aclrtResetDevice, {1});
  Write(kFar);
  trace.Synchronize();
  if (!bug) Add(Call::aclrtFree, {kFar});
  Add(Call::aclrtResetDevice, {1}, 5);
  Expect("leak 4 (w)");
}

TEST_P(HostStreams, AFreeMayWaitForTheDevice) {
  Add(Call::aclrtMalloc, {kFar, 256});
  Write(kFar, kFirst);
  Add(bug ? Call::rtFree : Call::aclrtFreeWithDevSync, {kFar}, 5);
  Expect("use-after-free 1 5");
}

// Events, notifies and values.

TEST_P(HostStreams, TheFixNamesTheRecordThatLacksAWait) {
  Write(data, kFirst);
  Add(Call::aclrtRecordEvent, {kEvent, kFirst}, 7);
  if (!bug) Add(Call::aclrtStreamWaitEvent, {kSecond, kEvent});
  Read(data, kSecond);
  Expect("race 1 2", "add an aclrtStreamWaitEvent for the event recorded at test.asc:7");
}

TEST_P(HostStreams, TheFixNamesARecordThatCameTooSoon) {
  Add(Call::aclrtRecordEvent, {kEvent, kFirst}, 7);
  Write(data, kFirst);
  if (!bug) Add(Call::aclrtRecordEvent, {kEvent, kFirst});
  Add(Call::aclrtStreamWaitEvent, {kSecond, kEvent});
  Read(data, kSecond);
  Expect("race 1 2", "recorded at test.asc:7, which covers only earlier tasks");
}

TEST_P(HostStreams, TheFixNamesAWaitThatCameTooSoon) {
  Add(bug ? Call::aclrtCreateEventExWithFlag : Call::aclrtCreateEventWithFlag, {kEvent, 1});
  Add(Call::aclrtStreamWaitEvent, {kSecond, kEvent}, 8);
  Read(data, kSecond);
  Write(data, kFirst);
  Add(Call::aclrtRecordEvent, {kEvent, kFirst});
  Expect("race 1 2", "test.asc:8 comes before any record");
}

TEST_P(HostStreams, TheTwoEventQueriesGiveOppositeAnswers) {
  Write(data, kFirst);
  Add(Call::aclrtRecordEvent, {kEvent, kFirst});
  Add(bug ? Call::aclrtQueryEventStatus : Call::aclrtQueryEvent, {kEvent, 0});
  trace.At(3).ReadBack(data, 256);
  Expect("race 1 3");
}

TEST_P(HostStreams, ANotifyReleasesOneWait) {
  Write(data, kFirst);
  Add(Call::aclrtRecordNotify, {kEvent, kFirst});
  Add(Call::aclrtWaitAndResetNotify, {kEvent, kSecond});
  Add(Call::aclrtWaitAndResetNotify, {kEvent, kOther}, 8);
  Read(data, kOther);
  if (!bug) Add(Call::aclrtRecordNotify, {kEvent, kFirst});
  trace.Add(Call::aclrtSynchronizeStreamWithTimeout, {kOther, 1}, bug ? kTimedOut : 0);
  Expect("deadlock 8", "a notify that is never recorded");
}

TEST_P(HostStreams, StreamsThatWaitForEachOtherAreADeadlockThoughKilled) {
  Add(Call::aclrtWaitAndResetNotify, {kEvent, kFirst}, 3);
  Add(Call::aclrtRecordNotify, {kOther, kFirst}, 4);
  Add(Call::aclrtWaitAndResetNotify, {bug ? kOther : kModel, kSecond}, 5);
  Add(Call::aclrtRecordNotify, {kEvent, kSecond}, 6);
  report = Analyze(Trace::Parse(trace.Abandon(128 + 9, 9)).value(), "test.npt");
  EXPECT_EQ(Found(report),
            bug ? std::vector<std::string>{"deadlock 3 4 5 6"} : std::vector<std::string>{});
  EXPECT_FALSE(report.complete());
}

TEST_P(HostStreams, DestroyingAStuckStreamLeavesItsDeadlock) {
  Add(Call::aclrtWaitAndResetNotify, {kEvent, kFirst}, 3);
  if (bug) trace.Add(Call::aclrtSynchronizeStreamWithTimeout, {kFirst, 1}, kTimedOut);
  Add(Call::aclrtDestroyStreamForce, {kFirst});
  Expect("deadlock 3");
}

TEST_P(HostStreams, AWaitThatSomethingUnseenEndedIsAGap) {
  Add(Call::aclrtWaitAndResetNotify, {kEvent, kSecond}, 8);
  Write(data, kSecond);
  if (!bug) Add(Call::aclrtRecordNotify, {kEvent, kFirst});
  ExpectGap("ended the wait at test.asc:8");
}

TEST_P(HostStreams, AValueWaitTakesTheFirstWriteThatSatisfiesIt) {
  const uint64_t flag = trace.Zeroed(8);
  Add(Call::aclrtValueWrite, {flag, 1, 0, kFirst});
  Write(data, kFirst);
  Add(Call::aclrtValueWrite, {flag, 2, 0, kFirst});
  Add(Call::aclrtValueWait, {flag, bug ? 1U : 2U, 0, kSecond});
  Read(data, kSecond);
  Expect("race 1 2");
}

TEST_P(HostStreams, AKernelMayEndAValueWait) {
  const uint64_t flag = trace.Zeroed(256);
  Add(Call::aclrtValueWait, {flag, 1, 1, kSecond});
  Read(data, kSecond);
  if (!bug) Write(data, kFirst);
  Write(flag, kFirst, 3);
  if (bug) Write(data, kFirst);
  Expect("race 1 2");
}

TEST_P(HostStreams, OnlyABlockingCallbackHoldsBackItsStream) {
  const uint64_t launch = trace.Add(Call::aclrtLaunchCallback, {1, 0, bug ? 0U : 1U, kFirst});
  Write(data, kFirst);
  trace.In(1, 2);
  Add(Call::HostFunctionNote, {launch, 0});
  Add(Call::aclrtMemset, {data, 256, 0, 256}, 3);
  Add(Call::HostFunctionNote, {launch, 1});
  Expect("race 1 3");
}

// The first traces have counting notifies without their values.
TEST_P(HostStreams, AWaitThatIsNotModelledIsAGapAndNoRace) {
  Write(data, kFirst);
  Add(bug ? Call::aclrtCntNotifyRecord : Call::aclrtRecordNotify, {kEvent, kFirst});
  Add(bug ? Call::aclrtCntNotifyWaitWithTimeout : Call::aclrtWaitAndResetNotify, {kEvent, kSecond});
  Read(data, kSecond);
  ExpectGap("what aclrtCntNotifyWaitWithTimeout waits for");
}

TEST_P(HostStreams, AWaitThatIsNotUnderstoodHidesNoLaterRace) {
  Add(Call::aclrtIpcOpenEventHandle, {kKey, kOther});
  Add(Call::aclrtStreamWaitEvent, {kSecond, kOther});
  Add(Call::aclrtWaitAndResetNotify, {kEvent, kSecond});
  Add(Call::rtStarsTaskLaunch, {0, 0, kSecond});
  trace.Synchronize(kSecond);
  Write(data, kFirst);
  if (!bug) trace.Synchronize(kFirst);
  Read(data, kSecond);
  Check();
  EXPECT_EQ(Found(report), bug ? std::vector<std::string>{"race 1 2"} : std::vector<std::string>());
  EXPECT_EQ(report.gaps.size(), 3);
}

TEST_P(HostStreams, AGraphWithBranchesIsNotChecked) {
  Add(Call::aclmdlRICaptureBegin, {kFirst});
  if (bug) Add(Call::aclmdlRIAddCondTask, {0, kFirst});
  Write(data, kFirst);
  Add(Call::aclmdlRICaptureEnd, {kFirst, kModel});
  Add(Call::aclmdlRIExecuteAsync, {kModel, kFirst});
  Read(data, kFirst);
  ExpectGap("aclmdlRIAddCondTask changes which of its tasks run");
}

TEST_P(HostStreams, AListOfTasksMayRecordANotify) {
  Write(data, kFirst);
  if (!bug) Add(Call::rtGeneralCtrl, {0, 2, 3}, 0, {0, kFirst});
  Add(Call::aclrtWaitAndResetNotify, {kEvent, kSecond}, 8);
  Read(data, kSecond);
  ExpectGap("ended the wait at test.asc:8");
}

TEST_P(HostStreams, ResettingANotifyDropsItsRecords) {
  Add(Call::aclrtRecordNotify, {kEvent, kFirst});
  trace.Synchronize(kFirst);
  if (!bug) Add(Call::aclrtNotifyBatchReset, {0, 1}, 0, {kEvent});
  Write(data, kFirst);
  Add(Call::aclrtRecordNotify, {kEvent, kFirst});
  Add(Call::aclrtWaitAndResetNotify, {kEvent, kSecond});
  Read(data, kSecond);
  Expect("race 1 2");
}

// Replay gets to both records first, and the device did not.
TEST_P(HostStreams, TwoRecordsAheadOfOneResetMayHang) {
  constexpr uint64_t kExternal = 0x20;
  Add(Call::aclrtCreateEventWithFlag, {kEvent, kExternal});
  Add(Call::aclrtRecordEvent, {kEvent, kFirst}, 3);
  if (bug) Add(Call::aclrtRecordEvent, {kEvent, kFirst}, 3);
  Add(Call::aclrtStreamWaitEvent, {kSecond, kEvent}, 4);
  Add(Call::aclrtResetEvent, {kEvent, kSecond}, 5);
  if (!bug) Add(Call::aclrtRecordEvent, {kEvent, kSecond}, 3);
  Add(Call::aclrtStreamWaitEvent, {kSecond, kEvent}, 4);
  Write(data, kSecond);
  Expect("deadlock 3 4 5", "wipe that record out");
}

TEST_P(HostStreams, ACollectiveMayOrderTwoDevices) {
  Add(Call::aclrtSetDevice, {0});
  Write(data, kFirst);
  if (!bug) Add(Call::rtFftsPlusTaskLaunch, {0, kFirst});
  Add(Call::aclrtSetDevice, {1});
  Add(Call::aclrtDeviceEnablePeerAccess, {0});
  Read(data, kSecond);
  trace.Synchronize(kFirst);
  Check();
  EXPECT_THAT(Found(report), ElementsAre(bug ? "race 1 2" : "race 1 2 (w)"));
}

}  // namespace
}  // namespace npusan::testing
