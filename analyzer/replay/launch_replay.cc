#include "analyzer/replay/launch_replay.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "analyzer/replay/simt_replay.h"

namespace npusan {

using State = CoreReplay::State;

bool LaunchReplay::Run(const Launch& launch, const KernelInfo& kernel,
                       std::span<const InstructionChunk> chunks, Placer& placer) {
  const LaunchShape& shape = launch.shape;
  LaunchState state{context_, launch, kernel, placer, sites_, history_};
  history_.Start(launch);
  if (has_simt_ && IsSimtLaunch(context_.trace, chunks)) return ReplaySimt(state, chunks);
  if (has_polls_) state.polled.Scan(context_.trace.sites, chunks);
  cores_.resize(shape.cores());
  const auto start = [&](uint32_t core) {
    const auto own = std::ranges::equal_range(chunks, core, {}, &InstructionChunk::core);
    if (own.empty()) return;
    if (spare_.empty()) spare_.push_back(std::make_unique<CoreReplay>());
    cores_[core] = std::move(spare_.back());
    spare_.pop_back();
    cores_[core]->Start(state, core, {own.begin(), own.end()});
    Advance(core);
    chunks_done_ += own.size();
  };
  for (uint32_t block = 0; block < shape.blocks; ++block) {
    for (uint32_t i = 0; i < shape.vectors_per_block; ++i)
      start(block * shape.vectors_per_block + i);
    if (shape.cubes_per_block != 0) start(shape.vectors() + block);
    AdvanceWoken(state);
    if (context_.on_progress) {
      context_.on_progress(static_cast<double>(chunks_done_) / context_.trace.chunks.size());
    }
  }
  while (!state.annotations.waiting_cores.empty()) {
    const uint32_t core = state.annotations.waiting_cores.front();
    std::erase(state.annotations.waiting_cores, core);
    if (cores_[core] != nullptr && cores_[core]->SkipAnnotatedWait()) state.woken.push_back(core);
    AdvanceWoken(state);
  }

  const auto any_in = [&](State wanted) {
    return std::ranges::any_of(cores_,
                               [&](const auto& core) { return core && core->state() == wanted; });
  };
  const bool finished = finished_.size() == shape.cores();
  const size_t started =
      finished_.size() + cores_.size() - std::count(cores_.begin(), cores_.end(), nullptr);
  // A core that waits for one whose records are missing is no evidence of a deadlock.
  const bool lacks_records =
      any_in(State::kCutOff) || (started < shape.cores() && HasRoomForMoreBlocks(shape));
  if (finished) {
    for (const CoreReplay::Remains& core : finished_) {
      for (const auto& shard : core.shards) shard->OnEnd(core.registers);
    }
    ReportOverflows(state);
    ReportLeftoverSignals(state);
  } else if (!lacks_records || any_in(State::kStuck)) {
    if (!ReportDeadlock(state)) ++context_.gaps["a poll saw a write that the trace lacks"];
  }
  if (lacks_records) ++context_.gaps["the records of a launch end before the launch does"];
  context_.coverage.launches_with_tensor_bounds +=
      state.bounds_used >> Index(Placement::Bound::kTensor) & 1;
  context_.coverage.launches_with_region_bounds +=
      state.bounds_used >> Index(Placement::Bound::kRegion) & 1;
  finished_.clear();
  cores_.clear();
  return finished;
}

void LaunchReplay::AdvanceWoken(LaunchState& state) {
  for (std::vector<uint32_t> woken; !state.woken.empty(); woken.clear()) {
    woken.swap(state.woken);
    for (const uint32_t core : woken) Advance(core);
  }
}

void LaunchReplay::Advance(uint32_t core) {
  std::unique_ptr<CoreReplay>& replay = cores_[core];
  if (replay == nullptr) return;
  replay->Advance();
  if (replay->state() != State::kFinished) return;
  finished_.push_back(replay->TakeRemains());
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
    state.flags.ForEachOpenMeeting([&](const auto& meeting) {
      const auto [senders, receivers] = meeting.parties;
      if (meeting.flag.id != wait.flag || wait.actor.core - receivers.first >= receivers.count)
        return;
      const Site* signal = meeting.rounds.front().token.site;
      if (wait.signal == nullptr || signal->id < wait.signal->id) wait.signal = signal;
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
      if (counter.overflow == nullptr || state.counters.IsBystander(core, flag)) continue;
      context_.Tell(&Checker::OnFlagOverflow, FlagOverflow{counter.overflow,
                                                           {&state.launch, counter.overflow_sender},
                                                           counter.wait,
                                                           {&state.launch, core},
                                                           flag});
    }
  }
}

void LaunchReplay::ReportLeftoverSignals(const LaunchState& state) const {
  std::set<std::tuple<uint32_t, uint32_t, uint32_t>> leftovers;  // Site, sender and flag.
  state.flags.ForEachPending([&](uint32_t core, uint32_t flag, const auto& signals) {
    if (state.counters.IsBystander(core, flag)) return;
    leftovers.emplace(signals.back().site->id, signals.back().sender, flag);
  });
  state.flags.ForEachOpenMeeting([&](const auto& meeting) {
    const Signal& signal = meeting.rounds.back().token;
    leftovers.emplace(signal.site->id, signal.sender, meeting.flag.id);
  });
  for (const auto& [site, sender, flag] : leftovers) {
    context_.Tell(&Checker::OnLeftoverSignal,
                  LeftoverSignal{context_.trace.sites[site], {&state.launch, sender}, flag});
  }
}

}  // namespace npusan
