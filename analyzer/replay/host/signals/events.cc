#include "analyzer/replay/host/signals/events.h"

namespace npusan {

void Events::Survey(const HostCall& call) {
  if (const auto row = call.As<calls::aclrtIpcOpenEventHandle>()) imported_keys_.insert(row->key);
}

std::shared_ptr<Events::State>& Events::StateOf(const HostCall& call, uint64_t handle) {
  auto& event = events_[{call.process, handle}];
  if (event == nullptr) event = std::make_shared<State>();
  return event;
}

void Events::Create(const HostCall& call, uint64_t handle, uint64_t flags) {
  constexpr uint64_t kSync = 0x1, kExternal = 0x20;
  Destroy(call, handle);
  State& event = *StateOf(call, handle);
  event.is_external = (flags & kExternal) != 0;
  if ((flags & (kSync | kExternal)) != 0) event.latch = std::make_shared<Latch>();
}

void Events::Destroy(const HostCall& call, uint64_t handle) {
  events_.erase(Handle{call.process, handle});
}

void Events::Export(const HostCall& call, calls::aclrtIpcGetEventHandle row) {
  (exported_[row.handle] = StateOf(call, row.event))->has_unseen_side =
      !imported_keys_.contains(row.handle);
}

void Events::Import(const HostCall& call, calls::aclrtIpcOpenEventHandle row) {
  const auto found = exported_.find(row.key);
  StateOf(call, row.event) = found != exported_.end()
                                 ? found->second
                                 : std::make_shared<State>(State{.has_unseen_side = true});
}

void Events::Record(const KeptCall& call, uint64_t handle, uint64_t stream, bool is_external) {
  Stream& queue = streams_.TargetOf(call, stream);
  Publish(context_, call, HostEvent::Recorded{});
  std::shared_ptr<State> event = StateOf(call, handle);
  event->captured.reset();
  if (queue.graph != nullptr && queue.graph->is_capturing && !is_external && !event->is_external) {
    event->graph = queue.graph;
    event->captured = std::make_shared<State>();
    event = event->captured;
  }
  streams_.Enqueue(queue, [this, event, call](Stream& target) {
    event->latest = order_.Mark(target.id, &call);
    event->record = call.site;
    event->stream = &target.state;
    if (event->latch != nullptr) RecordLatch(call, event->latch, target);
    NoteRecord(target, call.site);
  });
}

void Events::RecordLatch(const KeptCall& call, const std::shared_ptr<Latch>& latch,
                         Stream& target) {
  const auto set = [latch, site = call.site, index = call.index, id = target.id](Agent& agent) {
    latch->marker = {true, agent.clock, id, index};
    latch->record = site;
    ++latch->records;
    latch->follows_reset = latch->reset.Precedes(agent);
  };
  order_.Submit(target.id, set, latch.get(), call.site);
}

StreamWait Events::WaitForLatch(const KeptCall& call, const std::shared_ptr<Latch>& latch,
                                const Stream& target) {
  const auto report = [this, latch, call, task = streams_.TaskOf(call.site, target)] {
    const CallerScope scope(context_, task);
    context_.Tell(&Checker::OnLostRecord, LostRecord{call.site, latch->record, latch->reset.site});
  };
  const auto try_pass = [=, this](Agent& agent) {
    if (!latch->marker.reached) return false;
    if (!latch->follows_reset) report();
    Take(latch->marker, call, agent);
    return true;
  };
  const auto try_explain = [=, this](Agent& agent) {
    if (!latch->wiped) return false;
    report();
    Take(*latch->wiped, call, agent);
    return true;
  };
  return {call.site, latch.get(), try_pass, try_explain};
}

void Events::Wait(const KeptCall& call, uint64_t handle, uint64_t stream, bool is_external) {
  std::shared_ptr<State> event = StateOf(call, handle);
  if (event->captured != nullptr && !is_external) {
    const std::shared_ptr<Graph> graph = event->graph.lock();
    const bool joins = graph != nullptr && graph->is_capturing;
    if (joins) Streams::Join(streams_.Of(call, stream), graph);
    event = joins ? event->captured : nullptr;
  }
  Stream& queue = streams_.TargetOf(call, stream);
  if (event == nullptr) return;
  if (event->has_unseen_side) return WaitForUnknown(call, queue);
  streams_.Enqueue(queue, [this, event, call](Stream& target) {
    if (event->latch != nullptr) {
      order_.SubmitWait(target.id, WaitForLatch(call, event->latch, target));
    } else if (const auto marker = event->latest) {
      const auto try_pass = [this, marker, call](Agent& agent) {
        if (marker->reached) Take(*marker, call, agent);
        return marker->reached;
      };
      order_.SubmitWait(target.id, {call.site, marker.get(), try_pass});
    }
    const bool is_early = event->latch != nullptr && event->record == nullptr;
    target.state.wait = is_early ? nullptr : call.site;
    target.state.awaited_record = event->record;
    target.state.awaited_stream = event->stream;
  });
}

void Events::Reset(const HostCall& call, calls::aclrtResetEvent row) {
  Stream& queue = streams_.TargetOf(call, row.stream);
  const std::shared_ptr<Latch> latch = StateOf(call, row.event)->latch;
  if (latch == nullptr) return;
  streams_.Enqueue(queue, [this, latch, site = call.site](Stream& target) {
    order_.Submit(target.id, [=, this, task = streams_.TaskOf(site, target)](Agent& agent) {
      latch->reset = history_.Stamp(task, site, agent);
      if (std::exchange(latch->records, 0) > 1) latch->wiped = latch->marker;
      latch->marker.reached = false;
    });
  });
}

void Events::Synchronize(const HostCall& call, uint64_t handle, Awaited& awaited) {
  const State& event = *StateOf(call, handle);
  if (event.has_unseen_side && event.latest == nullptr) {
    context_.NoteGap(reason::kUnknownOrder(call.site->name()));
    order_.JoinAll(awaited.clock);
  }
  if (event.latest == nullptr) return;
  awaited.Add(event.latest);
  awaited.edges.push_back({event.latest->record});
}

}  // namespace npusan
