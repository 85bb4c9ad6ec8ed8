#include "analyzer/replay/kernel/slice_replay.h"

#include <algorithm>
#include <stdexcept>

#include "analyzer/replay/definedness/definedness.h"
#include "analyzer/replay/launch/fallback.h"

namespace npusan {
namespace {

constexpr Range kAllOfGm{0, uint64_t{1} << 62};

// Notes what the slice assumes of GM beyond what the launch's history keeps, takes the findings,
// and gives up at a fault that a slice cannot judge. It must be the first checker.
class Assumptions : public Checker, public Findings {
 public:
  explicit Assumptions(size_t sites) : needs_input_in_(sites) {}

  void StartSlice() {
    ++slice_;
    has_ended_ = false;
    written_.emplace();
    spans.Clear();
    spans.merges = true;
  }
  std::unique_ptr<Shard> StartCore(const Actor&) override {
    return std::make_unique<GmObserver>(*this);
  }
  bool NeedsInput(const Site& site) const { return needs_input_in_[site.id] == slice_; }

  void OnConflict(const Conflict& conflict) override {
    if (conflict.space == Space::kGm) throw NeedsFullReplay{fallback::kConflict};
  }
  // The slice has no output, but another may have.
  void OnUndefinedUse(const UndefinedUse& use) override {
    if (use.event.footprint == nullptr) throw NeedsFullReplay{fallback::kUndefinedBytes};
  }
  void OnLeftoverSignal(const LeftoverSignal&) override {
    throw NeedsFullReplay{fallback::kSignals};
  }
  void OnFlagOverflow(const FlagOverflow&) override { throw NeedsFullReplay{fallback::kSignals}; }

  Finding& Report(const Kind& kind, const Actor& actor, const Site* site,
                  const Site* other) override {
    return Found().Report(kind, actor, site, other);
  }
  void Explain(const Reading& reading) override { Found().Explain(reading); }
  void NoteGap(const Gap& gap) override { Found().NoteGap(gap); }

  SliceEffects& Left() {
    if (effects == nullptr) effects = std::make_unique<SliceEffects>();
    return *effects;
  }

  RunIndex spans;
  std::unique_ptr<SliceEffects> effects;

 private:
  struct GmObserver : Shard {
    explicit GmObserver(Assumptions& assumptions) : assumptions(assumptions) {}

    void OnAccess(const Event& event) override {
      // Sources come last, and are read first.
      for (size_t i = event.placements.size(); i-- > 0;) {
        const Access& access = event.footprint->accesses[i];
        if (access.space != Space::kGm) continue;
        if (event.placements[i].fault != Placement::Fault::kNone)
          throw NeedsFullReplay{fallback::kBounds};
        if (event.placements[i].block != nullptr) assumptions.See(event, access);
      }
    }
    void OnEnd(const Registers&) override { assumptions.has_ended_ = true; }

    Assumptions& assumptions;
  };

  FindingSet& Found() {
    std::unique_ptr<FindingSet>& found = has_ended_ ? Left().at_end : Left().while_running;
    if (found == nullptr) found = std::make_unique<FindingSet>();
    return *found;
  }

  void See(const Event& event, const Access& access) {
    // It enters no history, so nothing would check it afterwards.
    if (event.instruction.op() == Op::npusan_untimed)
      throw NeedsFullReplay{fallback::kUntimedAccess};
    if (access.piece_count > 1) spans.Insert({Box::Of(access.hull), 0}, 0);
    uint64_t& needs_input_in = needs_input_in_[event.site->id];
    for (const Piece& piece : event.footprint->PiecesOf(access)) {
      if (access.reads() && needs_input_in != slice_ && !written_->IsDefined(piece.extent)) {
        needs_input_in = slice_;
      }
      if (access.writes()) written_->Define(piece.extent);
    }
  }

  uint64_t slice_ = 0;
  bool has_ended_ = false;
  std::optional<Shadow> written_;
  std::vector<uint64_t> needs_input_in_;  // By site: the last slice in which it did.
};

// A finding in GM would describe the one allocation that a slice assumes, and not the program's.
bool NamesGm(const std::unique_ptr<FindingSet>& found) {
  return found != nullptr && std::ranges::any_of(found->all(), [](const auto& entry) {
           return entry.second.extent && entry.second.extent->space == Space::kGm;
         });
}

}  // namespace

class SliceReplay::Replay {
 public:
  explicit Replay(const ReplayContext& main)
      : assumptions_(main.trace.sites.size()),
        owned_(main.make_checkers(assumptions_)),
        context_{main.trace} {
    context_.info.is_speculative = true;
    checkers_.push_back(&assumptions_);
    for (const auto& checker : owned_) {
      if (checker->StartTrace(context_.info)) checkers_.push_back(checker.get());
    }
    checkers_.push_back(context_.definedness = &definedness_);
    context_.checkers = checkers_;
    auto all = std::make_shared<Block>();
    all->range = kAllOfGm;
    const Block& block = memory_.Add(std::move(all));
    definedness_.OnAllocate(block);
    shadow_ = definedness_.ShadowOf(block);
    shadow_->Assign(kAllOfGm, kDefined);
  }

  // Throws NeedsFullReplay, after which this object cannot be used again.
  void Run(const Slice& slice, SliceResult& result) {
    if (std::exchange(index_, slice.index.data()) != slice.index.data())
      chunks_ = ChunksIn(slice.index);
    context_.coverage = {};
    assumptions_.StartSlice();
    launch_.kernel = slice.kernel->name;
    launch_.shape = slice.shape;
    launch_.records = chunks_[0].launch;
    if (!launches_.RunBlocks(launch_, *slice.kernel, chunks_, placer_, slice.blocks) ||
        !context_.gaps.empty()) {
      throw NeedsFullReplay{fallback::kUnfinished};
    }
    TakeEffects(result);
    const auto tracks = launches_.history().tracks();
    result.tracks.resize(tracks.size());
    for (size_t i = 0; i < tracks.size(); ++i) {
      auto& [origin, runs, needs_input] = result.tracks[i];
      origin = tracks[i]->origin;
      needs_input = origin.kind != AccessKind::kWrite && assumptions_.NeedsInput(*origin.site);
      tracks[i]->runs.ForgetOrder();
      runs.Assign(tracks[i]->runs);
    }
    result.spans.Assign(assumptions_.spans);
    result.instructions = context_.coverage.instructions;
    result.assumed_syncs = context_.coverage.assumed_syncs;
    result.bounds_used = context_.coverage.launches_with_tensor_bounds
                         << Index(Placement::Bound::kTensor);
  }

 private:
  void TakeEffects(SliceResult& result) {
    if (!definedness_.origins().all().empty()) {
      SliceEffects& left = assumptions_.Left();
      left.origins = std::exchange(definedness_.origins(), {});
      shadow_->AppendUndefined(kAllOfGm, 0, left.undefined);
      shadow_->Assign(kAllOfGm, kDefined);
    }
    result.effects = std::move(assumptions_.effects);
    if (result.effects == nullptr) return;
    const SliceEffects& left = *result.effects;
    const auto is_in_gm = [](const Origin& origin) { return origin.extent.space == Space::kGm; };
    // Through atomics, another slice could get at the undefined bytes without a conflict.
    const auto is_atomic = [](const auto& track) {
      return track->origin.kind == AccessKind::kAtomic;
    };
    for (const auto* found : {left.while_running.get(), left.at_end.get()}) {
      if (found != nullptr && !found->Unlisted().empty()) throw NeedsFullReplay{fallback::kLimit};
    }
    if (NamesGm(left.while_running) || NamesGm(left.at_end)) {
      throw NeedsFullReplay{fallback::kFindingInGm};
    }
    // The finding about a blank operand names its launch, which a slice does not know.
    if (std::ranges::any_of(left.origins.all(), is_in_gm) ||
        std::ranges::any_of(left.undefined, IsBlank, &Tagged::tag) ||
        (!left.undefined.empty() && std::ranges::any_of(launches_.history().tracks(), is_atomic))) {
      throw NeedsFullReplay{fallback::kUndefinedBytes};
    }
  }

  Assumptions assumptions_;
  std::vector<std::unique_ptr<Checker>> owned_;
  std::vector<Checker*> checkers_;
  ReplayContext context_;
  Definedness definedness_{context_};
  MemoryMap memory_;
  Shadow* shadow_ = nullptr;
  const TaskMemory reach_;
  Placer placer_{context_, memory_, reach_};
  Launch launch_{.number = 1, .trace = &context_.info};
  LaunchReplay launches_{context_};
  const IndexEntry* index_ = nullptr;  // Of the last launch, which has these chunks.
  std::vector<InstructionChunk> chunks_;
};

SliceReplay::SliceReplay(const ReplayContext& main) : main_(main) {}
SliceReplay::~SliceReplay() = default;

void SliceReplay::Run(const Slice& slice, SliceResult& result) {
  result.fallback = nullptr;
  result.error = nullptr;
  try {
    if (replay_ == nullptr) replay_ = std::make_unique<Replay>(main_);
    return replay_->Run(slice, result);
  } catch (const NeedsFullReplay& need) {
    result.fallback = need.cause;
  } catch (const std::length_error&) {
    // The full replay names the limit of common/trace/limits.h, if it reaches that too.
    result.fallback = fallback::kLimit;
  } catch (...) {
    result.error = std::current_exception();
  }
  replay_.reset();
}

}  // namespace npusan
