#include "analyzer/replay/simt/simt_replay.h"

#include <algorithm>
#include <map>

#include "analyzer/replay/simt/simt_races.h"
#include "analyzer/replay/simt/simt_survey.h"
#include "analyzer/wording.h"
#include "common/isa/scalar_forms.h"
#include "common/trace/reasons.h"

namespace npusan {
namespace {

// What the blocks of a launch share.
struct Grid {
  LaunchState& launch;
  SimtSurvey survey;
  ThreadRaces races;
  SimtFlags flags;
  std::vector<StuckThreads> stuck;
  // The time and the barriers that a core's earlier stretches have used up.
  absl::flat_hash_map<uint32_t, std::pair<uint32_t, size_t>> resumed;
  Footprint footprint;
  Registers registers;
};

// Only sets what changes, since a warp whose addresses have no pattern has a piece for each lane.
void SetFootprint(const WarpAccess& warp, Footprint& out) {
  const bool is_regular = warp.form.row != 0;
  out.accesses.assign(1, {.kind = warp.kind,
                          .space = warp.space(),
                          .use = warp.use(),
                          .alignment = static_cast<uint32_t>(warp.form.alignment),
                          .address = warp.form.address,
                          .hull = warp.hull,
                          .data_bytes = warp.count * warp.form.bytes,
                          .piece_count = is_regular ? 1 : warp.count});
  out.pieces.resize(kWarpSize);
  Piece& first = out.pieces[0];
  if (is_regular) {
    first.box = warp.box();
    first.extent = first.box.Normalized();
    return;
  }
  first.box.depth = first.extent.depth = 0;
  for (uint32_t i = 0; i < warp.count; ++i) {
    Piece& piece = out.pieces[i];
    piece.box.base = piece.extent.base = warp.addresses[i];
    piece.box.run = piece.extent.run = warp.form.bytes;
  }
}

class BlockReplay : Ordering {
 public:
  using State = SimtReplay::State;

  explicit BlockReplay(Grid& grid) : grid_(grid), context_(grid.launch.context) {}

  bool Start(SimtReplay::Stretch stretch) {
    if (!reader_.Start(grid_.launch, *stretch.begin, *stretch.cursor)) return false;
    const uint32_t block = stretch.core;
    const auto earlier = grid_.resumed.find(block);
    uint32_t time = 0;
    barriers_ = arrived_ = 0;
    if (earlier != grid_.resumed.end()) std::tie(time, barriers_) = earlier->second;
    turn_ = reader_.begin().turn;
    order_.Start(block, reader_.threads(), time);
    ub_races_.Start(context_, grid_.launch.launch);
    ub_flags_ = {};
    for (const uint64_t flag : grid_.survey.OldReads(Space::kUb)) ub_flags_.earlier[flag];
    arrivals_.clear();
    polls_.clear();
    event_ = {.actor = {&grid_.launch.launch, block, Pipe::kVector},
              .registers = &grid_.registers,
              .order = this};
    shards_ = stretch.shards;
    share_ = std::move(stretch.share);
    return true;
  }

  uint32_t core() const { return order_.block(); }
  uint64_t turn() const { return turn_; }
  size_t bytes_held() const { return sizeof *this + reader_.bytes_held(); }

  // Goes on to the end of the block's turn.
  State Advance() {
    Instruction& instruction = event_.instruction;
    while ((event_.site = reader_.Next(instruction)) != nullptr) {
      order_.Tick();
      event_.effect = instruction.info->effect;
      context_.coverage.instructions += event_.effect != Effect::kNote ? 1 : 0;
      switch (instruction.op()) {
        case Op::npusan_simt_load:
        case Op::npusan_simt_store:
        case Op::npusan_simt_atomic:
          reader_.ForEachGroup(*event_.site, [&](const auto& access, const auto& result) {
            Access(access, result);
          });
          break;
        case Op::npusan_simt_barrier:
        case Op::npusan_simt_meet:
        case Op::npusan_simt_fence:
        case Op::npusan_simt_fence_block:
          Synchronize();
          break;
        case Op::npusan_simt_endless_poll:
          polls_.push_back({event_.site, ActorOf(instruction.As<forms::Warp>())});
          break;
        case Op::npusan_simt_resume:
          turn_ = instruction.As<forms::SimtResume>().turn;
          return State::kPaused;
        case Op::npusan_simt_end:
          if (share_) grid_.resumed[core()] = {order_.time(), barriers_ + 1};
          return State::kFinished;
        case Op::npusan_simt_stuck:
          return NoteStuck() ? State::kStuck : State::kCutOff;
        case Op::trap:
          context_.NoteGap(reason::kTrap(CauseOfTrap(instruction), Where(*event_.site)));
          return State::kCutOff;
        default:
          if (!IsScalarNote(instruction.op())) return State::kCutOff;
          ShowControl();
      }
    }
    return State::kCutOff;
  }

 private:
  Epoch Now() const override { return {event_.actor, grid_.launch.task(), order_.time()}; }

  // Every lane of this access must know of every lane of the earlier one.
  bool Follows(const Epoch& earlier, Space space, Range bytes) const override {
    if (earlier.task != grid_.launch.task())
      return context_.task_order->Follows(earlier, space, bytes);
    bool follows = true;
    ForEachLane(earlier.actor.lanes, [&](uint32_t other) {
      const ThreadTime time{earlier.actor.core, earlier.actor.warp, other, earlier.number};
      if (!follows || order_.AllKnow(time)) return;
      ForEachLane(event_.actor.lanes, [&](uint32_t lane) {
        follows = follows && order_.ThreadKnows(event_.actor.warp, lane, time);
      });
    });
    return follows;
  }

  Actor ActorOf(forms::Warp threads) const {
    return {&grid_.launch.launch, order_.block(), Pipe::kVector, static_cast<uint8_t>(threads.warp),
            static_cast<uint32_t>(threads.lanes)};
  }

  void Access(const WarpAccess& access, const Placer::Result& result) {
    const Placement& placement = result.placement;
    const Site& site = *event_.site;
    const bool is_in_ub = access.space() == Space::kUb;
    event_.actor = ActorOf({access.form.warp, access.form.lanes});
    if (!is_in_ub) grid_.launch.bounds_used |= 1U << Index(placement.bound);
    if (result.violation || result.is_unchecked) {
      // The placer tells the checkers of these.
      const Range hull = Shifted(access.hull, -placement.shift);
      grid_.launch.placer.Place(hull.begin, {&site, event_.actor, access.kind, hull});
    }
    const bool may_race =
        placement.fault == Placement::Fault::kNone &&
        (is_in_ub ? grid_.survey.MayRaceInUb(order_.block(), barriers_)
                  : placement.block != nullptr && grid_.survey.MayRace(site, *placement.block));
    ThreadRaces& races = is_in_ub ? ub_races_ : grid_.races;
    SimtFlags& flags = is_in_ub ? ub_flags_ : grid_.flags;
    if (may_race) races.Open(site, access, placement.buffer, order_);
    if (order_.MaySynchronize(access, flags)) {
      access.ForEach([&](uint32_t lane, uint64_t address) {
        const Strength strength = order_.StrengthOf(access, lane);
        if (may_race) races.Check(lane, address, strength);
        order_.Synchronize(access.form.warp * kWarpSize + lane, strength, flags, address,
                           access.unseen_writes());
      });
    } else if (may_race) {
      const Strength strength = order_.StrengthOf(access, 0);
      access.ForEach(
          [&](uint32_t lane, uint64_t address) { races.Check(lane, address, strength); });
    }
    SetFootprint(access, grid_.footprint);
    event_.footprint = &grid_.footprint;
    event_.placements = {&placement, 1};
    if (share_) share_(event_);
    for (const auto& shard : shards_) {
      if (shard->wants_accesses) shard->OnAccess(event_);
    }
  }

  void ShowControl() {
    event_.actor = ActorOf(event_.instruction.As<forms::Warp>());
    event_.footprint = nullptr;
    event_.placements = {};
    for (const auto& shard : shards_) {
      if (shard->wants_controls) shard->OnControl(event_);
    }
  }

  void Synchronize() {
    ShowControl();
    const Instruction& instruction = event_.instruction;
    const Actor actor = event_.actor;
    if (instruction.op() == Op::npusan_simt_barrier) return Arrive();
    if (instruction.op() != Op::npusan_simt_meet) {
      return order_.Fence(actor.warp, actor.lanes, instruction.op() == Op::npusan_simt_fence);
    }
    order_.Meet(actor.warp, actor.lanes);
    if (const uint64_t missing = instruction.As<forms::SimtMeet>().missing; missing != 0) {
      context_.Tell(&Checker::OnStuckThreads, StuckThreads{StuckThreads::Cause::kGroup,
                                                           {{event_.site, actor}},
                                                           {ActorOf({actor.warp, missing})}});
    }
  }

  void Arrive() {
    arrivals_.push_back({event_.site, event_.actor});
    arrived_ += std::popcount(event_.actor.lanes);
    if (arrived_ < reader_.threads()) return;
    if (std::ranges::any_of(arrivals_, [&](const StuckThreads::Wait& arrival) {
          return arrival.site->place != event_.site->place;
        })) {
      context_.Tell(&Checker::OnStuckThreads,
                    StuckThreads{StuckThreads::Cause::kOtherBarrier, arrivals_});
    }
    arrivals_.clear();
    arrived_ = 0;
    ++barriers_;
    order_.Barrier();
    ub_races_.Clear();
  }

  // Threads that wait for one that polls are not at fault. Returns whether the records show a
  // cause.
  bool NoteStuck() {
    if (!polls_.empty()) {
      grid_.stuck.push_back({StuckThreads::Cause::kPoll, polls_});
      return true;
    }
    if (arrivals_.empty()) return false;
    StuckThreads& stuck =
        grid_.stuck.emplace_back(StuckThreads{StuckThreads::Cause::kReturned, arrivals_});
    for (uint32_t warp = 0; warp * kWarpSize < reader_.threads(); ++warp) {
      uint32_t lanes = LanesOfWarp(warp, reader_.threads());
      for (const StuckThreads::Wait& arrival : arrivals_) {
        if (arrival.actor.warp == warp) lanes &= ~arrival.actor.lanes;
      }
      if (lanes != 0) stuck.missing.push_back(ActorOf({warp, lanes}));
    }
    return true;
  }

  Grid& grid_;
  ReplayContext& context_;
  BlockReader reader_;
  uint64_t turn_ = 0;
  Event event_;
  ThreadOrder order_;
  ThreadRaces ub_races_;
  SimtFlags ub_flags_;
  size_t barriers_ = 0;
  uint32_t arrived_ = 0;
  std::vector<StuckThreads::Wait> arrivals_;
  std::vector<StuckThreads::Wait> polls_;
  std::span<const std::unique_ptr<Shard>> shards_;
  std::function<void(const Event&)> share_;
};

class GridReplay : public SimtReplay {
 public:
  explicit GridReplay(LaunchState& launch) : grid_{launch} {
    grid_.races.Start(launch.context, launch.launch);
    Survey();
  }

  bool Begin(Stretch stretch) override {
    if (spare_ == nullptr) spare_ = std::make_unique<BlockReplay>(grid_);
    if (!surveyed_.Contains(stretch.core) || !spare_->Start(std::move(stretch))) return false;
    latest_start_ = spare_->turn();
    Pause(std::move(spare_));
    return true;
  }

  std::optional<Ending> RunTurns(bool more_will_start) override {
    while (!paused_.empty() && (!more_will_start || paused_.begin()->first <= latest_start_)) {
      spare_ = std::move(paused_.extract(paused_.begin()).mapped());
      paused_bytes_ -= spare_->bytes_held();
      const State state = spare_->Advance();
      if (state != State::kPaused) return Ending{spare_->core(), state};
      Pause(std::move(spare_));
    }
    return std::nullopt;
  }

  // One fault does not cascade: threads may poll for a block that is stuck or cut off.
  bool ReportStuck(bool lacks_records) const override {
    const auto polls = [](const StuckThreads& stuck) {
      return stuck.cause == StuckThreads::Cause::kPoll;
    };
    const bool polls_count = !lacks_records && std::ranges::all_of(grid_.stuck, polls);
    for (const StuckThreads& stuck : grid_.stuck) {
      if (polls_count || !polls(stuck)) grid_.launch.context.Tell(&Checker::OnStuckThreads, stuck);
    }
    return !grid_.stuck.empty();
  }

 private:
  void Pause(std::unique_ptr<BlockReplay> block) {
    RequireRoomForCores(paused_bytes_ += block->bytes_held());
    const uint64_t turn = block->turn();
    paused_.emplace(turn, std::move(block));
  }

  // Blocks start in order. Those after one whose records are missing may depend on it, so they are
  // left out.
  void Survey() {
    LaunchState& state = grid_.launch;
    const Trace& trace = state.context.trace;
    const std::vector<InstructionChunk> chunks = trace.ChunksOf(state.launch.records);
    InstructionCursor cursor;
    BlockReader reader;
    for (uint32_t core = 0; core < state.launch.shape.vectors(); surveyed_.end = ++core) {
      cursor.Start(trace.sites,
                   std::ranges::equal_range(chunks, core, {}, &InstructionChunk::core));
      size_t records = 0;
      for (Instruction record; cursor.Next(record) != nullptr; ++records) {
        if (!reader.Start(state, record, cursor)) continue;
        const forms::SimtBegin& begin = reader.begin();
        Launch& launch = state.context.launches.Keep(state.launch.number);
        launch.grid = {begin.grid_x, begin.grid_y, begin.grid_z};
        launch.threads = {begin.block_x, begin.block_y, begin.block_z};
        grid_.survey.Add(core, reader, records == 0);
      }
      if (records == 0) break;
    }
    grid_.survey.Finish(state.history);
    for (const uint64_t flag : grid_.survey.OldReads(Space::kGm)) grid_.flags.earlier[flag];
  }

  Grid grid_;
  Range surveyed_;                                                // Cores.
  std::multimap<uint64_t, std::unique_ptr<BlockReplay>> paused_;  // By next turn.
  size_t paused_bytes_ = 0;
  uint64_t latest_start_ = 0;
  std::unique_ptr<BlockReplay> spare_;
};

}  // namespace

std::unique_ptr<SimtReplay> SimtReplay::Make(LaunchState& launch) {
  return std::make_unique<GridReplay>(launch);
}

}  // namespace npusan
