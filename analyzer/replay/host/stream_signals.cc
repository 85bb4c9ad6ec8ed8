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

std::shared_ptr<StreamSignals::HostEvent>& StreamSignals::EventOf(const HostCall& call,
                                                                  uint64_t handle) {
  auto& event = events_[{call.process, handle}];
  if (event == nullptr) event = std::make_shared<HostEvent>();
  return event;
}

void StreamSignals::CreateEvent(const HostCall& call, uint64_t flags, bool may_latch) {
  DestroyEvent(call);
  HostEvent& event = *EventOf(call, call[0]);
  event.is_external = may_latch && (flags & kExternalEvent) != 0;
  if (may_latch && (flags & (kSyncEvent | kExternalEvent)) != 0) {
    event.latch = std::make_shared<Marker>();
  }
}

void StreamSignals::DestroyEvent(const HostCall& call) {
  events_.erase(Handle{call.process, call[0]});
}

void StreamSignals::NoteRecord(Stream& stream, const Site* site) const {
  stream.state.record = site;
  stream.state.tasks_before_record = history_.count();
}

void StreamSignals::RecordEvent(const HostCall& call, bool is_external) {
  Stream& stream = streams_.Of(call, call[1]);
  std::shared_ptr<HostEvent> event = EventOf(call, call[0]);
  event->captured.reset();
  if (stream.graph != nullptr && stream.graph->is_capturing && !is_external &&
      !event->is_external) {
    event->graph = stream.graph;
    event->captured = std::make_shared<HostEvent>();
    event = event->captured;
  }
  streams_.Enqueue(stream, [this, event, site = call.site](Stream& target) {
    event->latest = order_.Mark(target.id, site);
    event->record = site;
    event->stream = &target.state;
    if (event->latch != nullptr) order_.SubmitMark(target.id, event->latch, site);
    NoteRecord(target, site);
  });
}

void StreamSignals::WaitEvent(const HostCall& call, bool is_external) {
  Stream& stream = streams_.Of(call, call[0]);
  std::shared_ptr<HostEvent> event = EventOf(call, call[1]);
  if (event->captured != nullptr && !is_external) {
    const std::shared_ptr<Graph> graph = event->graph.lock();
    if (graph == nullptr || !graph->is_capturing) return;
    Streams::Join(stream, graph);
    event = event->captured;
  }
  streams_.Enqueue(stream, [this, event, site = call.site](Stream& target) {
    const auto& marker = event->latch != nullptr ? event->latch : event->latest;
    if (marker != nullptr) order_.SubmitWait(target.id, marker, site);
    const bool is_early = marker != nullptr && event->record == nullptr;
    target.state.wait = is_early ? nullptr : site;
    target.state.awaited_record = event->record;
    target.state.awaited_stream = event->stream;
  });
}

void StreamSignals::ResetEvent(const HostCall& call) {
  const std::shared_ptr<Marker> latch = EventOf(call, call[0])->latch;
  if (latch == nullptr) return;
  streams_.Enqueue(streams_.Of(call, call[1]), [this, latch](Stream& target) {
    order_.Submit(target.id, [latch](Agent&) { latch->reached = false; });
  });
}

void StreamSignals::SynchronizeEvent(const HostCall& call, Awaited& awaited) {
  if (const auto& latest = EventOf(call, call[0])->latest) awaited.Add(latest);
}

std::shared_ptr<StreamSignals::Notify>& StreamSignals::NotifyOf(const HostCall& call) {
  auto& notify = notifies_[{call.process, call[0]}];
  if (notify == nullptr) notify = std::make_shared<Notify>();
  return notify;
}

void StreamSignals::ForgetNotify(const HostCall& call) { notifies_.erase({call.process, call[0]}); }

void StreamSignals::ExportNotify(const HostCall& call) {
  (exported_[call[1]] = NotifyOf(call))->is_shared = true;
}

void StreamSignals::ImportNotify(const HostCall& call) {
  const auto found = exported_.find(call[1]);
  NotifyOf(call) =
      found != exported_.end() ? found->second : std::make_shared<Notify>(Notify{{}, true});
}

void StreamSignals::RecordNotify(const HostCall& call) {
  const auto submit = [this, notify = NotifyOf(call), site = call.site](Stream& target) {
    order_.Submit(
        target.id, [notify](Agent& agent) { notify->records.push_back(agent.clock); }, notify.get(),
        site);
    NoteRecord(target, site);
  };
  streams_.Enqueue(streams_.Of(call, call[1]), submit);
}

void StreamSignals::WaitNotify(const HostCall& call) {
  const auto submit = [this, notify = NotifyOf(call), site = call.site](Stream& target) {
    const auto take = [notify](Agent& agent) {
      if (notify->records.empty()) return false;
      agent.clock.Join(notify->records.front());
      notify->records.pop_front();
      return true;
    };
    order_.SubmitWait(target.id, {site, notify.get(), take, nullptr, notify->is_shared});
    target.state.wait = nullptr;
  };
  streams_.Enqueue(streams_.Of(call, call[1]), submit);
}

std::shared_ptr<StreamSignals::Cell> StreamSignals::CellOf(const HostCall& call) {
  const MemoryMap& memory = allocations_.MapOf(call.process);
  Cell found{nullptr, RangeAt(call[0], sizeof(uint64_t))};
  if (const Block* block = memory.LiveBlockAt(call[0])) {
    const Mapping* mapping = Holding(block->mappings, call[0]);
    found.block = mapping != nullptr ? mapping->backing : memory.Share(*block);
    if (mapping != nullptr) found.range = Shifted(found.range, mapping->to_backing);
  }
  auto& cell = cells_[{found.block.get(), found.range.begin}];
  if (cell == nullptr) cell = std::make_shared<Cell>(std::move(found));
  return cell;
}

void StreamSignals::WriteValue(const KeptCall& call) {
  Transfer transfer = transfers_.Fill(call, call[0], sizeof(uint64_t));
  transfer.is_signal = true;
  const auto submit = [this, transfer, cell = CellOf(call), call](Stream& target) {
    const auto write = [=, this, task = streams_.TaskOf(call.site, target)](Agent& agent) {
      transfers_.Run(transfer, task, agent);
      cell->writes.push_back({call[1], agent.id, agent.clock});
    };
    order_.Submit(target.id, write, cell.get(), call.site);
  };
  streams_.Enqueue(streams_.Of(call, call[3]), submit);
}

void StreamSignals::WaitValue(const KeptCall& call) {
  const auto submit = [this, cell = CellOf(call), call](Stream& target) {
    order_.SubmitWait(target.id,
                      {call.site, cell.get(),
                       [this, cell, call](Agent& agent) { return TakeValue(*cell, call, agent); },
                       [this, cell](Agent& agent) { return TakeOtherWrites(*cell, agent); }, true});
    target.state.wait = nullptr;
  };
  streams_.Enqueue(streams_.Of(call, call[3]), submit);
}

void StreamSignals::ForEachOtherWriter(
    const Cell& cell, const std::function<void(const TaskHistory::Entry&)>& visit) const {
  if (cell.block != nullptr && cell.block->history != nullptr) {
    history_.ForEachWriter(*cell.block, cell.range, visit);
  }
}

// Takes the first write that satisfies the wait, among those that it could still see.
bool StreamSignals::TakeValue(const Cell& cell, const HostCall& wait, Agent& agent) const {
  uint32_t overwritten = 0;
  ForEachOtherWriter(cell, [&](const TaskHistory::Entry& task) {
    if (agent.clock[task.agent] >= task.number) overwritten = std::max(overwritten, task.number);
  });
  const Cell::Write* first = nullptr;
  for (auto it = cell.writes.rbegin(); it != cell.writes.rend(); ++it) {
    const uint32_t number = it->clock[it->agent];
    if (number < overwritten) break;
    if (Satisfies(it->value, wait[1], wait[2])) first = &*it;
    if (agent.clock[it->agent] >= number) break;
  }
  if (first != nullptr) agent.clock.Join(first->clock);
  return first != nullptr;
}

// A trace holds no values that kernels and copies write, so any of them may have ended the wait.
bool StreamSignals::TakeOtherWrites(const Cell& cell, Agent& agent) const {
  bool has_any = false;
  ForEachOtherWriter(cell, [&](const TaskHistory::Entry& task) {
    if (agent.clock[task.agent] >= task.number) return;
    agent.clock.Join(history_.ClockOf(task));
    has_any = true;
  });
  return has_any;
}

}  // namespace npusan
