// The meaning of each row of calls.def. An alias arrives here as the call that it stands for, and
// a call that appears nowhere, such as a query or the loading of a binary, orders nothing.
#include "analyzer/replay/host/host_replay.h"
#include "common/trace/reasons.h"

namespace npusan {

using namespace calls;

// clang-format off
bool HostReplay::EnterWork(const KeptCall& call) {
  return call.Match(
      [&](aclrtLaunchKernelWithHostArgs row) { launches_.Submit(call, row.stream, kernels_.Describe(call)); },
      [&](rtFftsPlusTaskLaunch row) { launches_.Submit(call, row.stream, KernelTasks::DescribeTaskList(call)); },
      [&](rtFftsPlusTaskLaunchWithFlag row) { launches_.Submit(call, row.stream, KernelTasks::DescribeTaskList(call)); },
      [&](rtGeneralCtrl row) { EnterControl(call, row); },
      [&](aclrtValueWrite row) { values_.Write(call, row); },
      [&](__sanitizer_report_access row) { transfers_.RunHostAccess(call, row, order_.host()); },
      [&](mstxDomainMarkA row) { Publish(context_, call, HostEvent::Marked{TextOf(context_.trace, row.message)}); });
}

bool HostReplay::EnterWait(const HostCall& call, Awaited& awaited) {
  return call.Match(
      [&](aclrtSynchronizeStream row) { streams_.Synchronize(call, row.stream, awaited); },
      [&](aclrtSynchronizeStreamWithTimeout row) { streams_.Synchronize(call, row.stream, awaited); },
      [&](aclrtStreamQuery row) { if (row.status == 0) streams_.Await(streams_.Of(call, row.stream), awaited); },
      [&](aclrtDestroyStream row) { streams_.Destroy(call, row.stream, &awaited); },
      [&](aclrtSynchronizeDevice) { streams_.SynchronizeDevice(call, awaited); },
      [&](aclrtFreeWithDevSync) { streams_.SynchronizeDevice(call, awaited); },
      [&](aclrtFreeHostWithDevSync) { streams_.SynchronizeDevice(call, awaited); },
      [&](aclrtSynchronizeEvent row) { events_.Synchronize(call, row.event, awaited); },
      // The two queries give opposite answers.
      [&](aclrtQueryEventStatus row) { if (row.status == 1) events_.Synchronize(call, row.event, awaited); },
      [&](aclrtQueryEvent row) { if (row.status == 0) events_.Synchronize(call, row.event, awaited); },
      [&](HostFunctionNote note) { functions_.Note(note, awaited); });
}

bool HostReplay::EnterStreamCall(const HostCall& call) {
  return call.Match(
      [&](aclrtCtxGetCurrentDefaultStream row) { streams_.NameDefaultStream(call, row.stream); },
      [&](aclrtDestroyStreamForce row) { streams_.Destroy(call, row.stream, nullptr); },
      [&](aclrtStreamAbort row) { order_.Abort(streams_.Of(call, row.stream).id); },
      [&](aclrtLaunchHostFunc row) { functions_.Launch(call, row.stream, true); },
      [&](aclrtLaunchCallback row) { functions_.Launch(call, row.stream, row.blocking != 0); });
}

bool HostReplay::EnterGraphCall(const KeptCall& call, Awaited& awaited) {
  // A graph whose tasks are not known may have written anything.
  const auto executed = [&](bool is_known) { if (!is_known) allocations_.DefineAll(call.process); };
  return call.Match(
      [&](aclmdlRIExecuteAsync row) { executed(streams_.ExecuteGraph(call, row.model, streams_.TargetOf(call, row.stream))); },
      [&](aclmdlRIExecute row) { executed(streams_.ExecuteGraphAndWait(call, row.model, awaited)); },
      [&](aclmdlRICaptureBegin row) { streams_.BeginCapture(call, row.stream); },
      [&](aclmdlRICaptureGetInfo row) { streams_.NameCapture(call, row); },
      [&](rtStreamAddToModel row) { streams_.AddToCapture(call, row); },
      [&](aclmdlRICaptureTaskGrpBegin row) { launches_.BeginGroup(call, row.stream); },
      [&](aclmdlRICaptureTaskUpdateBegin row) { if (!launches_.BeginUpdate(call, row)) EnterUnmodelled(call); },
      [&](aclmdlRIBindStream row) { streams_.Bind(call, row.model, row.stream); },
      [&](aclmdlRIUnbindStream row) { streams_.Of(call, row.stream).graph.reset(); },
      [&](aclrtActiveStream row) { streams_.Activate(call, row); },
      [&](aclmdlRIDestroy row) {
        if (const Graph* graph = streams_.FindGraph(call, row.model)) regions_.EndGraph(call, graph->number);
        streams_.DestroyGraph(call, row.model);
      });
}

bool HostReplay::EnterEnding(const HostCall& call) {
  return call.Match(
      [&](aclmdlRICaptureEnd row) { streams_.EndCapture(call, row); },
      [&](aclmdlRICaptureTaskGrpEnd row) { launches_.EndGroup(call, row); },
      [&](aclmdlRICaptureTaskUpdateEnd row) { launches_.EndUpdate(call, row.stream); });
}

bool HostReplay::EnterSignalCall(const KeptCall& call) {
  constexpr uint64_t kExternal = 1;
  return call.Match(
      [&](aclrtRecordEvent row) { events_.Record(call, row.event, row.stream, false); },
      [&](aclrtRecordEventWithFlag row) { events_.Record(call, row.event, row.stream, row.flags == kExternal); },
      [&](aclrtStreamWaitEvent row) { events_.Wait(call, row.event, row.stream, false); },
      [&](aclrtStreamWaitEventWithFlag row) { events_.Wait(call, row.event, row.stream, row.flags == kExternal); },
      [&](aclrtResetEvent row) { events_.Reset(call, row); },
      [&](aclrtDestroyEvent row) { events_.Destroy(call, row.event); },
      [&](aclrtDestroyNotify row) { notifies_.Forget(call, row.notify); },
      [&](aclrtNotifyGetExportKey row) { notifies_.Export(call, row); },
      [&](aclrtRecordNotify row) { notifies_.Record(call, row); },
      [&](aclrtWaitAndResetNotify row) { notifies_.Wait(call, row); },
      [&](aclrtNotifyBatchReset) { for (const uint64_t notify : call.list) notifies_.Reset(call, notify); },
      [&](rtNotifyReset row) { notifies_.Reset(call, row.notify); },
      [&](aclrtCntNotifyRecord row) { notifies_.RecordCount(call, row); },
      [&](aclrtCntNotifyWaitWithTimeout row) { notifies_.WaitCount(call, row); },
      [&](aclrtCntNotifyReset row) { notifies_.ResetCount(call, row); },
      [&](aclrtCntNotifyDestroy row) { notifies_.Forget(call, row.notify); },
      [&](aclrtValueWait row) { values_.Wait(call, row); });
}

bool HostReplay::EnterDeviceCall(const HostCall& call, OpenCall& open) {
  const auto memory = [&]() -> MemoryMap& { return allocations_.MapOf(call.process); };
  const auto with = [&](uint64_t peer) {
    return std::pair(streams_.CurrentDevice(call), streams_.DeviceOf(call, peer));
  };
  return call.Match(
      [&](DeviceNote note) { streams_.NoteDevice(call, note); },
      [&](aclrtSetDevice row) { streams_.SetDevice(call, row.device); },
      [&](aclrtGetDevice row) { streams_.GetDevice(call, row.device); },
      [&](aclrtResetDevice row) { open.closed_device = streams_.ResetDevice(call, row.device, false, open.awaited); },
      [&](aclrtResetDeviceForce row) { open.closed_device = streams_.ResetDevice(call, row.device, true, open.awaited); },
      [&](aclrtCreateContext row) { streams_.CreateContext(call, row); },
      [&](aclrtSetCurrentContext row) { streams_.SetCurrentContext(call, row.context); },
      [&](aclrtGetCurrentContext row) { streams_.NameCurrentContext(call, row.context); },
      [&](aclrtDestroyContext row) { streams_.DestroyContext(call, row.context, open.awaited); },
      [&](aclrtDeviceEnablePeerAccess row) { memory().peers.insert(with(row.peer)); },
      [&](aclrtDeviceDisablePeerAccess row) { memory().peers.erase(with(row.peer)); },
      [&](rtEnableP2P row) { memory().peers.emplace(streams_.DeviceOf(call, row.device), row.peer); },
      [&](rtDisableP2P row) { memory().peers.erase({streams_.DeviceOf(call, row.device), row.peer}); },
      [&](rtGetL2CacheOffset row) { memory().cache_alias_offset = row.offset; });
}

bool HostReplay::EnterPoolCall(const HostCall& call) {
  return call.Match(
      [&](mstxMemRegionsRegister row) { regions_.Register(call, row.domain); },
      [&](mstxMemRegionsUnregister row) { for (const uint64_t address : call.list) regions_.Remove(call, row.domain, address); },
      [&](__sanitizer_report_malloc row) { regions_.ReportMalloc(call, RangeAt(row.memory, row.bytes)); },
      [&](__sanitizer_report_free row) { regions_.Remove(call, HostEvent::kReportedDomain, row.memory); },
      [&](PoolNote note) { allocations_.NotePool(call.process, TextOf(context_.trace, note.framework)); },
      [&](mstxDomainCreateA row) { regions_.CreateDomain(call, row); },
      [&](mstxMemHeapRegister row) { regions_.RegisterHeap(call, row); },
      [&](mstxMemHeapUnregister row) { regions_.UnregisterHeap(call, row); },
      [&](mstxMemPermissionsAssign row) { regions_.AssignPermissions(call, row.domain); });
}

bool HostReplay::EnterMappingCall(const HostCall& call) {
  return call.Match(
      [&](aclrtHostUnregister row) { aliases_.UnregisterHost(call, row.memory); },
      [&](aclrtReleaseMemAddress row) { aliases_.CloseView(call, row.memory, false); },
      [&](aclrtUnmapMem row) { aliases_.Unmap(call, row.memory); },
      [&](aclrtMemExportToShareableHandle row) { aliases_.ExportPhysical(call, row); },
      [&](aclrtIpcMemGetExportKey row) { aliases_.Export(call, row); },
      [&](aclrtIpcMemClose row) { aliases_.CloseKey(call, row.key); },
      [&](rtIpcCloseMemory row) { aliases_.CloseImport(call, row.memory); },
      [&](aclrtMemSetAccess row) {
        call.ForEachItem<AccessItem>([&](AccessItem item) {
          if (item.location != LocationItem::kDevice) return;
          aliases_.SetAccess(call, RangeAt(row.memory, row.bytes), streams_.DeviceOf(call, item.device), item.flags);
        });
      });
}

void HostReplay::LeaveWithSuccess(const KeptCall& call) {
  if (const auto allocation = AllocationOf(call)) return Allocate(call, *allocation);
  call.Match(
      [&](aclrtHostRegister row) {
        aliases_.RegisterHost(call, RangeAt(row.memory, row.bytes), row.type);
        aliases_.AddDeviceAddress(call, row.memory, row.device_address);
      },
      [&](aclrtHostRegisterV2 row) { aliases_.RegisterHost(call, RangeAt(row.memory, row.bytes), row.flags); },
      [&](aclrtHostGetDevicePointer row) { aliases_.AddDeviceAddress(call, row.memory, row.device_address); },
      [&](aclrtReserveMemAddress row) { aliases_.Reserve(call, RangeAt(row.memory, row.bytes)); },
      [&](aclrtMemImportFromShareableHandle row) { aliases_.ImportPhysical(call, row); },
      [&](aclrtMapMem row) { aliases_.Map(call, row); },
      [&](aclrtIpcMemImportByKey row) { aliases_.Import(call, row); },
      [&](aclrtCreateStream row) { streams_.Create(call, row.stream, 0); },
      [&](aclrtCreateStreamWithConfig row) { streams_.Create(call, row.stream, row.flags); },
      [&](aclrtDestroyStream row) { streams_.Forget(call, row.stream); },
      [&](aclrtDestroyStreamForce row) { streams_.Forget(call, row.stream); },
      // A wait for an event of these two kinds takes only an earlier record, whatever the flags.
      [&](aclrtCreateEvent row) { events_.Create(call, row.event, 0); },
      [&](aclrtCreateEventExWithFlag row) { events_.Create(call, row.event, 0); },
      [&](aclrtCreateEventWithFlag row) { events_.Create(call, row.event, row.flags); },
      [&](aclrtCreateNotify row) { notifies_.Forget(call, row.notify); },
      [&](aclrtNotifyImportByKey row) { notifies_.Import(call, row); },
      [&](aclrtCntNotifyCreate row) { notifies_.Forget(call, row.notify); },
      [&](aclrtIpcGetEventHandle row) { events_.Export(call, row); },
      [&](aclrtIpcOpenEventHandle row) { events_.Import(call, row); });
}
// clang-format on

bool HostReplay::EnterTransfer(const KeptCall& call, Awaited& awaited) {
  if (!ForEachCopy(call, [](const Copy&) {})) return false;
  // The first traces do not say where random numbers go.
  if (call.meaning == Call::aclrtRandomNumAsync && call.list.empty()) {
    EnterUnmodelled(call);
    return true;
  }
  const std::optional<uint64_t> handle = call.Argument("stream");
  Stream* stream = handle ? &streams_.TargetOf(call, *handle) : nullptr;
  Transfer transfer = transfers_.Describe(call);
  transfer.poll = host_polls_.Of(call);
  if (stream == nullptr) {
    transfers_.Run(transfer, {0, call.index, call.site, context_.caller}, order_.host());
    return true;
  }
  if (streams_.Defers(*stream)) transfer.reach.Defer(allocations_.MapOf(call.process));
  // A copy with pageable memory waits for its stream.
  const bool waits = stream->graph == nullptr && transfer.has_pageable_end();
  const auto shared = std::make_shared<const Transfer>(std::move(transfer));
  streams_.Enqueue(*stream, [this, shared](Stream& target) {
    order_.Submit(target.id, [this, shared, task = streams_.TaskOf(shared->call.site, target)](
                                 Agent& agent) { transfers_.Run(*shared, task, agent); });
  });
  if (waits) streams_.Await(*stream, awaited);
  return true;
}

void HostReplay::Allocate(const KeptCall& call, const Allocation& allocation) {
  const Range range = RangeAt(allocation.address, allocation.bytes);
  auto kind = Buffer::Kind::kDevice;
  uint32_t device = kUnknownDevice;
  switch (allocation.kind) {
    case MemoryKind::kUnowned:
      if (range.begin != 0 && !range.empty()) allocations_.Adopt(call, kind, range);
      return;
    case MemoryKind::kHost:
      allocations_.Allocate(call, kind = Buffer::Kind::kHost, range, device);
      break;
    case MemoryKind::kDevice:
      device = streams_.CurrentDevice(call);
      if (Block* block = allocations_.Allocate(call, kind, range, device);
          block != nullptr && allocation.is_read_only) {
        block->rights = {true, false, call.site};
      }
      break;
    case MemoryKind::kStreamOrdered: {
      Stream& stream = streams_.TargetOf(call, allocation.stream);
      device = stream.state.device;
      SubmitAllocation(call, range, stream);
      break;
    }
    case MemoryKind::kPhysical: {
      std::optional<LocationItem> place;
      call.ForEachItem<LocationItem>([&](LocationItem item) { place = place.value_or(item); });
      if (!place) {
        device = streams_.CurrentDevice(call);
      } else if (place->location == LocationItem::kHost ||
                 place->location == LocationItem::kHostNuma) {
        kind = Buffer::Kind::kHost;
      } else {
        device = streams_.DeviceOf(call, place->device);
      }
      aliases_.AllocatePhysical(call, allocation, kind, device);
    }
  }
  Publish(context_, call,
          HostEvent::Allocated{kind, allocation.address, allocation.bytes,
                               streams_.Likeliest(call, device),
                               allocation.kind == MemoryKind::kPhysical});
}

// The allocation counts as a write, so that a use by a stream that does not wait for it is a race.
void HostReplay::SubmitAllocation(const KeptCall& call, Range range, Stream& stream) {
  streams_.Enqueue(stream, [=, this](Stream& target) {
    order_.Submit(target.id, [=, this, task = streams_.TaskOf(call.site, target)](Agent& agent) {
      const CallerScope scope(context_, task);
      Block* block = allocations_.Allocate(call, Buffer::Kind::kDevice, range, task.stream->device);
      if (block == nullptr) return;
      block->is_stream_ordered = true;
      history_.Start(task, 0, agent);
      block->ForEachBacking(block->range, [&](const Block& backing, Range part) {
        history_.Record(backing, {call.site, {}, AccessKind::kWrite, part}, Box::Of(part));
      });
    });
  });
}

bool HostReplay::Free(const KeptCall& call, const Deallocation& freed) {
  const bool is_physical = freed.kind == MemoryKind::kPhysical;
  const auto kind = freed.kind == MemoryKind::kHost ? Buffer::Kind::kHost : Buffer::Kind::kDevice;
  if (is_physical) {
    if (call.status() == 0) aliases_.FreePhysical(call, freed.address);
  } else if (freed.address == 0) {
    return true;
  } else if (freed.kind == MemoryKind::kStreamOrdered && call.status() == 0) {
    streams_.Enqueue(streams_.TargetOf(call, freed.stream), [=, this](Stream& target) {
      order_.Submit(target.id, [=, this, task = streams_.TaskOf(call.site, target)](Agent& agent) {
        const CallerScope scope(context_, task);
        allocations_.Free(call, kind, freed.address, agent);
      });
    });
  } else if (!allocations_.Free(call, kind, freed.address, order_.host())) {
    return false;
  }
  if (call.status() == 0)
    Publish(context_, call, HostEvent::Freed{kind, freed.address, is_physical});
  return true;
}

void HostReplay::EnterControl(const KeptCall& call, rtGeneralCtrl row) {
  constexpr uint64_t kTaskListWithFlag = 2, kTaskList = 3;
  // These clear a status, name a stream, or concern only caches.
  constexpr std::array<uint64_t, 5> kHarmless{5, 9, 10, 12, 15};
  if ((row.type == kTaskListWithFlag || row.type == kTaskList) && call.list.size() > 1) {
    launches_.Submit(call, call.list[1], KernelTasks::DescribeTaskList(call));
  } else if (std::ranges::count(kHarmless, row.type) == 0) {
    EnterUnmodelled(call);
  }
}

// A guess at what such a call does could only give false findings.
void HostReplay::EnterUnmodelled(const HostCall& call) {
  const auto handle = call.Argument("stream");
  Stream* stream = handle ? &streams_.TargetOf(call, *handle) : nullptr;
  Graph* branching = nullptr;
  switch (call.meaning) {
    case Call::aclmdlRICaptureToModelRIBegin:
    case Call::rtStreamBeginCaptureToModel:
      streams_.BeginCapture(call, handle.value_or(0));
      [[fallthrough]];
    case Call::aclmdlRIAddCondTask:
    case Call::rtStreamAddCondTask:
    case Call::aclrtSwitchStream:
    case Call::rtStreamSwitchEx:
    case Call::rtStreamSwitchN:
    case Call::rtsSwitchStream:
    case Call::aclrtSwitchLabelByIndex:
    case Call::rtLabelSwitchByIndex:
    case Call::rtsLabelSwitchByIndex:
    case Call::rtLabelGoto:
    case Call::rtLabelGotoEx:
      if (stream != nullptr) branching = stream->graph.get();
      break;
    case Call::aclmdlRIUpdate:
    case Call::rtModelUpdate:
      branching = streams_.FindGraph(call, call.Argument("model").value_or(0));
      break;
    default:
      break;
  }
  if (branching != nullptr) {
    branching->branching = call.site;
    return;
  }
  context_.NoteGap(reason::kUnknownEffect(call.site->name()));
  // In a graph, it writes at each execution.
  const auto define = [this, process = call.process](Agent&) { allocations_.DefineAll(process); };
  if (stream == nullptr) return define(order_.host());
  streams_.Enqueue(*stream, [this, define](Stream& target) { order_.Submit(target.id, define); });
}

}  // namespace npusan
