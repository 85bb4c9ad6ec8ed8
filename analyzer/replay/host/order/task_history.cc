#include "analyzer/replay/host/order/task_history.h"

namespace npusan {

void TaskHistory::Start(const Task& task, uint32_t launch, Agent& agent) {
  tasks_.push_back({task, launch, agent.id});
  if (awaited) awaited->Start(count(), agent);
  agent.clock.Set(agent.id, tasks_.back().number = count());
  if (keeps_clocks) clocks_.push_back(agent.clock);
  agent_ = &agent;
}

bool TaskHistory::Follows(const Epoch& earlier, Space, Range) const {
  if (earlier.task <= forgotten_) return true;
  return earlier.task < count() &&
         agent_->clock[tasks_[earlier.task - 1 - forgotten_].agent] >= earlier.task;
}

void TaskHistory::ForgetComplete(const HostClock& clock) {
  if (awaited) {
    if (!awaited->IsIdle(clock)) return;
    awaited->Settle();
  }
  // A wait on memory asks for its writers, however old.
  if (keeps_clocks) return;
  for (; !tasks_.empty() && tasks_.front().number <= clock[tasks_.front().agent]; ++forgotten_) {
    tasks_.pop_front();
  }
}

Actor TaskHistory::ActorOf(const Entry& task) const {
  return {task.launch == 0 ? nullptr : &context_.launches.Keep(task.launch)};
}

const Site* TaskHistory::CollectiveBetween(const Task& first, const Task& second) const {
  const bool share_device = first.stream == nullptr || second.stream == nullptr ||
                            first.stream->device == second.stream->device;
  if (first.caller->process == second.caller->process && share_device) return nullptr;
  for (const Task* task : {&second, &first}) {
    const auto found = collectives.find(task->caller->process);
    if (found != collectives.end()) return found->second;
  }
  return nullptr;
}

// Calls visit(task, touch, bytes) for earlier accesses that need an order and lack it.
template <typename KnownOf, typename Visit>
void TaskHistory::ForEachUnordered(const Block& block, AccessKind kind, const Box& box,
                                   KnownOf&& known_of, Visit&& visit) const {
  const Range hull = box.hull();
  block.history->accesses.ForEachSuspect(
      kind, hull, known_of, [&](const Track& track, uint32_t known) {
        const auto hit = track.Find(known, box, hull);
        if (!hit) return;
        const Entry& task = tasks_.at(hit->number - 1 - forgotten_);
        visit(task, Touch{track.site, ActorOf(task), track.kind, hit->hull}, hit->bytes);
      });
}

void TaskHistory::Check(const Block& block, const Touch& touch, const Box& box,
                        const Agent& agent) {
  const Entry& current = tasks_.back();
  const uint32_t own = current.launch != 0 ? current.number : current.number - 1;
  const auto known_of = [&](uint32_t other) {
    return other == agent.id ? own : agent.clock[other];
  };
  const auto report = [&](const Entry& task, const Touch& earlier, Range bytes) {
    if (current.launch != 0) context_.launches.Keep(current.launch);
    Conflict conflict{Conflict::Kind::kRace, earlier, touch, Space::kGm, bytes, &block};
    conflict.earlier_task = &task;
    conflict.later_task = &current;
    conflict.may_be_ordered_by = CollectiveBetween(task, current);
    const auto& retired = block.history->retired;
    const auto found = FirstEndingAfter(retired, bytes.begin);
    if (found == retired.end() || found->first >= bytes.end ||
        found->second.tasks_before < task.number) {
      if (!polls_.contains({task.number, earlier.site}) && !(awaited && awaited->Defer(conflict)))
        context_.Tell(&Checker::OnConflict, conflict);
    } else if (!found->second.was_checked) {
      conflict.buffer = &found->second;
      context_.Tell(&Checker::OnReuseInFlight, conflict);
    }
  };
  ForEachUnordered(block, touch.kind, box, known_of, report);
}

Track& TaskHistory::TrackOf(const Block& block, const Touch& touch) const {
  const uint32_t agent = tasks_.back().agent;
  BlockHistory& history = *block.history;
  Track*& track = history.tracks[{touch.site, agent, touch.kind}];
  if (track == nullptr) track = &history.accesses.AddTrack(touch.site, agent, touch.kind);
  return *track;
}

void TaskHistory::Record(const Block& block, const Touch& touch, const Box& box) {
  if (awaited) awaited->Add(block, touch, box);
  block.history->accesses.Record(TrackOf(block, touch), box, touch.hull, count(), true);
}

void TaskHistory::Take(LaunchHistory::SharedTrack& shared, const Launch& launch,
                       const Agent& agent) {
  shared.runs.ForgetOrder();
  const auto& [origin, runs, first_block] = shared;
  const Block& block = *origin.block;
  AccessHistory& accesses = block.history->accesses;
  bool has_suspects = false;
  if (origin.polls) {
    polls_.emplace(count(), origin.site);
  } else {
    accesses.ForEachSuspect(
        origin.kind, runs.hull(), [&](uint32_t other) { return agent.clock[other]; },
        [&](const Track&, uint32_t) { has_suspects = true; });
  }
  Track& track = TrackOf(block, {origin.site, {}, origin.kind});
  // A few runs are often neighbours, and are joined.
  constexpr size_t kFewRuns = 128;
  const bool are_few = runs.size() <= kFewRuns;
  if (has_suspects || are_few) {
    runs.ForEach([&](const Run& run, uint32_t core) {
      const Box box = run.Bytes();
      const Actor actor{&launch, core, origin.pipe};
      if (has_suspects) Check(block, {origin.site, actor, origin.kind, run.hull}, box, agent);
      if (are_few) accesses.Record(track, box, run.hull, count(), true);
    });
  }
  if (!are_few) accesses.Record(track, shared.runs, count());
}

void TaskHistory::CheckFree(const Block& block, Range range, const Buffer& buffer,
                            const Agent& agent, const std::function<bool(const Entry&)>& counts) {
  ForEachUnordered(
      block, AccessKind::kWrite, Box::Of(range), [&](uint32_t other) { return agent.clock[other]; },
      [&](const Entry& task, const Touch& touch, Range) {
        if (awaited && awaited->IsOver(task.number, touch, block, range, agent.clock)) return;
        if (!counts || counts(task)) context_.Tell(&Checker::OnFreeInFlight, buffer, touch);
      });
}

void TaskHistory::Retire(const Block& block, Range range, const Buffer& buffer, uint64_t shift,
                         bool was_checked) const {
  Retired retired{buffer, count(), was_checked};
  retired.range = range;
  retired.shift = shift;
  EraseOverlapping(block.history->retired, range);
  block.history->retired[range.begin] = retired;
}

bool TaskHistory::WasUsedAfter(uint32_t tasks, const Block& block, Range range) const {
  bool was_used = false;
  block.history->accesses.ForEachSuspect(
      AccessKind::kWrite, range, [&](uint32_t) { return tasks; },
      [&](const Track& track, uint32_t) {
        was_used = was_used || track.Find(tasks, Box::Of(range), range);
      });
  return was_used;
}

void TaskHistory::ForEachWriter(const Block& block, Range range,
                                const std::function<void(const Entry&)>& visit) const {
  ForEachUnordered(
      block, AccessKind::kRead, Box::Of(range), [](uint32_t) { return 0U; },
      [&](const Entry& task, const Touch&, Range) { visit(task); });
}

}  // namespace npusan
