#include "analyzer/replay/host/stream_signals.h"

#include <algorithm>

namespace npusan {
namespace {

constexpr uint64_t kSyncEvent = 0x1;
constexpr uint64_t kExternalEvent = 0x20;

bool Satisfies(uint64_t held, uint64_t wanted, uint64_t mode) {
  const std::array by_mode{held >= wanted, held == wanted, (held & wanted) != 0,
                           ~(held | wanted) != 0};
  return mode < by_mode.size() && by_mode[mode];
}

}  // namespace

std::shared_ptr<StreamSignals::EventState>& StreamSignals::EventOf(const HostCall& call,
                                                                   uint64_t handle) {
  auto& event = events_[{call.process, handle}];
  if (event == nullptr) event = std::make_shared<EventState>();
  return event;
}

void StreamSignals::CreateEvent(const HostCall& call, uint64_t handle, uint64_t flags) {
  DestroyEvent(call, handle);
  EventState& event = *EventOf(call, handle);
  event.is_external = (flags & kExternalEvent) != 0;
  if ((flags & (kSyncEvent | kExternalEvent)) != 0) event.latch = std::make_shared<Marker>();
}

void StreamSignals::DestroyEvent(const HostCall& call, uint64_t handle) {
  events_.erase(Handle{call.process, handle});
}

void StreamSignals::Take(const Marker& marker, const HostCall& wait, Agent& agent) const {
  agent.clock.Join(marker.clock);
  Publish(context_, wait, HostEvent::Waited{marker.record});
}

void StreamSignals::NoteRecord(Stream& stream, const Site* site) const {
  stream.state.record = site;
  stream.state.tasks_before_record = history_.count();
}

void StreamSignals::RecordEvent(const KeptCall& call, uint64_t handle, uint64_t stream,
                                bool is_external) {
  Stream& queue = streams_.TargetOf(call, stream);
  Publish(context_, call, HostEvent::Recorded{});
  std::shared_ptr<EventState> event = EventOf(call, handle);
  event->captured.reset();
  if (queue.graph != nullptr && queue.graph->is_capturing && !is_external && !event->is_external) {
    event->graph = queue.graph;
    event->captured = std::make_shared<EventState>();
    event = event->captured;
  }
  streams_.Enqueue(queue, [this, event, call](Stream& target) {
    event->latest = order_.Mark(target.id, &call);
    event->record = call.site;
    event->stream = &target.state;
    if (event->latch != nullptr) order_.SubmitMark(target.id, event->latch, &call);
    NoteRecord(target, call.site);
  });
}

void StreamSignals::WaitEvent(const KeptCall& call, uint64_t handle, uint64_t stream,
                              bool is_external) {
  std::shared_ptr<EventState> event = EventOf(call, handle);
  if (event->captured != nullptr && !is_external) {
    const std::shared_ptr<Graph> graph = event->graph.lock();
    const bool joins = graph != nullptr && graph->is_capturing;
    if (joins) Streams::Join(streams_.Of(call, stream), graph);
    event = joins ? event->captured : nullptr;
  }
  Stream& queue = streams_.TargetOf(call, stream);
  if (event == nullptr) return;
  streams_.Enqueue(queue, [this, event, call](Stream& target) {
    const auto marker = event->latch != nullptr ? event->latch : event->latest;
    const auto try_pass = [this, marker, call](Agent& agent) {
      if (marker->reached) Take(*marker, call, agent);
      return marker->reached;
    };
    if (marker != nullptr) order_.SubmitWait(target.id, {call.site, marker.get(), try_pass});
    const bool is_early = marker != nullptr && event->record == nullptr;
    target.state.wait = is_early ? nullptr : call.site;
    target.state.awaited_record = event->record;
    target.state.awaited_stream = event->stream;
  });
}

void StreamSignals::ResetEvent(const HostCall& call, calls::aclrtResetEvent row) {
  Stream& queue = streams_.TargetOf(call, row.stream);
  const std::shared_ptr<Marker> latch = EventOf(call, row.event)->latch;
  if (latch == nullptr) return;
  streams_.Enqueue(queue, [this, latch](Stream& target) {
    order_.Submit(target.id, [latch](Agent&) { latch->reached = false; });
  });
}

void StreamSignals::SynchronizeEvent(const HostCall& call, uint64_t handle, Awaited& awaited) {
  const auto& latest = EventOf(call, handle)->latest;
  if (latest == nullptr) return;
  awaited.Add(latest);
  awaited.edges.push_back({latest->record});
}

std::shared_ptr<StreamSignals::Notify>& StreamSignals::NotifyOf(const HostCall& call,
                                                                uint64_t handle) {
  auto& notify = notifies_[{call.process, handle}];
  if (notify == nullptr) notify = std::make_shared<Notify>();
  return notify;
}

void StreamSignals::ForgetNotify(const HostCall& call, uint64_t handle) {
  notifies_.erase({call.process, handle});
}

void StreamSignals::ExportNotify(const HostCall& call, calls::aclrtNotifyGetExportKey row) {
  (exported_[row.key] = NotifyOf(call, row.notify))->is_shared = true;
}

void StreamSignals::ImportNotify(const HostCall& call, calls::aclrtNotifyImportByKey row) {
  const auto found = exported_.find(row.key);
  NotifyOf(call, row.notify) =
      found != exported_.end() ? found->second : std::make_shared<Notify>(Notify{{}, true});
}

void StreamSignals::RecordNotify(const KeptCall& call, calls::aclrtRecordNotify row) {
  Stream& queue = streams_.TargetOf(call, row.stream);
  Publish(context_, call, HostEvent::Recorded{});
  streams_.Enqueue(queue, [this, notify = NotifyOf(call, row.notify), call](Stream& target) {
    const auto record = [notify, index = call.index](Agent& agent) {
      notify->records.push_back({.clock = agent.clock, .record = index});
    };
    order_.Submit(target.id, record, notify.get(), call.site);
    NoteRecord(target, call.site);
  });
}

void StreamSignals::WaitNotify(const KeptCall& call, calls::aclrtWaitAndResetNotify row) {
  const auto submit = [this, notify = NotifyOf(call, row.notify), call](Stream& target) {
    const auto take = [this, notify, call](Agent& agent) {
      if (notify->records.empty()) return false;
      Take(notify->records.front(), call, agent);
      notify->records.pop_front();
      return true;
    };
    order_.SubmitWait(target.id, {call.site, notify.get(), take, nullptr, notify->is_shared});
    target.state.wait = nullptr;
  };
  streams_.Enqueue(streams_.TargetOf(call, row.stream), submit);
}

std::shared_ptr<StreamSignals::Cell> StreamSignals::CellOf(const HostCall& call, uint64_t address) {
  const MemoryMap& memory = allocations_.MapOf(call.process);
  Cell found{nullptr, RangeAt(address, sizeof(uint64_t))};
  if (const Block* block = memory.LiveBlockAt(address)) {
    const Mapping* mapping = Holding(block->mappings, address);
    found.block = mapping != nullptr ? mapping->backing : memory.Share(*block);
    if (mapping != nullptr) found.range = Shifted(found.range, mapping->to_backing);
  }
  auto& cell = cells_[{found.block.get(), found.range.begin}];
  if (cell == nullptr) cell = std::make_shared<Cell>(std::move(found));
  return cell;
}

void StreamSignals::WriteValue(const KeptCall& call, calls::aclrtValueWrite row) {
  Stream& queue = streams_.TargetOf(call, row.stream);
  Transfer transfer = transfers_.Describe(call);
  transfer.is_signal = true;
  const auto submit = [this, transfer, cell = CellOf(call, row.memory), call, row](Stream& target) {
    const auto write = [=, this, task = streams_.TaskOf(call.site, target)](Agent& agent) {
      transfers_.Run(transfer, task, agent);
      cell->writes.push_back({row.value, agent.id, {.clock = agent.clock, .record = call.index}});
    };
    order_.Submit(target.id, write, cell.get(), call.site);
  };
  streams_.Enqueue(queue, submit);
}

void StreamSignals::WaitValue(const KeptCall& call, calls::aclrtValueWait row) {
  const auto submit = [this, cell = CellOf(call, row.memory), call](Stream& target) {
    order_.SubmitWait(
        target.id,
        {call.site, cell.get(),
         [this, cell, call](Agent& agent) { return TakeValue(*cell, call, agent); },
         [this, cell, call](Agent& agent) { return TakeOtherWrites(*cell, call, agent); }, true});
    target.state.wait = nullptr;
  };
  streams_.Enqueue(streams_.TargetOf(call, row.stream), submit);
}

void StreamSignals::ForEachOtherWriter(
    const Cell& cell, const std::function<void(const TaskHistory::Entry&)>& visit) const {
  if (cell.block != nullptr && cell.block->history != nullptr) {
    history_.ForEachWriter(*cell.block, cell.range, visit);
  }
}

// Takes the first write that satisfies the wait, among those that it could still see.
bool StreamSignals::TakeValue(const Cell& cell, const HostCall& wait, Agent& agent) const {
  const calls::aclrtValueWait row = *wait.As<calls::aclrtValueWait>();
  uint32_t overwritten = 0;
  ForEachOtherWriter(cell, [&](const TaskHistory::Entry& task) {
    if (agent.clock[task.agent] >= task.number) overwritten = std::max(overwritten, task.number);
  });
  const Cell::Write* first = nullptr;
  for (auto it = cell.writes.rbegin(); it != cell.writes.rend(); ++it) {
    const uint32_t number = it->marker.clock[it->agent];
    if (number < overwritten) break;
    if (Satisfies(it->value, row.value, row.mode)) first = &*it;
    if (agent.clock[it->agent] >= number) break;
  }
  if (first != nullptr) Take(first->marker, wait, agent);
  return first != nullptr;
}

// A trace holds no values that kernels and copies write, so any of them may have ended the wait.
bool StreamSignals::TakeOtherWrites(const Cell& cell, const HostCall& wait, Agent& agent) const {
  bool has_any = false;
  ForEachOtherWriter(cell, [&](const TaskHistory::Entry& task) {
    if (agent.clock[task.agent] >= task.number) return;
    Take({.clock = history_.ClockOf(task), .record = task.call_index}, wait, agent);
    has_any = true;
  });
  return has_any;
}

}  // namespace npusan
