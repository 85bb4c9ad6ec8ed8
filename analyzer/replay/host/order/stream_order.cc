#include "analyzer/replay/host/order/stream_order.h"

#include <algorithm>
#include <utility>

namespace npusan {

StreamOrder::StreamId StreamOrder::AddStream() {
  if (spare_.empty()) {
    streams_.emplace_back();
    streams_.back().agent.id = streams_.size();
    return streams_.size() - 1;
  }
  const StreamId id = spare_.back();
  spare_.pop_back();
  return id;
}

bool StreamOrder::RemoveStream(StreamId stream) {
  const Agent& agent = streams_[stream].agent;
  if (IsHeld(stream) || host_.clock[agent.id] < agent.clock[agent.id]) return false;
  spare_.push_back(stream);
  return true;
}

void StreamOrder::SubmitWait(StreamId stream, StreamWait wait) {
  streams_[stream].held.push_back(
      {host_.clock, nullptr, std::move(wait), context_.caller, context_.call});
  blocked_.insert(stream);
  RunReleased();
}

void StreamOrder::SubmitWait(StreamId stream, std::shared_ptr<const Marker> marker,
                             const Site* site) {
  const void* object = marker.get();
  SubmitWait(stream, {site, object, [marker = std::move(marker)](Agent& agent) {
                        if (marker->reached) agent.clock.Join(marker->clock);
                        return marker->reached;
                      }});
}

void StreamOrder::SubmitUnknownWait(StreamId stream, const Site* site) {
  NoteUnseenReleases();
  SubmitWait(stream, {site, site, [](Agent&) { return false; },
                      [this](Agent& agent) {
                        JoinAll(agent.clock);
                        return true;
                      }});
}

void StreamOrder::JoinAll(HostClock& clock) const {
  for (const Queue& stream : streams_) {
    if (&clock != &stream.agent.clock) clock.Join(stream.agent.clock);
  }
}

void StreamOrder::SubmitMark(StreamId stream, std::shared_ptr<Marker> marker,
                             const HostCall* record) {
  const void* object = marker.get();
  marker->stream = stream;
  const uint32_t call = record != nullptr ? record->index : kNoCall;
  if (!marker->reached) marker->record = call;
  Submit(
      stream,
      [marker = std::move(marker), stream, call](Agent& agent) {
        *marker = {true, agent.clock, stream, call};
      },
      object, record != nullptr ? record->site : nullptr);
}

std::shared_ptr<Marker> StreamOrder::Mark(StreamId stream, const HostCall* record) {
  auto marker = std::make_shared<Marker>();
  SubmitMark(stream, marker, record);
  return marker;
}

void StreamOrder::RunReleased() {
  for (bool progress = true; std::exchange(progress, false);) {
    for (auto it = blocked_.begin(); it != blocked_.end();) {
      Queue& stream = streams_[*it];
      for (; !stream.held.empty(); stream.held.pop_front()) {
        const HeldTask& task = stream.held.front();
        stream.agent.clock.Join(task.submitted);
        if (task.work) {
          task.work(stream.agent);
        } else if (!task.wait.try_pass(stream.agent)) {
          break;
        }
        progress = true;
      }
      it = stream.held.empty() ? blocked_.erase(it) : std::next(it);
    }
  }
}

void StreamOrder::Abort(StreamId stream) {
  // Ending a deadlock by force does not make it none.
  if (aborted_.waits.empty() && IsHeld(stream) && streams_[stream].held.front().host_gave_up) {
    const Chain chain = ChainFrom(stream);
    aborted_ = WaitsOf({chain.streams.rbegin(), chain.streams.rend()});
  }
  streams_[stream].held.clear();
  blocked_.erase(stream);
}

void StreamOrder::Await(StreamId stream, Awaited& awaited) {
  IsHeld(stream) ? awaited.Add(Mark(stream)) : awaited.clock.Join(streams_[stream].agent.clock);
}

void StreamOrder::Pass(StreamId stream) {
  streams_[stream].held.pop_front();
  RunReleased();
}

// Before the end, a later call may yet end any wait but those whose writers have been replayed.
bool StreamOrder::ExplainSomeWait(bool is_at_end) {
  const auto found = std::ranges::find_if(blocked_, [&](StreamId id) {
    const HeldTask& task = streams_[id].held.front();
    return (task.wait.is_on_memory || (is_at_end && !task.host_gave_up)) && task.wait.try_explain &&
           task.wait.try_explain(streams_[id].agent);
  });
  if (found == blocked_.end()) return false;
  Pass(*found);
  return true;
}

std::pair<const StreamOrder::HeldTask*, StreamOrder::StreamId> StreamOrder::ReleaseOf(
    StreamId stream) const {
  const void* object = streams_[stream].held.front().wait.object;
  for (const StreamId other : blocked_) {
    for (const HeldTask& task : streams_[other].held) {
      if (task.work && task.wait.object == object) return {&task, other};
    }
  }
  return {};
}

StreamOrder::Chain StreamOrder::ChainFrom(StreamId stream) const {
  Chain chain{{stream}};
  for (;;) {
    const auto [release, holder] = ReleaseOf(chain.streams.back());
    chain.is_cycle = release != nullptr && std::ranges::count(chain.streams, holder) != 0;
    if (release == nullptr || chain.is_cycle) return chain;
    chain.streams.push_back(holder);
  }
}

const Site* StreamOrder::Complete(const Awaited& awaited) {
  const Site* unexplained = nullptr;
  host_.clock.Join(awaited.clock);
  for (const auto& marker : awaited.markers) {
    while (!marker->reached && IsHeld(marker->stream)) {
      if (ExplainSomeWait(false)) continue;
      const StreamId cause = ChainFrom(marker->stream).streams.back();
      const HeldTask& task = streams_[cause].held.front();
      // The runtime has abandoned this wait, and reported that to an earlier call.
      if (task.host_gave_up && !task.wait.is_on_memory) break;
      Agent& agent = streams_[cause].agent;
      if (!task.wait.is_on_memory && !(task.wait.try_explain && task.wait.try_explain(agent))) {
        unexplained = task.wait.site;
        NoteUnseenReleases();
        JoinAll(agent.clock);
      }
      Pass(cause);
    }
    host_.clock.Join(marker->reached ? marker->clock : streams_[marker->stream].agent.clock);
  }
  return unexplained;
}

bool StreamOrder::GiveUp(const Awaited& awaited) {
  bool is_blocked = false;
  for (const auto& marker : awaited.markers) {
    if (marker->reached || !IsHeld(marker->stream)) continue;
    is_blocked = true;
    for (const StreamId id : ChainFrom(marker->stream).streams) {
      streams_[id].held.front().host_gave_up = true;
      // What the program does next follows from the deadlock, and is no fault of its own.
      host_.clock.Join(streams_[id].agent.clock);
    }
  }
  return is_blocked;
}

StreamOrder::Deadlock StreamOrder::Finish(bool was_stopped) {
  const auto may_have_ended = [&](StreamId id) {
    const HeldTask& task = streams_[id].held.front();
    return task.wait.is_on_memory && !task.host_gave_up;
  };
  for (;;) {
    if (ExplainSomeWait(true)) continue;
    const auto found = std::ranges::find_if(blocked_, may_have_ended);
    if (found == blocked_.end()) break;
    Pass(*found);
  }
  std::vector<StreamId> stuck;
  for (const StreamId id : blocked_) {
    const Chain chain = ChainFrom(id);
    const HeldTask& cause = streams_[chain.streams.back()].held.front();
    if (was_stopped && !chain.is_cycle && (!cause.host_gave_up || cause.wait.is_shared)) continue;
    for (auto it = chain.streams.rbegin(); it != chain.streams.rend(); ++it) {
      if (std::ranges::count(stuck, *it) == 0) stuck.push_back(*it);
    }
  }
  return stuck.empty() ? aborted_ : WaitsOf(stuck);
}

StreamOrder::Deadlock StreamOrder::WaitsOf(const std::vector<StreamId>& stuck) const {
  std::vector<BlockedWait> waits;
  waits.reserve(stuck.size());
  for (const StreamId id : stuck) {
    const HeldTask* release = ReleaseOf(id).first;
    waits.push_back({.site = streams_[id].held.front().wait.site,
                     .held_set = release == nullptr ? nullptr : release->wait.site});
  }
  const HeldTask& cause = streams_[stuck.front()].held.front();
  return {std::move(waits), cause.caller, cause.call};
}

}  // namespace npusan
