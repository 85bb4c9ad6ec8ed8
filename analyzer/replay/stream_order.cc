#include "analyzer/replay/stream_order.h"

#include <utility>

namespace npusan {

StreamOrder::StreamId StreamOrder::AddStream() {
  streams_.emplace_back();
  streams_.back().agent.id = streams_.size();
  return streams_.size() - 1;
}

void StreamOrder::Submit(StreamId stream, Work work) {
  Add(stream, {host_.clock, std::move(work)});
}

void StreamOrder::SubmitWait(StreamId stream, std::shared_ptr<const Marker> marker,
                             const Site* site) {
  Add(stream, {host_.clock, nullptr, std::move(marker), site});
}

void StreamOrder::SubmitMark(StreamId stream, std::shared_ptr<Marker> marker) {
  Submit(stream, [marker = std::move(marker)](Agent& agent) { *marker = {true, agent.clock}; });
}

std::shared_ptr<Marker> StreamOrder::Mark(StreamId stream) {
  auto marker = std::make_shared<Marker>();
  SubmitMark(stream, marker);
  return marker;
}

bool StreamOrder::TryRun(Stream& stream, const Task& task) {
  if (task.awaited != nullptr) {
    if (!task.awaited->reached) return false;
    stream.agent.clock.Join(task.awaited->clock);
  }
  stream.agent.clock.Join(task.submitted);
  if (task.work) task.work(stream.agent);
  return true;
}

void StreamOrder::Add(StreamId id, Task task) {
  if (!streams_[id].held.empty() || !TryRun(streams_[id], task)) {
    streams_[id].held.push_back(std::move(task));
    blocked_.insert(id);
    return;
  }
  for (bool progress = true; std::exchange(progress, false);) {
    for (auto it = blocked_.begin(); it != blocked_.end();) {
      Stream& stream = streams_[*it];
      for (; !stream.held.empty() && TryRun(stream, stream.held.front()); stream.held.pop_front()) {
        progress = true;
      }
      it = stream.held.empty() ? blocked_.erase(it) : std::next(it);
    }
  }
}

std::vector<BlockedWait> StreamOrder::BlockedWaits() const {
  std::vector<BlockedWait> waits;
  waits.reserve(blocked_.size());
  for (const StreamId id : blocked_) waits.push_back({streams_[id].held.front().site});
  return waits;
}

}  // namespace npusan
