#include "analyzer/replay/simd/core_replay.h"

#include <algorithm>

#include "analyzer/wording.h"
#include "common/isa/vendor_forms.h"
#include "common/trace/limits.h"
#include "common/trace/reasons.h"

namespace npusan {

void CoreReplay::Start(LaunchState& launch, uint32_t core, std::span<const InstructionChunk> chunks,
                       Shards shards) {
  launch_ = &launch;
  state_ = State::kRunning;
  cursor_.Start(launch.context.trace.sites, chunks);
  event_ = {.actor = {&launch.launch, core}, .registers = &registers_, .order = &ordering_};
  ordering_.launch = &launch;
  registers_ = {};
  queues_.Clear();
  order_ = {};
  view_.Clear();
  view_changes_ = 0;
  issued_ = {};
  records_ = 0;
  next_seen_ = launch.polled.NextSeen(core, 0);
  poll_.reset();
  untested_writes_.clear();
  cache_.Start(launch.cached_stores, launch.history, launch.context);
  unshifted_ = {};
  replaced_flags_.clear();
  bounds_.Start(launch, launch.launch.shape.KindOf(core));
  history_.Start(launch, core, view_);
  shards_ = std::move(shards);
  access_shards_.clear();
  control_shards_.clear();
  edge_shards_.clear();
  for (const std::unique_ptr<Shard>& shard : shards_) {
    if (shard->wants_accesses) access_shards_.push_back(shard.get());
    if (shard->wants_controls) control_shards_.push_back(shard.get());
    if (shard->wants_edges) edge_shards_.push_back(shard.get());
  }
}

template <typename... Parts>
void CoreReplay::CutOff(const Reason& reason, const Parts&... parts) {
  launch_->context.NoteGap(reason(parts..., Where(*event_.site)));
  state_ = State::kCutOff;
}

void CoreReplay::Advance() {
  if (state_ == State::kWaiting && !TryWait()) return;
  Coverage& coverage = launch_->context.coverage;
  while (state_ == State::kRunning) {
    event_.site = cursor_.Next(event_.instruction);
    if (event_.site == nullptr) {
      state_ = State::kCutOff;
    } else if (event_.instruction.info == nullptr) {
      CutOff(reason::kNewerInstruction, event_.site->code);
    } else {
      event_.record = records_;
      event_.effect = event_.instruction.info->effect;
      coverage.instructions += event_.effect != Effect::kNote ? 1 : 0;
      const Op op = event_.instruction.op();
      if (op == Op::set_flag || op == Op::wait_flag) {
        IssueFlag(op == Op::wait_flag);
      } else {
        event_.instruction.info->touches_memory() ? IssueAccess() : IssueControl();
      }
      ++records_;
    }
  }
  history_.Publish();
}

// To the core's other pipes and to other cores, the stretch's accesses are work of the vector pipe.
void CoreReplay::BeginStretch(SimtReplay& simt) {
  SimtReplay::Stretch stretch{core(), &event_.instruction, &cursor_, shards_};
  if (records_ > 1) {
    stretch.share = [this](const Event& access) {
      SiteState& site = launch_->sites.Of(*access.site);
      launch_->sites.Reserve(site, access.placements.size());
      history_.Add(access, site, order_, false);
    };
  }
  const bool begins = queues_.RunsAtOnce(Pipe::kVector) && simt.Begin(std::move(stretch));
  state_ = begins ? State::kInStretch : State::kCutOff;
}

void CoreReplay::EndStretch(SimtReplay::State ending) {
  // Stuck threads stay in their stretch.
  if (ending == SimtReplay::State::kCutOff) state_ = State::kCutOff;
  if (ending != SimtReplay::State::kFinished) return;
  // A stream that begins with a stretch ends with it, and has no registers to look at.
  state_ = records_ > 1 ? State::kRunning : State::kFinished;
  if (state_ == State::kFinished) shards_.clear();
}

void CoreReplay::IssueAccess() {
  SiteState& site = launch_->sites.Of(*event_.site);
  const Footprint& footprint = site.footprint.Get(event_.instruction, registers_);
  if (footprint.refused) return CutOff(reason::kUnknownVariant, event_.site->name());
  launch_->sites.Reserve(site, footprint.accesses.size());
  event_.footprint = &footprint;
  bounds_.Place(event_, site);
  if (bounds_.buffers().is_broken()) return CutOff(reason::kQueueBroken);
  for (size_t i = 0; i < footprint.accesses.size(); ++i) {
    // What is out of bounds is never walked.
    const Access& access = footprint.accesses[i];
    if ((access.runs > limits::kRunsOfAccess ||
         (access.cached && access.data_bytes > limits::kCachedBytesOfAccess)) &&
        event_.placements[i].fault == Placement::Fault::kNone) {
      return CutOff(reason::kAccessTooLarge);
    }
  }
  const Role role = poll_ || records_ >= next_seen_ ? TakeRole() : Role();
  const Pipe pipe = event_.instruction.info->pipe;
  if (!queues_.RunsAtOnce(pipe)) return Enqueue(role);
  event_.actor.pipe = pipe;
  ++issued_[Index(pipe)];
  RunAccess(event_, site, role);
}

inline void CoreReplay::ShowControl(Pipe pipe) {
  event_.footprint = nullptr;
  event_.placements = {};
  event_.behind_wait = !queues_.idle();
  event_.actor.pipe = pipe;
  event_.position_in_pipe = issued_[Index(pipe)] + issued_[Index(Pipe::kAll)];
  for (Shard* shard : control_shards_) shard->OnControl(event_);
}

inline void CoreReplay::TakeFlag(const FlagClock& set, const Event& wait, Pipe pipe) {
  order_.Acquire(pipe, set.clock);
  for (Shard* shard : edge_shards_)
    shard->OnSyncEdge({{core(), set.record}, {core(), wait.record}});
}

// Most instructions are these, and most of them find nothing held.
inline void CoreReplay::IssueFlag(bool waits) {
  const PipeFlag flag = PipeFlag::OfPlain(event_.instruction);
  const Pipe pipe = waits ? flag.to : flag.from;
  ShowControl(pipe);
  const uint32_t ticket = queues_.TryPass(flag.index(), waits);
  if (ticket == 0) return Enqueue({});
  ++issued_[Index(pipe)];
  FlagClock& set = flags_[flag.index()];
  if (waits) return TakeFlag(set, event_, pipe);
  set = {order_.Release(pipe), ticket, records_};
}

void CoreReplay::IssueControl() {
  const Op op = event_.instruction.op();
  if (op != Op::npusan_simt_begin) ShowControl(PipeOf(event_.instruction));
  if (event_.effect == Effect::kRegister) {
    registers_.Apply(event_.instruction);
    if (!ClearsUnitFlags(event_.instruction)) return;
    queues_.ClearUnitFlags();
    RunReleased();
  } else if (event_.effect == Effect::kNote) {
    Note();
  } else if (op == Op::wait_flag_dev) {
    ++issued_[Index(Pipe::kScalar)];
    TryWait();
  } else {
    Enqueue({});
    if (AnnotatedSync::Waits(op) && state_ == State::kRunning) TryWait();
  }
}

void CoreReplay::Note() {
  const Instruction& note = event_.instruction;
  switch (note.op()) {
    case Op::npusan_poll:
      TryWait();
      return;
    case Op::npusan_poll_test:
      note.list.empty() ? Observe(untested_writes_) : void(TryWait());
      return;
    case Op::npusan_outside_wait:
      return WaitOutside();
    case Op::npusan_stored:
      return NoteStored();
    case Op::npusan_endless_poll:
      state_ = State::kEndlessPoll;
      return;
    case Op::npusan_end:
      cache_.Flush(event_, UINT32_MAX, view_, 0);
      state_ = queues_.idle() ? State::kFinished : State::kStuck;
      if (state_ == State::kFinished) bounds_.buffers().Finish(event_.actor);
      return;
    case Op::npusan_simt_begin:
      state_ = State::kAtStretch;
      return;
    case Op::npusan_rest:
      state_ = queues_.idle() ? State::kResting : State::kStuck;
      return;
    case Op::npusan_undecoded: {
      const std::string what(note.list.begin(), note.list.end());
      if (note.As<forms::Undecoded>().goes_on == 0) return CutOff(reason::kUndecodedRecord, what);
      launch_->context.NoteGap(reason::kPartlyDecodedRecord(what, Where(*event_.site)));
      return;
    }
    case Op::npusan_tensor:
      return bounds_.AddTensor(note.As<forms::Tensor>());
    case Op::npusan_view:
      return bounds_.AddView(note.As<forms::View>());
    case Op::npusan_endless_alloc:
      state_ = State::kStuck;
      [[fallthrough]];
    case Op::npusan_buffer:
    case Op::npusan_too_many_buffers:
    case Op::npusan_alloc_tensor:
    case Op::npusan_enqueue:
    case Op::npusan_dequeue:
    case Op::npusan_free_tensor:
      bounds_.buffers().Note(event_);
      if (bounds_.buffers().is_broken()) CutOff(reason::kQueueBroken);
      return;
    case Op::npusan_unsupported:
      return CutOff(reason::kNotSimulated, std::string(note.list.begin(), note.list.end()));
    case Op::trap:
      return CutOff(reason::kTrap, CauseOfTrap(note));
    default:
      return;
  }
}

void CoreReplay::Enqueue(Role role) {
  const Queues::Slot slot = queues_.Issue(event_.instruction, event_.footprint);
  event_.actor.pipe = slot.pipe;
  ++issued_[Index(slot.pipe)];
  if (!queues_.Start(slot)) return Hold(slot, role);
  Run(slot, event_, role);
  if (!queues_.idle()) RunReleased();
}

void CoreReplay::RunReleased() {
  queues_.Release([this](const Queues::Slot& released, HeldWork& work) {
    work.event.instruction.operands = work.operands.data();
    work.event.instruction.list = work.list;
    work.event.registers = &work.registers;
    if (work.event.footprint != nullptr) work.event.footprint = &work.footprint;
    work.event.placements = work.placements;
    Run(released, work.event, work.role);
  });
  if (queues_.idle()) replaced_flags_.clear();
}

void CoreReplay::Hold(const Queues::Slot& slot, Role role) {
  const Instruction& instruction = event_.instruction;
  HeldWork work{launch_->context.coverage.instructions,
                event_,
                {},
                {instruction.list.begin(), instruction.list.end()},
                registers_,
                event_.footprint == nullptr ? Footprint() : *event_.footprint,
                {event_.placements.begin(), event_.placements.end()},
                role};
  std::copy_n(instruction.operands, instruction.info->operands.size(), work.operands.begin());
  queues_.Hold(slot, std::move(work));
  if (queues_.stuck()) state_ = State::kStuck;
}

void CoreReplay::Run(const Queues::Slot& slot, const Event& event, Role role) {
  event.footprint == nullptr ? RunSync(slot, event)
                             : RunAccess(event, launch_->sites.Of(*event.site), role);
}

inline void CoreReplay::RunAccess(const Event& event, const SiteState& site, Role role) {
  if (event.footprint->accesses.empty()) {
    for (Shard* shard : control_shards_) shard->OnControl(event);
    return;
  }
  if (event.instruction.op() != Op::npusan_untimed) Order(event, site, role);
  ordering_.event = &event;
  for (Shard* shard : access_shards_) shard->OnAccess(event);
}

inline void CoreReplay::Order(const Event& event, const SiteState& site, Role role) {
  if (role.is_seen) history_.Publish();
  const uint32_t number = history_.Add(part_inside_.Of(event), site, order_, role.polls);
  const bool concerns_caches =
      event.effect != Effect::kScalar
          ? !launch_->cached_stores.empty()
          : event.placements[0].block != nullptr &&
                !(view_.empty() && cache_.TryRepeat(event, order_.Known(Pipe::kScalar)));
  if (concerns_caches) CheckCaches(event, number, role.polls);
  if (role.is_seen) ShowToPolls(event, role.record, number);
  if (launch_->wait_log != nullptr) LogForOtherTasks(event, number);
}

void CoreReplay::RunSync(const Queues::Slot& slot, const Event& event) {
  FlagClock& flag = flags_[slot.flag];
  switch (event.instruction.op()) {
    case Op::set_flag:
    case Op::hset_flag:
      if (!queues_.idle()) replaced_flags_[{slot.flag, flag.ticket}] = flag;
      flag = {order_.Release(slot.pipe), slot.ticket, event.record};
      // A virtual set only lets its wait pass.
      if (event.instruction.op() == Op::hset_flag && slot.follows == Space::kNone) flag.clock = {};
      return;
    case Op::wait_flag:
    case Op::hwait_flag:
      return TakeFlag(flag.ticket == slot.ticket ? flag : replaced_flags_[{slot.flag, slot.ticket}],
                      event, slot.pipe);
    case Op::pipe_barrier:
    case Op::dsb:
      return order_.Barrier(slot.pipe);
    case Op::ffts_cross_core_sync:
      return SignalCores(event, slot.pipe);
    case Op::dcci:
      return FlushCache(event);
    default:
      if (AnnotatedSync::Drains(event.instruction)) order_.Barrier(Pipe::kAll);
      if (AnnotatedSync::Posts(event.instruction.op())) PostAnnotation(event, slot.pipe);
  }
}

std::vector<BlockedWait> CoreReplay::BlockedWaits() const {
  const auto flag_of = [](const Queues::Held& held) {
    Instruction instruction = held.work.event.instruction;
    instruction.operands = held.work.operands.data();
    return PipeFlag::Of(instruction);
  };
  std::map<uint64_t, BlockedWait> by_position;
  for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
    const auto& queue = queues_.held(static_cast<Pipe>(pipe));
    if (queue.empty()) continue;
    const Queues::Held& head = queue.front();
    if (head.slot.uses_units) {
      by_position[head.work.position] = {head.work.event.site, head.work.event.actor};
      continue;
    }
    const PipeFlag flag = flag_of(head);
    BlockedWait& wait = by_position[head.work.position] = {
        head.work.event.site, head.work.event.actor, flag.id, flag.from};
    wait.memory = flag.memory;
    for (const Queues::Held& held : queues_.held(flag.from)) {
      if (held.slot.is_set && held.slot.flag == head.slot.flag && wait.held_set == nullptr) {
        wait.held_set = held.work.event.site;
      }
    }
  }
  std::vector<BlockedWait> waits;
  waits.reserve(by_position.size() + 1);
  for (auto& [position, wait] : by_position) waits.push_back(std::move(wait));
  if (state_ == State::kStuck && event_.instruction.op() == Op::npusan_endless_alloc) {
    const auto* held = bounds_.buffers().HeldFrom(event_.instruction.As<forms::QueueCall>().queue);
    waits.push_back({event_.site, event_.actor});
    waits.back().held_set = held == nullptr ? nullptr : held->taken;
  }
  if (state_ == State::kEndlessPoll) waits.push_back({event_.site, event_.actor});
  if (state_ == State::kWaiting && event_.instruction.op() == Op::wait_flag_dev) {
    waits.push_back({event_.site, event_.actor,
                     static_cast<uint32_t>(event_.instruction.operands[0] % CoreFlag::kCount)});
  }
  return waits;
}

}  // namespace npusan
