// Whole applications on built events: signals, graphs, aliases, processes, devices and pools. Each
// test runs as a faulty program and as its correct twin.
#include "gmock/gmock.h"
#include "tests/support/trace_builder.h"

namespace npusan::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Facts = std::vector<LaunchFacts::Fact>;

constexpr LaunchShape kOneCore{1, 0, 1};
constexpr uint64_t kFirst = 0x100, kSecond = 0x200, kEvent = 0x300, kOther = 0x400, kModel = 0x500;
constexpr uint64_t kKey = 77, kDomain = 9, kHost = 0x550000000000, kFar = 0x130000000000;
constexpr int32_t kTimedOut = 507046;

class Application : public ::testing::TestWithParam<bool> {
 protected:
  void Write(uint64_t address, uint64_t stream = 0, uint32_t line = 1, uint64_t bytes = 256) {
    Run(address, stream, [&](CoreBuilder& core) {
      core.Fill(0).Fill(256).Sync(Pipe::kVector, Pipe::kMte3).At(line).Store(address, 0, bytes);
    });
  }
  void Read(uint64_t address, uint64_t stream = 0, uint32_t line = 2, uint64_t bytes = 256) {
    Run(address, stream, [&](CoreBuilder& core) { core.At(line).Load(0, address, bytes); });
  }
  void Run(uint64_t argument, uint64_t stream, const std::function<void(CoreBuilder&)>& body) {
    trace.At(0).Launch(kOneCore, body, stream, {0, {{argument, 1}}, facts}, executions);
  }
  void Add(Call call, std::initializer_list<uint64_t> arguments, uint32_t line = 0,
           std::initializer_list<uint64_t> list = {}) {
    trace.At(line).Add(call, arguments, 0, {list.begin(), list.size()});
    trace.At(0);
  }
  void Map(uint64_t address, uint64_t physical) {
    Add(Call::aclrtMapMem, {address, 256, 0, physical});
  }
  void Reserve(uint64_t physicals) {
    Add(Call::aclrtReserveMemAddress, {kFar, 1 << 20});
    for (uint64_t handle = 1; handle <= physicals; ++handle) {
      Add(Call::aclrtMallocPhysical, {handle, 256}, 0, {1, 0});
      physicals_ = handle;
    }
  }
  void StartAllocator() { Add(Call::mstxDomainCreateA, {kDomain, trace.Text("ptaCaching")}); }
  void Register(uint64_t address, uint64_t bytes = 256, uint64_t domain = kDomain) {
    Add(Call::mstxMemRegionsRegister, {domain}, 0, {address, bytes, 0});
  }
  void Unregister(uint64_t address, uint32_t line = 0, uint64_t domain = kDomain) {
    Add(Call::mstxMemRegionsUnregister, {domain}, line, {address});
  }

  void Check() {
    trace.In(1);
    for (uint64_t handle = 1; handle <= physicals_; ++handle)
      Add(Call::aclrtFreePhysical, {handle});
    report = trace.Check(options);
  }
  // The faulty program has just this finding, and its twin none.
  void Expect(const std::string& finding, const std::string& words = "") {
    Check();
    EXPECT_THAT(report.gaps, IsEmpty());
    if (!bug) {
      EXPECT_THAT(Found(report), IsEmpty());
      return;
    }
    ASSERT_THAT(Found(report), ElementsAre(finding));
    EXPECT_THAT(report.findings[0].message + "; " + report.findings[0].fix, HasSubstr(words));
  }
  // The same for a gap, with no finding in either.
  void ExpectGap(const std::string& words) {
    Check();
    EXPECT_THAT(Found(report), IsEmpty());
    EXPECT_EQ(VerdictOf(report), bug ? Verdict::kIncomplete : Verdict::kPassed);
    if (bug) {
      EXPECT_THAT(report.gaps, Contains(HasSubstr(words)));
    }
  }

  const bool bug = GetParam();
  TraceBuilder trace;
  const uint64_t data = trace.Unwritten(1024);
  Facts facts;
  uint32_t executions = 1;
  CheckOptions options;
  Report report;

 private:
  uint64_t physicals_ = 0;
};

INSTANTIATE_TEST_SUITE_P(Host, Application, ::testing::Bool(),
                         [](const auto& info) { return info.param ? "Faulty" : "Correct"; });

// Streams and contexts.

TEST_P(Application, SynchronizingTheDeviceCoversOneContext) {
  Add(Call::aclrtGetCurrentContext, {kOther});
  Write(data);
  Add(Call::aclrtCreateContext, {kOther + 1, 0});
  if (!bug) Add(Call::aclrtSetCurrentContext, {kOther});
  Add(Call::aclrtSynchronizeDevice, {});
  trace.At(3).ReadBack(data, 256);
  Add(Call::aclrtSetCurrentContext, {kOther});
  Expect("race 1 3", "aclrtSynchronizeStream");
}

TEST_P(Application, TheDefaultStreamHasTwoSpellings) {
  Add(Call::aclrtCtxGetCurrentDefaultStream, {kFirst});
  Write(data);
  Read(data, bug ? kSecond : kFirst);
  Expect("race 1 2", "add an aclrtRecordEvent on the first stream");
}

TEST_P(Application, SomeStreamsIgnoreSynchronization) {
  Add(Call::aclrtCreateStreamWithConfig, {kFirst, 0, bug ? 0x20U : 0x2U});
  Write(data, kFirst);
  Add(Call::rtStreamSynchronize, {kFirst}, 9);
  trace.At(3).ReadBack(data, 256);
  Expect("race 1 3", "rtStreamSynchronize at test.asc:9 returns at once");
}

TEST_P(Application, OnlyAPlainDestructionWaits) {
  Write(data, kFirst);
  Add(bug ? Call::aclrtDestroyStreamForce : Call::aclrtDestroyStream, {kFirst});
  Add(Call::aclrtCreateStream, {kFirst});
  Read(data, kFirst);
  Expect("race 1 2");
}

TEST_P(Application, TheLastResetTakesTheBlocks) {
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

TEST_P(Application, AFreeMayWaitForTheDevice) {
  Add(Call::aclrtMalloc, {kFar, 256});
  Write(kFar, kFirst);
  Add(bug ? Call::rtFree : Call::aclrtFreeWithDevSync, {kFar}, 5);
  Expect("use-after-free 1 5");
}

// Events, notifies and values.

TEST_P(Application, TheFixNamesTheRecordThatLacksAWait) {
  Write(data, kFirst);
  Add(Call::aclrtRecordEvent, {kEvent, kFirst}, 7);
  if (!bug) Add(Call::aclrtStreamWaitEvent, {kSecond, kEvent});
  Read(data, kSecond);
  Expect("race 1 2", "add an aclrtStreamWaitEvent for the event recorded at test.asc:7");
}

TEST_P(Application, TheFixNamesARecordThatCameTooSoon) {
  Add(Call::aclrtRecordEvent, {kEvent, kFirst}, 7);
  Write(data, kFirst);
  if (!bug) Add(Call::aclrtRecordEvent, {kEvent, kFirst});
  Add(Call::aclrtStreamWaitEvent, {kSecond, kEvent});
  Read(data, kSecond);
  Expect("race 1 2", "recorded at test.asc:7, which covers only earlier tasks");
}

TEST_P(Application, TheFixNamesAWaitThatCameTooSoon) {
  Add(bug ? Call::aclrtCreateEventExWithFlag : Call::aclrtCreateEventWithFlag, {kEvent, 1});
  Add(Call::aclrtStreamWaitEvent, {kSecond, kEvent}, 8);
  Read(data, kSecond);
  Write(data, kFirst);
  Add(Call::aclrtRecordEvent, {kEvent, kFirst});
  Expect("race 1 2", "test.asc:8 comes before any record");
}

TEST_P(Application, TheTwoEventQueriesGiveOppositeAnswers) {
  Write(data, kFirst);
  Add(Call::aclrtRecordEvent, {kEvent, kFirst});
  Add(bug ? Call::aclrtQueryEventStatus : Call::aclrtQueryEvent, {kEvent, 0});
  trace.At(3).ReadBack(data, 256);
  Expect("race 1 3");
}

TEST_P(Application, ANotifyReleasesOneWait) {
  Write(data, kFirst);
  Add(Call::aclrtRecordNotify, {kEvent, kFirst});
  Add(Call::aclrtWaitAndResetNotify, {kEvent, kSecond});
  Add(Call::aclrtWaitAndResetNotify, {kEvent, kOther}, 8);
  Read(data, kOther);
  if (!bug) Add(Call::aclrtRecordNotify, {kEvent, kFirst});
  trace.Add(Call::aclrtSynchronizeStreamWithTimeout, {kOther, 1}, bug ? kTimedOut : 0);
  Expect("deadlock 8", "a notify that is never recorded");
}

TEST_P(Application, StreamsThatWaitForEachOtherAreADeadlockThoughKilled) {
  Add(Call::aclrtWaitAndResetNotify, {kEvent, kFirst}, 3);
  Add(Call::aclrtRecordNotify, {kOther, kFirst}, 4);
  Add(Call::aclrtWaitAndResetNotify, {bug ? kOther : kModel, kSecond}, 5);
  Add(Call::aclrtRecordNotify, {kEvent, kSecond}, 6);
  report = Analyze(Trace::Parse(trace.Abandon(128 + 9)).value(), "test.npt");
  EXPECT_EQ(Found(report),
            bug ? std::vector<std::string>{"deadlock 3 4 5 6"} : std::vector<std::string>{});
  EXPECT_FALSE(report.complete());
}

TEST_P(Application, DestroyingAStuckStreamLeavesItsDeadlock) {
  Add(Call::aclrtWaitAndResetNotify, {kEvent, kFirst}, 3);
  if (bug) trace.Add(Call::aclrtSynchronizeStreamWithTimeout, {kFirst, 1}, kTimedOut);
  Add(Call::aclrtDestroyStreamForce, {kFirst});
  Expect("deadlock 3");
}

TEST_P(Application, AWaitThatSomethingUnseenEndedIsAGap) {
  Add(Call::aclrtWaitAndResetNotify, {kEvent, kSecond}, 8);
  Write(data, kSecond);
  if (!bug) Add(Call::aclrtRecordNotify, {kEvent, kFirst});
  ExpectGap("ended the wait at test.asc:8");
}

TEST_P(Application, AValueWaitTakesTheFirstWriteThatSatisfiesIt) {
  const uint64_t flag = trace.Zeroed(8);
  Add(Call::aclrtValueWrite, {flag, 1, 0, kFirst});
  Write(data, kFirst);
  Add(Call::aclrtValueWrite, {flag, 2, 0, kFirst});
  Add(Call::aclrtValueWait, {flag, bug ? 1U : 2U, 0, kSecond});
  Read(data, kSecond);
  Expect("race 1 2");
}

TEST_P(Application, AKernelMayEndAValueWait) {
  const uint64_t flag = trace.Zeroed(256);
  Add(Call::aclrtValueWait, {flag, 1, 1, kSecond});
  Read(data, kSecond);
  if (!bug) Write(data, kFirst);
  Write(flag, kFirst, 3);
  if (bug) Write(data, kFirst);
  Expect("race 1 2");
}

TEST_P(Application, OnlyABlockingCallbackHoldsBackItsStream) {
  const uint64_t launch = trace.Add(Call::aclrtLaunchCallback, {1, 0, bug ? 0U : 1U, kFirst});
  Write(data, kFirst);
  trace.In(1, 2);
  Add(Call::HostFunctionNote, {launch, 0});
  Add(Call::aclrtMemset, {data, 256, 0, 256}, 3);
  Add(Call::HostFunctionNote, {launch, 1});
  Expect("race 1 3");
}

TEST_P(Application, ACallThatIsNotModelledIsAGapAndNoRace) {
  Write(data, kFirst);
  Add(bug ? Call::aclrtCntNotifyRecord : Call::aclrtRecordNotify, {kEvent, kFirst});
  Add(bug ? Call::aclrtCntNotifyWaitWithTimeout : Call::aclrtWaitAndResetNotify, {kEvent, kSecond});
  Read(data, kSecond);
  ExpectGap("aclrtCntNotifyRecord orders work");
}

// Copies and host memory.

TEST_P(Application, ACopyOfRowsSkipsItsGaps) {
  Add(Call::aclrtMemcpy2d, {data, 512, kHost, 256, 256, 2, 1});
  Read(data + (bug ? 256 : 512));
  Expect("uninitialized-read 2");
}

TEST_P(Application, TheItemsOfABatchAreUnordered) {
  Add(Call::aclrtMemcpyBatch, {}, 3, {data, kHost, 256, data + (bug ? 128 : 256), kHost, 256});
  Expect("race 3", "one batch");
}

TEST_P(Application, OnlyACopyWithPageableMemoryWaits) {
  Add(Call::aclrtHostRegisterV2, {kHost, 256, 2});
  if (!bug) Add(Call::aclrtHostUnregister, {kHost});
  Add(Call::aclrtMemcpyAsync, {data, 256, kHost, 256, 1, kFirst}, 3);
  Read(data, kSecond);
  Expect("race 2 3");
}

TEST_P(Application, RegisteredMemoryHasTwoAddresses) {
  Add(Call::aclrtHostRegister, {kHost, 512, 0, kFar});
  Read(kFar + 256, kFirst);
  if (!bug) trace.Synchronize(kFirst);
  Add(Call::aclrtMemset, {kHost + 256, 4, 0, 4}, 3);
  Expect("race 2 3");
}

TEST_P(Application, UnregisteringDoesNotWait) {
  Add(Call::aclrtHostRegister, {kHost, 256, 0, kFar});
  Read(kFar);
  if (!bug) trace.Synchronize();
  Add(Call::aclrtHostUnregister, {kHost}, 5);
  Expect("use-after-free 2 5");
}

TEST_P(Application, AStreamOrderedBlockStartsInItsStream) {
  Add(Call::aclrtMemPoolMallocAsync, {kFar, 256, 1, kFirst}, 4);
  Write(kFar, bug ? kSecond : kFirst);
  trace.Synchronize(kSecond);
  Add(Call::aclrtMemPoolFreeAsync, {kFar, kFirst});
  Expect("race 1 4");
}

TEST_P(Application, AStreamOrderedBlockEndsInItsStream) {
  Add(Call::aclrtMemPoolMallocAsync, {kFar, 256, 1, kFirst});
  Write(kFar, kFirst);
  Add(Call::aclrtMemPoolFreeAsync, {kFar, bug ? kSecond : kFirst}, 5);
  Expect("use-after-free 1 5", "make the stream of the free at test.asc:5 wait");
}

// Virtual memory.

TEST_P(Application, AliasesShareContents) {
  Reserve(2);
  Map(kFar, 1);
  Map(kFar + 4096, bug ? 2 : 1);
  Write(kFar);
  Read(kFar + 4096);
  Expect("uninitialized-read 2");
  if (bug) {
    EXPECT_EQ(report.findings[0].extent->address, kFar + 4096);
  }
}

TEST_P(Application, AliasesShareRaces) {
  Reserve(2);
  Map(kFar, 1);
  Map(kFar + 4096, bug ? 1 : 2);
  Write(kFar, kFirst);
  Write(kFar + 4096, kSecond, 2);
  Expect("race 1 2");
}

TEST_P(Application, AnAccessMayCrossMappingsButNoHole) {
  Reserve(2);
  Map(kFar, 1);
  Map(kFar + (bug ? 512 : 256), 2);
  Write(kFar, 0, 1, 512);
  Read(kFar);
  Expect("out-of-bounds 1", "256 bytes past the end");
  EXPECT_EQ(report.coverage.unchecked_accesses, 0);
}

TEST_P(Application, ContentsMoveWithPhysicalMemory) {
  Reserve(2);
  Map(kFar, 1);
  Write(kFar);
  trace.Synchronize();
  Add(Call::aclrtUnmapMem, {kFar});
  Map(kFar, 2);
  Map(kFar + 4096, 1);
  Read(kFar + (bug ? 0 : 4096));
  Expect("uninitialized-read 2");
}

TEST_P(Application, UnmappingDoesNotWait) {
  Reserve(1);
  Map(kFar, 1);
  Map(kFar + 4096, 1);
  Write(kFar);
  Add(Call::aclrtUnmapMem, {kFar + (bug ? 0 : 4096)}, 5);
  Expect("use-after-free 1 5");
}

TEST_P(Application, AMappingMayBeReadOnly) {
  Reserve(1);
  Map(kFar, 1);
  Add(Call::aclrtMemSetAccess, {kFar, 256}, 6, {bug ? 1U : 3U, 1, 0});
  Write(kFar);
  Expect("permission 1 6", "may not write");
}

// Processes and devices.

TEST_P(Application, ProcessesRaceOnImportedMemory) {
  Add(Call::RankNote, {0});
  Add(Call::aclrtIpcMemGetExportKey, {data + 256, 256, kKey});
  Add(Call::aclrtNotifyGetExportKey, {kEvent, kKey + 1});
  trace.In(2);
  Add(Call::RankNote, {3});
  Add(Call::TestNote, {trace.Text("test_ipc.py::test_read")});
  Add(Call::aclrtIpcMemImportByKey, {kFar, kKey});
  Add(Call::aclrtNotifyImportByKey, {kOther, kKey + 1});
  if (!bug) Add(Call::aclrtWaitAndResetNotify, {kOther, 0});
  facts = {{LaunchFacts::kTilingKey, 0, 42}};
  Read(kFar);
  trace.In(1);
  Write(data + 256);
  if (!bug) Add(Call::aclrtRecordNotify, {kEvent, 0});
  trace.In(2).Synchronize();
  Add(Call::aclrtIpcMemClose, {kKey});
  Expect("race 1 2", "of rank 3");
  if (!bug) return;
  const Scope& scope = report.findings[0].scope;
  EXPECT_THAT(scope.ranks, ElementsAre(0, 3));
  EXPECT_THAT(scope.tests, ElementsAre("test_ipc.py::test_read"));
  EXPECT_THAT(scope.tiling_keys, ElementsAre(42));
  EXPECT_THAT(scope.arguments, ElementsAre(2));
  EXPECT_THAT(report.findings[0].fix, HasSubstr("aclrtNotifyGetExportKey"));
}

TEST_P(Application, AnImportIsNotTheImportersOwnBlockAtTheSameAddress) {
  Add(Call::aclrtIpcMemGetExportKey, {data, 256, kKey});
  Add(Call::aclrtMemset, {data, 256, 0, 256});
  trace.In(2);
  Add(Call::aclrtMalloc, {data, 256});
  Add(Call::aclrtIpcMemImportByKey, {kFar, kKey});
  Run(kFar, 0, [&](CoreBuilder& core) {
    core.Fill(512).Sync(Pipe::kVector, Pipe::kMte3);
    core.At(2).Load(0, kFar, 256).At(1).Store(bug ? kFar : data, 512, 256);
  });
  trace.Synchronize();
  Add(Call::aclrtFree, {data});
  Expect("race 1 2");
}

TEST_P(Application, AnImportEndsWithItsExportersBlock) {
  Add(Call::aclrtIpcMemGetExportKey, {data, 256, kKey});
  trace.In(2);
  Add(Call::aclrtIpcMemImportByKey, {kFar, kKey});
  if (bug) trace.In(1).At(5).Free(data);
  trace.In(2);
  Write(kFar);
  trace.Synchronize();
  Expect("use-after-free 1 5");
}

TEST_P(Application, SharedPhysicalMemoryHasOneContents) {
  Reserve(1);
  Map(kFar, 1);
  Add(Call::aclrtMemExportToShareableHandle, {1, 0, 0, kKey});
  if (!bug) Add(Call::aclrtMemset, {kFar, 256, 0, 256});
  trace.In(2);
  Add(Call::aclrtMemImportFromShareableHandle, {kKey, 0, 5});
  Add(Call::aclrtReserveMemAddress, {kFar, 1 << 20});
  Map(kFar + 4096, 5);
  Read(kFar + 4096);
  Expect("uninitialized-read 2");
}

TEST_P(Application, AnotherDevicesMemoryNeedsPeerAccess) {
  Add(Call::aclrtSetDevice, {bug ? 0U : 1U});
  Add(Call::aclrtDeviceEnablePeerAccess, {bug ? 1U : 0U});
  Add(Call::aclrtSetDevice, {1});
  Write(data);
  Expect("permission 1", "on device 0, which device 1 has no peer access to");
}

TEST_P(Application, APeerWindowIsUncheckedAndNotOutOfBounds) {
  if (!bug) facts = {{LaunchFacts::kPeerContext, 1}};
  Run(data, 0, [&](CoreBuilder& core) { core.At(2).Load(0, kFar, 256); });
  Expect("out-of-bounds 2");
  EXPECT_EQ(report.coverage.unchecked_accesses, bug ? 0 : 1);
}

TEST_P(Application, AnImportWithoutAnExporterIsUnchecked) {
  Add(Call::aclrtIpcMemImportByKey, {kFar, kKey});
  if (bug) Add(Call::aclrtIpcMemClose, {kKey});
  Read(kFar + 4096);
  Expect("out-of-bounds 2");
}

// Graphs.

TEST_P(Application, AGraphNeedsItsMemoryAtEachExecution) {
  Add(Call::aclrtMalloc, {kFar, 256});
  Add(Call::aclmdlRICaptureBegin, {kFirst});
  executions = 2;
  Write(kFar, kFirst);
  Add(Call::aclmdlRICaptureEnd, {kFirst, kModel});
  Add(Call::aclmdlRIExecuteAsync, {kModel, kSecond});
  trace.Synchronize(kSecond);
  if (bug) {
    Add(Call::aclrtFree, {kFar}, 5);
    Add(Call::aclrtMalloc, {kFar, 256});
  }
  Add(Call::aclmdlRIExecute, {kModel});
  Add(Call::aclrtFree, {kFar});
  Expect("use-after-free 1 5");
  EXPECT_EQ(report.coverage.launches, 2);
}

TEST_P(Application, ACapturedTaskRunsOnlyWhenExecuted) {
  Add(Call::aclmdlRICaptureBegin, {kFirst});
  Add(Call::aclrtMemsetAsync, {data, 256, 0, 256, kFirst});
  Add(Call::aclmdlRICaptureEnd, {kFirst, kModel});
  if (!bug) Add(Call::aclmdlRIExecuteAsync, {kModel, kFirst});
  Read(data, kFirst);
  Expect("uninitialized-read 2");
}

TEST_P(Application, TheBranchesOfAGraphAreUnordered) {
  executions = 3;
  Add(Call::aclmdlRICaptureBegin, {kFirst});
  if (!bug) Write(data, kFirst);
  Add(Call::aclrtRecordEvent, {kEvent, kFirst});
  if (bug) Write(data, kFirst);
  Add(Call::aclrtStreamWaitEvent, {kSecond, kEvent});
  Read(data, kSecond);
  Add(Call::aclrtRecordEvent, {kEvent, kSecond});
  Add(Call::aclrtStreamWaitEvent, {kFirst, kEvent});
  Add(Call::aclmdlRICaptureEnd, {kFirst, kModel});
  for (uint32_t i = 0; i < executions; ++i) Add(Call::aclmdlRIExecuteAsync, {kModel, 0}, 9);
  Expect("race 1 2 9");
}

TEST_P(Application, AGraphKeepsTheRegionsOfItsCapture) {
  StartAllocator();
  Register(data);
  Add(Call::aclrtMemset, {data, 256, 0, 256});
  Add(Call::aclmdlRICaptureBegin, {kFirst});
  Write(data, kFirst, 1, bug ? 512 : 256);
  Unregister(data);
  Register(data, 32);
  Add(Call::aclmdlRICaptureEnd, {kFirst, kModel});
  Add(Call::aclmdlRIExecuteAsync, {kModel, kFirst});
  Expect("out-of-bounds 1", "256-byte region");
}

// Metadata, pools and filters.

TEST_P(Application, ATensorsSizeIsItsBound) {
  facts = {{LaunchFacts::kOutput, 1, bug ? 224U : 256U}};
  Write(data + 256);
  Expect("out-of-bounds 1", "224-byte GM tensor");
}

TEST_P(Application, AKernelWithoutProbesRacesOnlyByItsMetadata) {
  facts = {{bug ? LaunchFacts::kOutput : LaunchFacts::kTensor, 1, 256}};
  Run(data, kFirst, nullptr);
  facts.clear();
  Read(data, kSecond);
  Expect("race 2");
}

TEST_P(Application, OnlyAnAllocatorsRegionStartsUninitialized) {
  StartAllocator();
  Write(data);
  Register(data, 256, bug ? kDomain : 0);
  Read(data);
  Expect("uninitialized-read 2");
}

TEST_P(Application, ARegionIsReusedOnlyInItsStream) {
  StartAllocator();
  Add(Call::mstxMemHeapRegister, {kDomain, data, 1 << 30});
  Register(data);
  Write(data, kFirst);
  Unregister(data, 5);
  Register(data, 512);
  Write(data, bug ? kSecond : kFirst, 2);
  Unregister(data + 768);
  Expect("use-after-free 1 2 5", "record_stream");
}

TEST_P(Application, AWorkspaceMayBeGivenBackBeforeItsLaunch) {
  StartAllocator();
  Register(data);
  if (bug) Write(data, 0, 3);
  Unregister(data, 5);
  Write(data);
  Expect("use-after-free 1 5");
}

TEST_P(Application, RegionsOfDifferentDomainsNest) {
  Register(data, 1024, 0);
  Register(data + 256, 128, kDomain);
  if (!bug) Unregister(data + 256);
  Write(data, 0, 3);
  Write(data + 256);
  Expect("out-of-bounds 1", "128-byte region");
}

TEST_P(Application, OnlyARegionOfAHeapDiesWhenUnregistered) {
  if (bug) Add(Call::mstxMemHeapRegister, {0, data, 1024});
  Register(data, 256, 0);
  Unregister(data, 5, 0);
  Write(data);
  Expect("use-after-free 1 5");
}

TEST_P(Application, ARegionMayForbidReads) {
  Add(Call::aclrtMemset, {data, 256, 0, 256});
  Register(data, 256, 0);
  Add(Call::mstxMemPermissionsAssign, {0}, 6, {data, bug ? 2U : 1U});
  Read(data);
  Expect("permission 2 6", "may not read");
}

TEST_P(Application, ASegmentIsNoTensorBound) {
  options.requires_tensor_bounds = true;
  Add(Call::PoolNote, {trace.Text("torch_npu")});
  const uint64_t segment = trace.Unwritten(1024);
  StartAllocator();
  if (!bug) Register(segment);
  Write(segment);
  ExpectGap("PYTORCH_NO_NPU_MEMORY_CACHING=1");
}

TEST_P(Application, WhatALeftOutLaunchWroteIsWritten) {
  options.filter.names = {"Consume"};
  const uint64_t table = trace.Zeroed(8);
  Run(table, 0, [&](CoreBuilder& core) { core.At(1).Store(data, 0, 256); });
  trace.kernel_name = "ConsumeAll";
  Read(data + (bug ? 256 : 0));
  Expect("uninitialized-read 2");
  EXPECT_EQ(report.coverage.launches_left_out, 1);
}

TEST_P(Application, SkipAndCountSelectLaunches) {
  options.filter.skip = 1;
  options.filter.count = bug ? 2 : 1;
  Write(data + 1024, 0, 3);
  Write(data);
  Write(data + 1024);
  Expect("out-of-bounds 1");
}

TEST_P(Application, AFilterThatLeavesNothingIsNoPass) {
  options.filter.names = {bug ? "Missing" : "Kernel"};
  facts = {{LaunchFacts::kLeftOut}};
  Run(kHost, 0, nullptr);
  facts.clear();
  Read(data);
  ExpectGap("left out every launch");
}

}  // namespace
}  // namespace npusan::testing
