// What frameworks bring: graphs, metadata and pools. Also filters on launches.
#include "tests/unit/host_application.h"

namespace npusan::testing {
namespace {

using HostFrameworks = Application;
INSTANTIATE_TEST_SUITE_P(, HostFrameworks, ::testing::Bool(), NameOfTwin);

// Graphs.

TEST_P(HostFrameworks, AGraphNeedsItsMemoryAtEachExecution) {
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

TEST_P(HostFrameworks, ACapturedTaskRunsOnlyWhenExecuted) {
  Add(Call::aclmdlRICaptureBegin, {kFirst});
  Add(Call::aclrtMemsetAsync, {data, 256, 0, 256, kFirst});
  Add(Call::aclmdlRICaptureEnd, {kFirst, kModel});
  if (!bug) Add(Call::aclmdlRIExecuteAsync, {kModel, kFirst});
  Read(data, kFirst);
  Expect("uninitialized-read 2");
}

TEST_P(HostFrameworks, TheBranchesOfAGraphAreUnordered) {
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

TEST_P(HostFrameworks, AGraphKeepsTheRegionsOfItsCapture) {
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

TEST_P(HostFrameworks, ATensorsSizeIsItsBound) {
  facts = {{LaunchFacts::kOutput, 1, bug ? 224U : 256U}};
  Write(data + 256);
  Expect("out-of-bounds 1", "224-byte GM tensor");
}

TEST_P(HostFrameworks, AKernelWithoutProbesRacesOnlyByItsMetadata) {
  facts = {{bug ? LaunchFacts::kOutput : LaunchFacts::kTensor, 1, 256}};
  Run(data, kFirst, nullptr);
  facts.clear();
  Read(data, kSecond);
  Expect("race 2 (w)");
}

TEST_P(HostFrameworks, OnlyAnAllocatorsRegionStartsUninitialized) {
  StartAllocator();
  Write(data);
  Register(data, 256, bug ? kDomain : 0);
  Read(data);
  Expect("uninitialized-read 2");
}

TEST_P(HostFrameworks, ARegionIsReusedOnlyInItsStream) {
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

TEST_P(HostFrameworks, AWorkspaceMayBeGivenBackBeforeItsLaunch) {
  StartAllocator();
  Register(data);
  if (bug) Write(data, 0, 3);
  Unregister(data, 5);
  Write(data);
  Expect("use-after-free 1 5");
}

TEST_P(HostFrameworks, RegionsOfDifferentDomainsNest) {
  Register(data, 1024, 0);
  Register(data + 256, 128, kDomain);
  if (!bug) Unregister(data + 256);
  Write(data, 0, 3);
  Write(data + 256);
  Expect("out-of-bounds 1", "128-byte region");
}

TEST_P(HostFrameworks, OnlyARegionOfAHeapDiesWhenUnregistered) {
  if (bug) Add(Call::mstxMemHeapRegister, {0, data, 1024});
  Register(data, 256, 0);
  Unregister(data, 5, 0);
  Write(data);
  Expect("use-after-free 1 5");
}

TEST_P(HostFrameworks, ARegionMayForbidReads) {
  Add(Call::aclrtMemset, {data, 256, 0, 256});
  Register(data, 256, 0);
  Add(Call::mstxMemPermissionsAssign, {0}, 6, {data, bug ? 2U : 1U});
  Read(data);
  Expect("permission 2 6", "may not read");
}

TEST_P(HostFrameworks, ASegmentIsNoTensorBound) {
  options.requires_tensor_bounds = true;
  Add(Call::PoolNote, {trace.Text("torch_npu")});
  const uint64_t segment = trace.Unwritten(1024);
  StartAllocator();
  if (!bug) Register(segment);
  Write(segment);
  ExpectGap("PYTORCH_NO_NPU_MEMORY_CACHING=1");
}

TEST_P(HostFrameworks, WhatALeftOutLaunchWroteIsWritten) {
  options.filter.names = {"Consume"};
  const uint64_t table = trace.Zeroed(8);
  Run(table, 0, [&](CoreBuilder& core) { core.At(1).Store(data, 0, 256); });
  trace.kernel_name = "ConsumeAll";
  Read(data + (bug ? 256 : 0));
  Expect("uninitialized-read 2");
  EXPECT_EQ(report.coverage.launches_left_out, 1);
}

TEST_P(HostFrameworks, SkipAndCountSelectLaunches) {
  options.filter.skip = 1;
  options.filter.count = bug ? 2 : 1;
  Write(data + 1024, 0, 3);
  Write(data);
  Write(data + 1024);
  Expect("out-of-bounds 1");
}

TEST_P(HostFrameworks, AFilterThatLeavesNothingIsNoPass) {
  options.filter.names = {bug ? "Missing" : "Kernel"};
  facts = {{LaunchFacts::kLeftOut}};
  Run(kHost, 0, nullptr);
  facts.clear();
  Read(data);
  ExpectGap("left out every launch");
}

}  // namespace
}  // namespace npusan::testing
