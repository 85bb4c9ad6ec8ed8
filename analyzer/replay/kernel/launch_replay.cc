#include "analyzer/replay/kernel/launch_replay.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "analyzer/replay/kernel/speculation.h"
#include "analyzer/replay/launch/fallback.h"
#include "analyzer/wording.h"
#include "common/trace/reasons.h"

namespace npusan {

using State = CoreReplay::State;

bool LaunchReplay::Run(const Launch& launch, const KernelInfo& kernel,
                       std::span<const InstructionChunk> chunks, Placer& placer) {
  if (!chunks.empty() && chunks.back().core >= launch.shape.cores()) {
    context_.NoteGap(reason::kTooManyCores());
  }
  const bool may_raise_flags = context_.wait_log != nullptr && context_.wait_log->has_peers;
  const char* cause =
      may_raise_flags ? fallback::kWaits : speculation_->TryRun(launch, kernel, placer, history_);
  const bool finished =
      cause == nullptr || RunBlocks(launch, kernel, chunks, placer, {0, launch.shape.blocks});
  if (cause != nullptr) context_.launches.Keep(launch.number);
  ++context_.replays[cause == nullptr ? "speculative" : cause];
  context_.Tell(&Checker::OnLaunchEnd, launch);
  return finished;
}

void LaunchReplay::StartCore(LaunchState& state, uint32_t core,
                             std::span<const InstructionChunk> chunks) {
  const auto own = std::ranges::equal_range(chunks, core, {}, &InstructionChunk::core);
  if (own.empty()) return;
  CoreReplay::Shards shards;
  for (Checker* checker : context_.checkers) {
    if (auto shard = checker->StartCore({&state.launch, core})) shards.push_back(std::move(shard));
  }
  if (spare_.empty()) spare_.push_back(std::make_unique<CoreReplay>());
  cores_[core] = std::move(spare_.back());
  spare_.pop_back();
  spare_bytes_ -= std::min(spare_bytes_, cores_[core]->bytes_held());
  cores_[core]->Start(state, core, {own.begin(), own.end()}, std::move(shards));
  held_bytes_ += cores_[core]->bytes_held();
  Advance(state, core);
}

bool LaunchReplay::RunBlocks(const Launch& launch, const KernelInfo& kernel,
                             std::span<const InstructionChunk> chunks, Placer& placer,
                             BlockRange blocks) {
  const LaunchShape& shape = launch.shape;
  const uint32_t count = blocks.end - blocks.first;
  LaunchState state{context_, launch, kernel, placer, sites_, history_, count != shape.blocks};
  if (has_polls_ && !state.is_partial) state.polled.Scan(context_.trace.sites, chunks);
  if (WaitLog* log = context_.wait_log;
      log != nullptr && (log->has_peers || state.polled.has_outside_waits())) {
    state.wait_log = log;
  }
  history_.Start(launch, !state.polled.empty());
  held_bytes_ = 0;
  if (cores_.size() < shape.cores()) cores_.resize(shape.cores());
  for (uint32_t block = blocks.first; block < blocks.end; ++block) {
    for (uint32_t i = 0; i < shape.vectors_per_block; ++i) {
      StartCore(state, block * shape.vectors_per_block + i, chunks);
    }
    if (shape.cubes_per_block != 0) StartCore(state, shape.vectors() + block, chunks);
    AdvanceWoken(state, block + 1 != blocks.end);
    context_.ShowProgress(launch, (block + 1.0) / shape.blocks);
  }
  while (!state.annotations.waiting_cores.empty()) {
    const uint32_t core = state.annotations.waiting_cores.front();
    std::erase(state.annotations.waiting_cores, core);
    if (cores_[core] != nullptr && cores_[core]->SkipAnnotatedWait()) state.woken.push_back(core);
    AdvanceWoken(state);
  }

  const bool finished =
      finished_.size() == count * (shape.cubes_per_block + shape.vectors_per_block);
  if (finished) {
    for (const CoreReplay::Remains& core : finished_) {
      for (const auto& shard : core.shards) shard->OnEnd(core.registers);
    }
    ReportOverflows(state);
    ReportLeftoverSignals(state);
  } else {
    ReportUnfinished(state);
    cores_.clear();
  }
  context_.coverage.CountBounds(state.bounds_used);
  finished_.clear();
  simt_.reset();
  return finished;
}

void LaunchReplay::ReportUnfinished(const LaunchState& state) const {
  const auto any_in = [&](State wanted) {
    return std::ranges::any_of(cores_,
                               [&](const auto& core) { return core && core->state() == wanted; });
  };
  const LaunchShape& shape = state.launch.shape;
  const size_t started =
      finished_.size() + cores_.size() - std::count(cores_.begin(), cores_.end(), nullptr);
  // A core that waits for one whose records are missing is no evidence of a deadlock.
  const bool lacks_records =
      any_in(State::kCutOff) || (started < shape.cores() && HasRoomForMoreBlocks(shape));
  const bool has_stuck_threads = simt_ != nullptr && simt_->ReportStuck(lacks_records);
  if ((!lacks_records || any_in(State::kStuck)) && !has_stuck_threads && !ReportDeadlock(state)) {
    context_.NoteGap(any_in(State::kResting) ? reason::kKernelHung()
                                             : reason::kPolledWriteMissing());
  }
  if (lacks_records) context_.NoteGap(reason::kLaunchCutShort());
}

void LaunchReplay::AdvanceWoken(LaunchState& state, bool more_will_start) {
  for (std::vector<uint32_t> woken;; woken.clear()) {
    woken.swap(state.woken);
    for (const uint32_t core : woken) Advance(state, core);
    if (!woken.empty()) continue;
    const auto ending = simt_ != nullptr ? simt_->RunTurns(more_will_start) : std::nullopt;
    if (!ending) return;
    cores_[ending->core]->EndStretch(ending->state);
    state.woken.push_back(ending->core);
  }
}

void LaunchReplay::Advance(LaunchState& state, uint32_t core) {
  std::unique_ptr<CoreReplay>& replay = cores_[core];
  if (replay == nullptr) return;
  // A stretch may have grown the core's buffers since they were counted.
  held_bytes_ -= std::min(held_bytes_, replay->bytes_held());
  replay->Advance();
  if (replay->state() == State::kAtStretch) {
    if (speculation_ == nullptr) throw NeedsFullReplay{fallback::kSimt};
    if (simt_ == nullptr) simt_ = SimtReplay::Make(state);
    replay->BeginStretch(*simt_);
  }
  if (replay->state() != State::kFinished) {
    return RequireRoomForCores(held_bytes_ += replay->bytes_held());
  }
  finished_.push_back(replay->TakeRemains());
  constexpr size_t kMostSpareBytes = 64 << 20;
  if (spare_bytes_ > kMostSpareBytes) return replay.reset();
  spare_bytes_ += replay->bytes_held();
  spare_.push_back(std::move(replay));
}

// Blocks that the chip has no cores for start only when others end.
bool LaunchReplay::HasRoomForMoreBlocks(const LaunchShape& shape) const {
  std::set<uint32_t> unfinished;
  for (uint32_t core = 0; core < cores_.size(); ++core) {
    if (cores_[core] != nullptr) unfinished.insert(shape.BlockOf(core));
  }
  const Chip& chip = *context_.trace.chip;
  return (unfinished.size() + 1) * shape.cubes_per_block <= chip.cube_cores &&
         (unfinished.size() + 1) * shape.vectors_per_block <= chip.vector_cores;
}

bool LaunchReplay::ReportDeadlock(const LaunchState& state) const {
  std::vector<BlockedWait> waits;
  for (const auto& core : cores_) {
    if (core != nullptr) std::ranges::move(core->BlockedWaits(), std::back_inserter(waits));
  }
  const auto op_of = [](const BlockedWait& wait) { return wait.site->instruction->op; };
  for (BlockedWait& wait : waits) {
    if (op_of(wait) != Op::wait_flag_dev) continue;
    uint32_t mode = 0;
    state.flags.ForEachOpenMeeting([&](const auto& meeting) {
      const auto [senders, receivers] = meeting.parties;
      if (meeting.flag.id != wait.flag || wait.actor.core - receivers.first >= receivers.count)
        return;
      const Site* signal = meeting.rounds.front().token.site;
      if (wait.signal == nullptr || meeting.flag.mode < mode) {
        wait.signal = signal;
        mode = meeting.flag.mode;
      }
      for (uint32_t i = 0; i < senders.count; ++i) {
        if (meeting.signals[i] == meeting.completed)
          wait.missing_cores.push_back(senders.first + i);
      }
    });
    std::ranges::sort(wait.missing_cores);
  }
  // A core whose own pipes are blocked sends no signal, so it is the cause of what others wait for.
  // A core that serves others polls for as long as they live.
  for (const Op later : {Op::wait_flag_dev, Op::npusan_endless_poll}) {
    const auto is_later = [&](const BlockedWait& wait) { return op_of(wait) == later; };
    std::vector<BlockedWait> last;
    std::ranges::copy_if(waits, std::back_inserter(last), is_later);
    std::erase_if(waits, is_later);
    std::ranges::move(last, std::back_inserter(waits));
  }
  if (!waits.empty()) context_.Tell(&Checker::OnDeadlock, std::span<const BlockedWait>(waits));
  return !waits.empty();
}

void LaunchReplay::ReportOverflows(const LaunchState& state) const {
  const auto& counters = state.counters.counters();
  for (uint32_t core = 0; core < counters.size(); ++core) {
    for (uint32_t flag = 0; flag < counters[core].size(); ++flag) {
      const SignalCounters::Counter& counter = counters[core][flag];
      // The Matmul library lets the counter of a bystander run over, which its user cannot change.
      if (counter.overflow == nullptr ||
          (state.counters.IsBystander(core, flag) && IsInHighLevelApi(*counter.overflow))) {
        continue;
      }
      context_.Tell(&Checker::OnFlagOverflow, FlagOverflow{counter.overflow,
                                                           {&state.launch, counter.overflow_sender},
                                                           counter.wait,
                                                           {&state.launch, core},
                                                           flag});
    }
  }
}

void LaunchReplay::ReportLeftoverSignals(const LaunchState& state) const {
  // By sender, flag, and the receiver or else the mode.
  std::map<std::tuple<uint32_t, uint32_t, int64_t>, const Site*> leftovers;
  state.flags.ForEachPending([&](uint32_t core, uint32_t flag, const auto& signals) {
    if (state.counters.IsBystander(core, flag)) return;
    leftovers[{signals.back().sender, flag, core}] = signals.back().site;
  });
  state.flags.ForEachOpenMeeting([&](const auto& meeting) {
    const Signal& signal = meeting.rounds.back().token;
    leftovers[{signal.sender, meeting.flag.id, -1 - int64_t{meeting.flag.mode}}] = signal.site;
  });
  std::set<std::tuple<uint32_t, uint32_t, const Site*>> told;
  for (const auto& [key, site] : leftovers) {
    const auto [sender, flag, other] = key;
    if (!told.emplace(sender, flag, site).second) continue;
    context_.Tell(&Checker::OnLeftoverSignal, LeftoverSignal{site, {&state.launch, sender}, flag});
  }
}

}  // namespace npusan
