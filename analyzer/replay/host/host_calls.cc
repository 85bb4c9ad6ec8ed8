// The meaning of each row of calls.def. An alias arrives here as the call that it stands for, and
// a call that appears nowhere, such as a query or the loading of a binary, orders nothing.
#include "analyzer/replay/host/host_replay.h"
#include "analyzer/text.h"

namespace npusan {
namespace {

constexpr uint64_t kHostLocation = 0, kDeviceLocation = 1, kHostNumaLocation = 4;

Call IdOf(const HostCall& call) { return call.site->call->call; }

Box Rows(uint64_t address, uint64_t pitch, uint64_t width, uint64_t height) {
  if (width == 0 || height == 0) return {};
  return Box{address, width}.Repeated(height, static_cast<int64_t>(pitch));
}

}  // namespace

void HostReplay::RunAtOnce(const Transfer& transfer) {
  transfers_.Run(transfer, {0, transfer.call.site, context_.caller}, order_.host());
}

void HostReplay::Submit(Transfer transfer, uint64_t stream, Return& pending) {
  Stream& queue = streams_.Of(transfer.call, stream);
  if (streams_.Defers(queue)) transfer.reach.Defer(allocations_.MapOf(transfer.call.process));
  // A copy with pageable memory waits for its stream.
  const bool waits = queue.graph == nullptr && transfer.has_pageable_end();
  const auto shared = std::make_shared<const Transfer>(std::move(transfer));
  streams_.Enqueue(queue, [this, shared](Stream& target) {
    order_.Submit(target.id, [this, shared, task = streams_.TaskOf(shared->call.site, target)](
                                 Agent& agent) { transfers_.Run(*shared, task, agent); });
  });
  if (waits) order_.Await(queue.id, pending.awaited);
}

void HostReplay::SubmitLaunch(const HostCall& call) {
  Stream& queue = streams_.Of(call, call[2]);
  const auto launch = std::make_shared<LaunchCall>(kernels_.Describe(call));
  if (const auto found = argument_blocks_.find(call.entry_number());
      found != argument_blocks_.end()) {
    launch->reach.argument_block = found->second;
  }
  if (streams_.Defers(queue)) launch->reach.Defer(allocations_.MapOf(call.process));
  streams_.Enqueue(queue, [this, launch](Stream& target) {
    const Task task = streams_.TaskOf(launch->site, target);
    order_.Submit(target.id, [this, task, execution = kernels_.Submit(launch, task)](Agent& agent) {
      kernels_.Run(execution, task, agent);
      hangs_.NoteLaunch(execution.call->entry_number, *execution.launch, agent);
    });
  });
}

// The allocation counts as a write, so that a use by a stream that does not wait for it is a race.
void HostReplay::SubmitAllocation(const KeptCall& call) {
  streams_.Enqueue(streams_.Of(call, call[3]), [this, call](Stream& target) {
    order_.Submit(target.id, [this, call, task = streams_.TaskOf(call.site, target)](Agent& agent) {
      const CallerScope scope(context_, task.caller);
      Block* block = allocations_.Allocate(call, Buffer::Kind::kDevice, RangeAt(call[0], call[1]),
                                           task.stream->device);
      if (block == nullptr) return;
      block->is_stream_ordered = true;
      history_.Start(task, nullptr, agent);
      block->ForEachBacking(block->range, [&](const Block& backing, Range range) {
        history_.Record(backing, {call.site, {}, AccessKind::kWrite, range}, Box::Of(range));
      });
    });
  });
}

void HostReplay::SubmitFree(const KeptCall& call) {
  streams_.Enqueue(streams_.Of(call, call[1]), [this, call](Stream& target) {
    order_.Submit(target.id, [this, call, caller = context_.caller](Agent& agent) {
      const CallerScope scope(context_, caller);
      allocations_.Free(call, Buffer::Kind::kDevice, call[0], agent);
    });
  });
}

bool HostReplay::EnterWork(const KeptCall& call, Return& pending) {
  const auto copy = [&] {
    return transfers_.Copy(call, {call[0], call[3]}, {call[2], call[3]}, call[4]);
  };
  const auto copy_rows = [&] {
    return transfers_.Copy(call, Rows(call[0], call[1], call[4], call[5]),
                           Rows(call[2], call[3], call[4], call[5]), call[6]);
  };
  // clang-format off
  switch (IdOf(call)) {
    case Call::aclrtLaunchKernelWithHostArgs: SubmitLaunch(call); break;
    case Call::aclrtMemcpy: RunAtOnce(copy()); break;
    case Call::aclrtMemcpy2d: RunAtOnce(copy_rows()); break;
    case Call::aclrtMemcpyBatch: RunAtOnce(transfers_.Batch(call)); break;
    case Call::aclrtMemset: RunAtOnce(transfers_.Fill(call, call[0], call[3])); break;
    case Call::aclrtMemcpyAsync: Submit(copy(), call[5], pending); break;
    case Call::aclrtMemcpy2dAsync: Submit(copy_rows(), call[7], pending); break;
    case Call::aclrtMemcpyBatchAsync: Submit(transfers_.Batch(call), call[9], pending); break;
    case Call::aclrtMemsetAsync:
      Submit(transfers_.Fill(call, call[0], call[3]), call[4], pending);
      break;
    case Call::aclrtMemPoolFreeAsync: if (call[0] != 0) SubmitFree(call); break;
    case Call::aclmdlRIExecuteAsync: streams_.ExecuteAsync(call); break;
    case Call::aclmdlRIExecute: streams_.Execute(call, pending.awaited); break;
    default: return false;
  }
  // clang-format on
  return true;
}

bool HostReplay::EnterWait(const HostCall& call, Return& pending) {
  Awaited& awaited = pending.awaited;
  switch (IdOf(call)) {
    case Call::aclrtSynchronizeStream:
    case Call::aclrtSynchronizeStreamWithTimeout:
      streams_.Synchronize(call, awaited);
      break;
    case Call::aclrtStreamQuery:
      if (call[1] == 0) order_.Await(streams_.Of(call, call[0]).id, awaited);
      break;
    case Call::aclrtDestroyStream:
      streams_.Destroy(call, &awaited);
      break;
    case Call::aclrtSynchronizeDevice:
    case Call::aclrtFreeWithDevSync:
    case Call::aclrtFreeHostWithDevSync:
      streams_.SynchronizeDevice(call, awaited);
      break;
    case Call::aclrtSynchronizeEvent:
      signals_.SynchronizeEvent(call, awaited);
      break;
    case Call::HostFunctionNote:
      functions_.Note(call, awaited);
      break;
    case Call::aclrtQueryEventStatus:
    case Call::aclrtQueryEvent:
      // The two give opposite answers.
      if (call[1] == (IdOf(call) == Call::aclrtQueryEvent ? 0 : 1)) {
        signals_.SynchronizeEvent(call, awaited);
      }
      break;
    default:
      return false;
  }
  return true;
}

// clang-format off
bool HostReplay::EnterStreamCall(const HostCall& call) {
  switch (IdOf(call)) {
    case Call::aclrtCtxGetCurrentDefaultStream: streams_.GetDefaultStream(call); break;
    case Call::aclrtDestroyStreamForce: streams_.Destroy(call, nullptr); break;
    case Call::aclrtStreamAbort: order_.Abort(streams_.Of(call, call[0]).id); break;
    case Call::aclrtLaunchHostFunc: functions_.Launch(call, call[0], true); break;
    case Call::aclrtLaunchCallback: functions_.Launch(call, call[3], call[2] != 0); break;
    case Call::aclmdlRICaptureBegin: streams_.BeginCapture(call); break;
    case Call::aclmdlRICaptureEnd: streams_.EndCapture(call); break;
    case Call::aclmdlRIBindStream: streams_.Bind(call); break;
    case Call::aclmdlRIUnbindStream: streams_.Unbind(call); break;
    case Call::aclmdlRIDestroy: streams_.DestroyGraph(call); break;
    default: return false;
  }
  return true;
}

bool HostReplay::EnterSignalCall(const KeptCall& call) {
  constexpr uint64_t kExternal = 1;
  switch (IdOf(call)) {
    case Call::aclrtDestroyEvent: signals_.DestroyEvent(call); break;
    case Call::aclrtRecordEvent: signals_.RecordEvent(call, false); break;
    case Call::aclrtRecordEventWithFlag: signals_.RecordEvent(call, call[2] == kExternal); break;
    case Call::aclrtStreamWaitEvent: signals_.WaitEvent(call, false); break;
    case Call::aclrtStreamWaitEventWithFlag: signals_.WaitEvent(call, call[3] == kExternal); break;
    case Call::aclrtResetEvent: signals_.ResetEvent(call); break;
    case Call::aclrtDestroyNotify: signals_.ForgetNotify(call); break;
    case Call::aclrtNotifyGetExportKey: signals_.ExportNotify(call); break;
    case Call::aclrtRecordNotify: signals_.RecordNotify(call); break;
    case Call::aclrtWaitAndResetNotify: signals_.WaitNotify(call); break;
    case Call::aclrtValueWrite: signals_.WriteValue(call); break;
    case Call::aclrtValueWait: signals_.WaitValue(call); break;
    default: return false;
  }
  return true;
}

bool HostReplay::EnterDeviceCall(const HostCall& call, Return& pending) {
  const Call id = IdOf(call);
  MemoryMap& memory = allocations_.MapOf(call.process);
  const auto with_peer = [&] {
    return std::pair(streams_.CurrentDevice(call), streams_.DeviceOf(call, call[0]));
  };
  switch (id) {
    case Call::DeviceNote: streams_.NoteDevice(call); break;
    case Call::aclrtSetDevice: streams_.SetDevice(call); break;
    case Call::aclrtGetDevice: streams_.GetDevice(call); break;
    case Call::aclrtResetDevice:
    case Call::aclrtResetDeviceForce:
      pending.closes_device =
          streams_.ResetDevice(call, id == Call::aclrtResetDeviceForce, pending.awaited);
      break;
    case Call::aclrtCreateContext: streams_.CreateContext(call); break;
    case Call::aclrtSetCurrentContext: streams_.SetCurrentContext(call); break;
    case Call::aclrtGetCurrentContext: streams_.GetCurrentContext(call); break;
    case Call::aclrtDestroyContext: streams_.DestroyContext(call, pending.awaited); break;
    case Call::aclrtDeviceEnablePeerAccess: memory.peers.insert(with_peer()); break;
    case Call::aclrtDeviceDisablePeerAccess: memory.peers.erase(with_peer()); break;
    case Call::rtGetL2CacheOffset: memory.cache_alias_offset = call[1]; break;
    default: return false;
  }
  return true;
}

bool HostReplay::EnterMemoryCall(const HostCall& call) {
  switch (IdOf(call)) {
    case Call::aclrtHostUnregister: aliases_.UnregisterHost(call); break;
    case Call::aclrtReleaseMemAddress: aliases_.ReleaseAddresses(call); break;
    case Call::aclrtFreePhysical: aliases_.FreePhysical(call); break;
    case Call::aclrtUnmapMem: aliases_.Unmap(call); break;
    case Call::aclrtMemExportToShareableHandle: aliases_.ExportPhysical(call); break;
    case Call::aclrtIpcMemGetExportKey: aliases_.Export(call); break;
    case Call::aclrtIpcMemClose: aliases_.CloseKey(call); break;
    case Call::rtIpcCloseMemory: aliases_.CloseImport(call, call[0]); break;
    case Call::aclrtMemSetAccess:
      for (auto rest = call.list; rest.size() >= 3; rest = rest.subspan(3)) {
        if (rest[1] != kDeviceLocation) continue;
        aliases_.SetAccess(call, streams_.DeviceOf(call, rest[2]), rest[0]);
      }
      break;
    case Call::PoolNote: allocations_.NotePool(call.process, TextOf(context_.trace, call[0])); break;
    case Call::mstxDomainCreateA: regions_.CreateDomain(call); break;
    case Call::mstxMemHeapRegister: regions_.RegisterHeap(call); break;
    case Call::mstxMemHeapUnregister: regions_.UnregisterHeap(call); break;
    case Call::mstxMemRegionsRegister: regions_.Register(call); break;
    case Call::mstxMemRegionsUnregister: regions_.Unregister(call); break;
    case Call::mstxMemPermissionsAssign: regions_.AssignPermissions(call); break;
    case Call::__sanitizer_report_malloc: regions_.ReportMalloc(call); break;
    case Call::__sanitizer_report_free: regions_.ReportFree(call); break;
    default: return false;
  }
  return true;
}

// Whatever gives out a handle or an address takes effect here, after the call that gave it back.
void HostReplay::LeaveWithSuccess(const Return& pending) {
  constexpr uint64_t kOverflowBytes = 512;
  const KeptCall& call = pending.call;
  switch (IdOf(call)) {
    case Call::aclrtMalloc:
    case Call::aclrtMallocAlign32: return Allocate(call);
    case Call::aclrtMallocHost:
      allocations_.Allocate(call, Buffer::Kind::kHost, RangeAt(call[0], call[1]), kUnknownDevice);
      return;
    case Call::aclrtMemPoolMallocAsync: return SubmitAllocation(call);
    case Call::aclrtMemAllocManaged: return AdoptDeviceMemory(call, call[0], call[1]);
    case Call::aclrtCtxGetFloatOverflowAddr: return AdoptDeviceMemory(call, call[0], kOverflowBytes);
    case Call::aclrtGetSymbolAddress:
      return AdoptDeviceMemory(call, call[1], call.list.empty() ? 0 : call.list[0]);
    case Call::aclrtHostRegister:
      aliases_.RegisterHost(call, call[2]);
      return aliases_.AddDeviceAddress(call, call[0], call[3]);
    case Call::aclrtHostRegisterV2: return aliases_.RegisterHost(call, call[2]);
    case Call::aclrtHostGetDevicePointer: return aliases_.AddDeviceAddress(call, call[0], call[1]);
    case Call::aclrtReserveMemAddress: return aliases_.Reserve(call);
    case Call::aclrtMallocPhysical: return AllocatePhysical(call);
    case Call::aclrtMemImportFromShareableHandle: return aliases_.ImportPhysical(call);
    case Call::aclrtMapMem: return aliases_.Map(call);
    case Call::aclrtIpcMemImportByKey: return aliases_.Import(call);
    case Call::aclrtCreateStream: return streams_.Create(call, 0);
    case Call::aclrtCreateStreamWithConfig: return streams_.Create(call, call[2]);
    case Call::aclrtDestroyStream:
    case Call::aclrtDestroyStreamForce: return streams_.Forget(call);
    case Call::aclrtCreateEvent: return signals_.CreateEvent(call, 0, false);
    case Call::aclrtCreateEventWithFlag: return signals_.CreateEvent(call, call[1], true);
    case Call::aclrtCreateEventExWithFlag: return signals_.CreateEvent(call, call[1], false);
    case Call::aclrtCreateNotify: return signals_.ForgetNotify(call);
    case Call::aclrtNotifyImportByKey: return signals_.ImportNotify(call);
    default:
      if (pending.closes_device) allocations_.Reclaim(call, streams_.DeviceOf(call, call[0]));
  }
}
// clang-format on

void HostReplay::Allocate(const HostCall& call) {
  constexpr uint64_t kReadOnly = 0x100000;
  Block* block = allocations_.Allocate(call, Buffer::Kind::kDevice, RangeAt(call[0], call[1]),
                                       streams_.CurrentDevice(call));
  if (block != nullptr && (call[2] & kReadOnly) != 0) block->rights = {true, false, call.site};
}

void HostReplay::AllocatePhysical(const HostCall& call) {
  const uint64_t type = call.list.size() < 2 ? kDeviceLocation : call.list[0];
  if (type == kHostLocation || type == kHostNumaLocation) {
    return aliases_.AllocatePhysical(call, Buffer::Kind::kHost, kUnknownDevice);
  }
  aliases_.AllocatePhysical(
      call, Buffer::Kind::kDevice,
      call.list.size() < 2 ? streams_.CurrentDevice(call) : streams_.DeviceOf(call, call.list[1]));
}

void HostReplay::AdoptDeviceMemory(const HostCall& call, uint64_t address, uint64_t bytes) {
  const Range range = RangeAt(address, bytes);
  if (address != 0 && !range.empty()) allocations_.Adopt(call, Buffer::Kind::kDevice, range);
}

bool HostReplay::TryFree(const HostCall& call, bool has_returned) {
  const Call id = IdOf(call);
  const bool is_at_once = id == Call::aclrtFree || id == Call::aclrtFreeHost ||
                          (id == Call::aclrtMemPoolFreeAsync && call.status() != 0);
  const bool waits_first = id == Call::aclrtFreeWithDevSync || id == Call::aclrtFreeHostWithDevSync;
  if (!(has_returned ? waits_first : is_at_once) || call[0] == 0) return true;
  const bool is_host = id == Call::aclrtFreeHost || id == Call::aclrtFreeHostWithDevSync;
  return allocations_.Free(call, is_host ? Buffer::Kind::kHost : Buffer::Kind::kDevice, call[0],
                           order_.host());
}

// A guess at what such a call does could only give false findings.
void HostReplay::EnterUnmodelled(const HostCall& call) {
  switch (IdOf(call)) {
    case Call::aclrtCntNotifyRecord:
    case Call::aclrtCntNotifyWaitWithTimeout:
    case Call::rtCntNotifyRecord:
    case Call::rtCntNotifyWaitWithTimeout:
    case Call::aclrtIpcGetEventHandle:
    case Call::aclrtIpcOpenEventHandle:
    case Call::aclrtNotifyBatchReset:
    case Call::aclrtActiveStream:
    case Call::aclrtSwitchStream:
    case Call::aclrtSwitchLabelByIndex:
    case Call::aclmdlRICaptureToModelRIBegin:
      history_.knows_order = false;
      ++context_.gaps[Cat(call.site->name(),
                          " orders work in a way that npusan does not follow, "
                          "so no later race between streams was looked for")];
      break;
    default:
      ++context_.gaps[Cat("what ", call.site->name(), " does to memory was not checked")];
  }
  allocations_.DefineAll(call.process);
}

}  // namespace npusan
