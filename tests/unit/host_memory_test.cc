// Copies, and memory that has several addresses, processes or devices.
#include "tests/unit/host_application.h"

namespace npusan::testing {
namespace {

using HostMemory = Application;
INSTANTIATE_TEST_SUITE_P(, HostMemory, ::testing::Bool(), NameOfTwin);

// Copies and host memory.

TEST_P(HostMemory, ACopyOfRowsSkipsItsGaps) {
  Add(Call::aclrtMemcpy2d, {data, 512, kHost, 256, 256, 2, 1});
  Read(data + (bug ? 256 : 512));
  Expect("uninitialized-read 2");
}

TEST_P(HostMemory, TheItemsOfABatchAreUnordered) {
  Add(Call::aclrtMemcpyBatch, {}, 3, {data, kHost, 256, data + (bug ? 128 : 256), kHost, 256});
  Expect("race 3", "one batch");
}

TEST_P(HostMemory, OnlyACopyWithPageableMemoryWaits) {
  Add(Call::aclrtHostRegisterV2, {kHost, 256, 2});
  if (!bug) Add(Call::aclrtHostUnregister, {kHost});
  Add(Call::aclrtMemcpyAsync, {data, 256, kHost, 256, 1, kFirst}, 3);
  Read(data, kSecond);
  Expect("race 2 3");
}

TEST_P(HostMemory, RegisteredMemoryHasTwoAddresses) {
  Add(Call::aclrtHostRegister, {kHost, 512, 0, kFar});
  Read(kFar + 256, kFirst);
  if (!bug) trace.Synchronize(kFirst);
  Add(Call::aclrtMemset, {kHost + 256, 4, 0, 4}, 3);
  Expect("race 2 3");
}

TEST_P(HostMemory, UnregisteringDoesNotWait) {
  Add(Call::aclrtHostRegister, {kHost, 256, 0, kFar});
  Read(kFar);
  if (!bug) trace.Synchronize();
  Add(Call::aclrtHostUnregister, {kHost}, 5);
  Expect("use-after-free 2 5");
}

TEST_P(HostMemory, AStreamOrderedBlockStartsInItsStream) {
  Add(Call::aclrtMemPoolMallocAsync, {kFar, 256, 1, kFirst}, 4);
  Write(kFar, bug ? kSecond : kFirst);
  trace.Synchronize(kSecond);
  Add(Call::aclrtMemPoolFreeAsync, {kFar, kFirst});
  Expect("race 1 4");
}

TEST_P(HostMemory, AStreamOrderedBlockEndsInItsStream) {
  Add(Call::aclrtMemPoolMallocAsync, {kFar, 256, 1, kFirst});
  Write(kFar, kFirst);
  Add(Call::aclrtMemPoolFreeAsync, {kFar, bug ? kSecond : kFirst}, 5);
  Expect("use-after-free 1 5", "make the stream of the free at test.asc:5 wait");
}

// Virtual memory.

TEST_P(HostMemory, AliasesShareContents) {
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

TEST_P(HostMemory, AliasesShareRaces) {
  Reserve(2);
  Map(kFar, 1);
  Map(kFar + 4096, bug ? 1 : 2);
  Write(kFar, kFirst);
  Write(kFar + 4096, kSecond, 2);
  Expect("race 1 2");
}

TEST_P(HostMemory, AnAccessMayCrossMappingsButNoHole) {
  Reserve(2);
  Map(kFar, 1);
  Map(kFar + (bug ? 512 : 256), 2);
  Write(kFar, 0, 1, 512);
  Read(kFar);
  Expect("out-of-bounds 1", "256 bytes past the end");
  EXPECT_EQ(report.coverage.unchecked_accesses, 0);
}

TEST_P(HostMemory, ContentsMoveWithPhysicalMemory) {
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

TEST_P(HostMemory, UnmappingDoesNotWait) {
  Reserve(1);
  Map(kFar, 1);
  Map(kFar + 4096, 1);
  Write(kFar);
  Add(Call::aclrtUnmapMem, {kFar + (bug ? 0 : 4096)}, 5);
  Expect("use-after-free 1 5");
}

TEST_P(HostMemory, AMappingMayBeReadOnly) {
  Reserve(1);
  Map(kFar, 1);
  Add(Call::aclrtMemSetAccess, {kFar, 256}, 6, {bug ? 1U : 3U, 1, 0});
  Write(kFar);
  Expect("permission 1 6", "may not write");
}

// Processes and devices.

TEST_P(HostMemory, ProcessesRaceOnImportedMemory) {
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

TEST_P(HostMemory, AnImportIsNotTheImportersOwnBlockAtTheSameAddress) {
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

TEST_P(HostMemory, AnImportEndsWithItsExportersBlock) {
  Add(Call::aclrtIpcMemGetExportKey, {data, 256, kKey});
  trace.In(2);
  Add(Call::aclrtIpcMemImportByKey, {kFar, kKey});
  if (bug) trace.In(1).At(5).Free(data);
  trace.In(2);
  Write(kFar);
  trace.Synchronize();
  Expect("use-after-free 1 5");
}

TEST_P(HostMemory, SharedPhysicalMemoryHasOneContents) {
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

TEST_P(HostMemory, AnotherDevicesMemoryNeedsPeerAccess) {
  Add(Call::aclrtSetDevice, {bug ? 0U : 1U});
  Add(Call::aclrtDeviceEnablePeerAccess, {bug ? 1U : 0U});
  Add(Call::aclrtSetDevice, {1});
  Write(data);
  Expect("permission 1", "on device 0, which device 1 has no peer access to");
}

TEST_P(HostMemory, APeerWindowIsUncheckedAndNotOutOfBounds) {
  if (!bug) facts = {{LaunchFacts::kPeerContext, 1}};
  Run(data, 0, [&](CoreBuilder& core) { core.At(2).Load(0, kFar, 256); });
  Expect("out-of-bounds 2");
  EXPECT_EQ(report.coverage.unchecked_accesses, bug ? 0 : 1);
}

TEST_P(HostMemory, AnImportWithoutAnExporterIsUnchecked) {
  Add(Call::aclrtIpcMemImportByKey, {kFar, kKey});
  if (bug) Add(Call::aclrtIpcMemClose, {kKey});
  Read(kFar + 4096);
  Expect("out-of-bounds 2");
}

}  // namespace
}  // namespace npusan::testing
