// How the replay of one core meets the others: signals, polls, annotations and the scalar cache.
#include "analyzer/replay/launch/fallback.h"
#include "analyzer/replay/simd/core_replay.h"

namespace npusan {

View CoreReplay::Export(Clock own, const Site* signal) {
  history_.Publish();
  // A signal takes a number of the scalar pipe, so that a view tells which signals it has seen.
  if (own[Pipe::kScalar] == order_.started(Pipe::kScalar)) ++own[Pipe::kScalar];
  own.entries[Clock::kScalarIssued] = order_.Number(Pipe::kScalar);
  launch_->history.sent.Add(core(), signal, order_.Release(Pipe::kAll));
  View view = view_;
  view.Join(core(), own);
  return view;
}

void CoreReplay::Import(const View& view) {
  history_.Publish();
  view_.Join(view);
  ++view_changes_;
  order_.Acquire(Pipe::kAll, view_.Of(core()));
}

void CoreReplay::Wake(std::vector<uint32_t>& cores) {
  launch_->woken.insert(launch_->woken.end(), cores.begin(), cores.end());
  cores.clear();
}

void CoreReplay::SignalCores(const Event& event, Pipe pipe) {
  const CoreFlag flag = CoreFlag::Of(event.instruction.As<forms::CoreSignal>());
  Signal sent{Export(order_.Release(pipe), event.site), event.site, core()};
  if (!edge_shards_.empty()) sent.sets.push_back({core(), event.record});
  launch_->flags.Signal(core(), flag, std::move(sent),
                        [&](uint32_t receiver, const Signal& signal) {
                          launch_->counters.Raise(receiver, flag.id, signal);
                          launch_->woken.push_back(receiver);
                        });
}

bool CoreReplay::TryWait() {
  const Op op = event_.instruction.op();
  if (launch_->is_partial && op != Op::wait_flag_dev) {
    state_ = State::kCutOff;
    return false;
  }
  const bool passes = op == Op::wait_flag_dev                               ? TryTakeSignal()
                      : op == Op::npusan_poll || op == Op::npusan_poll_test ? TryStartPoll()
                                                                            : TryTakeAnnotation();
  state_ = passes ? State::kRunning : State::kWaiting;
  return passes;
}

bool CoreReplay::TryTakeSignal() {
  const uint32_t flag = event_.instruction.operands[0] % CoreFlag::kCount;
  const auto signal = launch_->flags.TryWait(core(), flag);
  if (!signal) return false;
  Import(signal->view);
  for (const SyncEdge::End& set : signal->sets) {
    for (Shard* shard : edge_shards_) shard->OnSyncEdge({set, {core(), event_.record}});
  }
  launch_->counters.Lower(core(), flag, order_.Number(Pipe::kScalar), event_.site);
  return true;
}

void CoreReplay::PostAnnotation(const Event& event, Pipe pipe) {
  launch_->annotations.Post(core(), event.instruction, Export(order_.Release(pipe), event.site));
  Wake(launch_->annotations.waiting_cores);
}

bool CoreReplay::TryTakeAnnotation() {
  const auto view = launch_->annotations.Take(core(), event_.instruction);
  if (view) {
    Import(*view);
  } else {
    launch_->annotations.waiting_cores.push_back(core());
  }
  return view.has_value();
}

bool CoreReplay::SkipAnnotatedWait() {
  if (state_ != State::kWaiting || !AnnotatedSync::Waits(event_.instruction.op())) return false;
  state_ = State::kRunning;
  return true;
}

bool CoreReplay::TryStartPoll() {
  const std::span<const uint64_t> writes = event_.instruction.list;
  for (const uint64_t id : writes) {
    if (id == forms::kNoWrite) continue;
    PolledWrites::Write& write = launch_->polled[id];
    if (write.touch.site != nullptr) continue;
    write.waiting_cores.push_back(core());
    return false;
  }
  if (event_.instruction.op() == Op::npusan_poll_test) {
    FinishTest();
    return true;
  }
  poll_ = event_.instruction.As<forms::Poll>();
  poll_writes_.assign(writes.begin(), writes.end());
  std::erase(poll_writes_, forms::kNoWrite);
  return true;
}

// A flag that has been right before may pass the wait on its old value, unless the core knows that
// this is gone.
void CoreReplay::FinishTest() {
  const std::span<const uint64_t> list = event_.instruction.list;
  const auto is_known = [&](const PolledWrites::Write& write) {
    const Actor& writer = write.touch.actor;
    return view_.Of(writer.core)[writer.pipe] >= write.number ||
           launch_->history.IsSeenComplete(writer, write.number, core(), view_);
  };
  for (size_t i = 0; i + 1 < list.size(); i += 2) {
    if (list[i] != forms::kNoWrite &&
        (list[i + 1] == forms::kNoWrite || is_known(launch_->polled[list[i + 1]]))) {
      untested_writes_.push_back(list[i]);
    }
  }
  Observe(untested_writes_);
}

void CoreReplay::WaitOutside() {
  WaitLog* log = launch_->wait_log;
  if (launch_->context.task_order == nullptr) throw NeedsFullReplay{fallback::kWaits};
  forms::OutsideWait word = event_.instruction.As<forms::OutsideWait>();
  const Placement placement =
      launch_->placer.Find(word.address, RangeAt(word.address, 1), AccessKind::kRead).placement;
  if (log == nullptr || placement.block == nullptr) return;
  word.address += placement.shift;
  log->waits.push_back({log->MomentOf(launch_->task(), core(), ShownBy(Pipe::kScalar, 0), view_),
                        event_.site, placement.block, word, log->uses.size()});
  order_.Number(Pipe::kScalar);
  launch_->has_waited_outside |= word.least != 0 || word.most != 0;
}

void CoreReplay::NoteStored() {
  WaitLog* log = launch_->wait_log;
  if (log == nullptr || log->is_full) return;
  uint64_t address = event_.instruction.As<forms::Stored>().address;
  address += launch_->placer.Find(address, RangeAt(address, 1), AccessKind::kWrite).placement.shift;
  for (const uint64_t word : event_.instruction.list) {
    log->changes[{launch_->task(), core(), address}].push_back(
        {static_cast<int32_t>(word >> 32), static_cast<int32_t>(word)});
    address += sizeof(uint32_t);
  }
}

void CoreReplay::LogForOtherTasks(const Event& event, uint32_t number) {
  const auto is_in_gm = [](const Placement& placement) { return placement.block != nullptr; };
  if (std::ranges::none_of(event.placements, is_in_gm)) return;
  WaitLog& log = *launch_->wait_log;
  log.Add(part_inside_.Of(event),
          log.MomentOf(launch_->task(), core(), ShownBy(event.actor.pipe, number), view_), number);
  // The task that it has waited for may be replayed later, and may write what it reads.
  for (size_t i = 0; i < event.placements.size() && launch_->has_waited_outside; ++i) {
    const Access& access = event.footprint->accesses[i];
    const Placement& placement = event.placements[i];
    if (is_in_gm(placement) && placement.fault == Placement::Fault::kNone && access.reads()) {
      launch_->context.Tell(&Checker::OnUnseenWrite, *placement.block, access.hull);
    }
  }
}

CoreReplay::Role CoreReplay::TakeRole() {
  const bool is_seen = launch_->polled.NextSeen(core(), records_) == records_;
  if (poll_ && event_.effect != Effect::kScalar && !launch_->polled.IsTested(*event_.site)) {
    poll_.reset();
  }
  const Role role{poll_ ? 1U : 0U, is_seen ? 1U : 0U, records_};
  next_seen_ = launch_->polled.NextSeen(core(), records_ + 1);
  if (poll_) FinishPoll();
  poll_.reset();
  return role;
}

void CoreReplay::FinishPoll() {
  if (event_.effect != Effect::kScalar) {
    untested_writes_.insert(untested_writes_.end(), poll_writes_.begin(), poll_writes_.end());
    return;
  }
  for (const uint64_t id : poll_writes_) {
    const PolledWrites::Write& write = launch_->polled[id];
    const Actor& writer = write.touch.actor;
    if (poll_->never_refreshed == 0 || event_.placements.empty() || writer.core == core() ||
        view_.Of(writer.core)[writer.pipe] >= write.number) {
      continue;
    }
    const Range bytes = event_.footprint->accesses[0].hull;
    launch_->context.Tell(
        &Checker::OnConflict,
        Conflict{Conflict::Kind::kStaleLine,
                 write.touch,
                 {event_.site, {writer.launch, core(), Pipe::kScalar}, AccessKind::kRead, bytes},
                 Space::kGm,
                 bytes,
                 event_.placements[0].buffer});
  }
  Observe(poll_writes_);
}

void CoreReplay::Observe(std::vector<uint64_t>& writes) {
  if (writes.empty()) return;
  const uint32_t tick = order_.Number(Pipe::kScalar);
  for (const uint64_t id : writes) {
    const PolledWrites::Write& write = launch_->polled[id];
    const Actor& writer = write.touch.actor;
    Import(write.view);
    if (writer.core == core()) continue;
    if (write.cached) launch_->cached_stores.Seen(write.touch, write.number, event_, tick);
    if (view_.Of(writer.core)[writer.pipe] < write.number) {
      launch_->history.NoteComplete(writer, write.number, core(), tick);
    }
  }
  writes.clear();
}

// What was complete when a write started is complete when it is seen. Earlier work of its own pipe
// need not be, and then the write is an exception that no clock can state.
Clock CoreReplay::ShownBy(Pipe pipe, uint32_t number) const {
  Clock clock = order_.Release(pipe);
  const uint32_t complete = order_.Known(pipe)[pipe];
  if (pipe != Pipe::kScalar && complete + 1 < number) clock[pipe] = complete;
  return clock;
}

void CoreReplay::ShowToPolls(const Event& event, uint64_t record, uint32_t number) {
  const Access& target = event.footprint->accesses[0];
  PolledWrites::Write& write = launch_->polled[InstructionId{core(), record}.Packed()];
  write.touch = {event.site, event.actor, target.kind, target.hull};
  write.number = number;
  write.cached = target.cached;
  write.view = Export(ShownBy(event.actor.pipe, number), event.site);
  Wake(write.waiting_cores);
}

void CoreReplay::FlushCache(const Event& event) {
  const uint64_t address = event.instruction.As<forms::CacheFlush>().address;
  uint64_t shift = 0;
  if (!unshifted_.Contains(address)) {
    const auto line = launch_->placer.Find(address, RangeAt(address, 1), AccessKind::kRead);
    shift = line.placement.shift;
    if (line.is_uniform) unshifted_ = line.placement.bounds;
  }
  const uint32_t tick = order_.Number(Pipe::kScalar);
  cache_.Flush(event, tick, view_, shift);
  if (launch_->wait_log == nullptr) return;
  const Range line =
      RangeAt((address + shift) / kCacheLineBytes * kCacheLineBytes, kCacheLineBytes);
  const bool is_entire = event.instruction.As<forms::CacheFlush>().entire != 0;
  launch_->wait_log->Flush(launch_->task(), core(), is_entire ? Range{0, UINT64_MAX} : line, tick);
}

void CoreReplay::CheckCaches(const Event& event, uint32_t number, bool polls) {
  const Knowledge known{core(), order_.Known(event.actor.pipe), view_};
  const std::vector<Access>& accesses = event.footprint->accesses;
  for (size_t i = 0; i < accesses.size(); ++i) {
    const Access& access = accesses[i];
    const Placement& placement = event.placements[i];
    if (placement.block == nullptr || placement.fault != Placement::Fault::kNone) continue;
    const bool may_follow_stores = event.effect != Effect::kScalar || !view_.empty();
    if (!polls && may_follow_stores && launch_->cached_stores.MayOverlap(access.hull)) {
      launch_->cached_stores.Check(event, i, known, launch_->context);
    }
    if (!access.cached) continue;
    if (cache_.IsBehind(known.own, view_changes_)) {
      history_.Publish();
      cache_.Learn(known, view_changes_);
    }
    cache_.Use(event, number, polls);
  }
}

}  // namespace npusan
