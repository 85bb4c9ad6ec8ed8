#include "analyzer/replay/kernel/scout.h"

#include <algorithm>

namespace npusan {
namespace {

constexpr Range kAllOfGm{0, uint64_t{1} << 62};

struct NeedsFullReplay : std::exception {};

// Notes what the launch's history does not keep of GM accesses, takes the findings, and gives up at
// a fault that a part cannot judge. It must be the first checker.
class Witness : public Checker, public Findings {
 public:
  explicit Witness(size_t sites) : needs_input_in_(sites) {}

  void StartPart() {
    ++part_;
    has_ended_ = false;
    written_.emplace();
    spans.Clear();
    spans.merges = true;
  }
  std::unique_ptr<Shard> StartCore(const Actor&) override { return std::make_unique<Eye>(*this); }
  bool NeedsInput(const Site& site) const { return needs_input_in_[site.id] == part_; }

  void OnConflict(const Conflict& conflict) override {
    if (conflict.space == Space::kGm) throw NeedsFullReplay();
  }
  void OnLeftoverSignal(const LeftoverSignal&) override { throw NeedsFullReplay(); }
  void OnFlagOverflow(const FlagOverflow&) override { throw NeedsFullReplay(); }

  Finding& Report(const Kind& kind, const Actor& actor, const Site* site,
                  const Site* other) override {
    return Found().Report(kind, actor, site, other);
  }
  void Explain(const Reading& reading) override { Found().Explain(reading); }

  Handover& Left() {
    if (handover == nullptr) handover = std::make_unique<Handover>();
    return *handover;
  }

  RunIndex spans;
  std::unique_ptr<Handover> handover;

 private:
  struct Eye : Shard {
    explicit Eye(Witness& witness) : witness(witness) {}

    void OnAccess(const Event& event) override {
      // Sources come last, and are read first.
      for (size_t i = event.placements.size(); i-- > 0;) {
        const Access& access = event.footprint->accesses[i];
        if (access.space != Space::kGm) continue;
        if (event.placements[i].fault != Placement::Fault::kNone) throw NeedsFullReplay();
        if (event.placements[i].block != nullptr) witness.See(event, access);
      }
    }
    void OnEnd(const Registers&) override { witness.has_ended_ = true; }

    Witness& witness;
  };

  FindingSet& Found() {
    std::unique_ptr<FindingSet>& found = has_ended_ ? Left().at_end : Left().while_running;
    if (found == nullptr) found = std::make_unique<FindingSet>();
    return *found;
  }

  void See(const Event& event, const Access& access) {
    // It enters no history, so nothing would check it afterwards.
    if (event.instruction.op() == Op::npusan_untimed) throw NeedsFullReplay();
    if (access.piece_count > 1) spans.Insert({Box::Of(access.hull), 0}, 0);
    uint64_t& needs_input_in = needs_input_in_[event.site->id];
    for (const Piece& piece : event.footprint->PiecesOf(access)) {
      if (access.reads() && needs_input_in != part_ && !written_->IsDefined(piece.extent)) {
        needs_input_in = part_;
      }
      if (access.writes()) written_->Define(piece.extent);
    }
  }

  uint64_t part_ = 0;
  bool has_ended_ = false;
  std::optional<Shadow> written_;
  std::vector<uint64_t> needs_input_in_;  // By site: the last part in which it did.
};

// Then its words would describe the scout's one allocation.
bool NamesGm(const std::unique_ptr<FindingSet>& found) {
  return found != nullptr && std::ranges::any_of(found->all(), [](const auto& entry) {
           return entry.second.extent && entry.second.extent->space == Space::kGm;
         });
}

}  // namespace

class Scout::Replay {
 public:
  explicit Replay(const ReplayContext& main)
      : witness_(main.trace.sites.size()),
        owned_(main.make_checkers(witness_)),
        context_{main.trace} {
    checkers_.push_back(&witness_);
    for (const auto& checker : owned_) checkers_.push_back(checker.get());
    context_.checkers = checkers_;
    auto all = std::make_shared<Block>();
    all->range = kAllOfGm;
    const Block& block = memory_.Add(std::move(all));
    context_.Tell(&Checker::OnAllocate, block);
    shadow_ = FindShadows(checkers_).ShadowOf(block);
    origins_ = &FindShadows(checkers_).origins();
    shadow_->Assign(kAllOfGm, kDefined);
  }

  void Run(const LaunchPart& part, ScoutReport& report) {
    if (std::exchange(index_, part.index.data()) != part.index.data())
      chunks_ = ChunksIn(part.index);
    if (launches_.IsSimt(chunks_)) return;
    context_.coverage = {};
    witness_.StartPart();
    launch_.shape = part.shape;
    launch_.records = chunks_[0].launch;
    if (!launches_.RunBlocks(launch_, *part.kernel, chunks_, placer_, part.blocks) ||
        !context_.gaps.empty() || !TakeHandover(report)) {
      return;
    }
    report.is_usable = true;
    const auto tracks = launches_.history().tracks();
    report.tracks.resize(tracks.size());
    for (size_t i = 0; i < tracks.size(); ++i) {
      auto& [origin, runs, needs_input] = report.tracks[i];
      origin = tracks[i]->origin;
      needs_input = origin.kind != AccessKind::kWrite && witness_.NeedsInput(*origin.site);
      tracks[i]->runs.ForgetOrder();
      runs.Assign(tracks[i]->runs);
    }
    report.spans.Assign(witness_.spans);
    report.instructions = context_.coverage.instructions;
    report.assumed_syncs = context_.coverage.assumed_syncs;
    report.bounds_used = context_.coverage.launches_with_tensor_bounds
                         << Index(Placement::Bound::kTensor);
  }

 private:
  bool TakeHandover(ScoutReport& report) {
    if (!origins_->all().empty()) {
      Handover& left = witness_.Left();
      left.origins = std::exchange(*origins_, {});
      shadow_->AppendUndefined(kAllOfGm, 0, left.undefined);
      shadow_->Assign(kAllOfGm, kDefined);
    }
    report.handover = std::move(witness_.handover);
    if (report.handover == nullptr) return true;
    const Handover& left = *report.handover;
    const auto is_in_gm = [](const Origin& origin) { return origin.extent.space == Space::kGm; };
    // Through atomics, another part could get at the undefined bytes without a conflict.
    const auto is_atomic = [](const auto& track) {
      return track->origin.kind == AccessKind::kAtomic;
    };
    return !NamesGm(left.while_running) && !NamesGm(left.at_end) &&
           std::ranges::none_of(left.origins.all(), is_in_gm) &&
           (left.undefined.empty() ||
            std::ranges::none_of(launches_.history().tracks(), is_atomic));
  }

  Witness witness_;
  std::vector<std::unique_ptr<Checker>> owned_;
  std::vector<Checker*> checkers_;
  ReplayContext context_;
  MemoryMap memory_;
  Shadow* shadow_ = nullptr;
  Origins* origins_ = nullptr;
  const Reach reach_;
  Placer placer_{context_, memory_, reach_};
  Launch launch_{.number = 1, .trace = &context_.trace};
  LaunchReplay launches_{context_};
  const IndexEntry* index_ = nullptr;  // Of the last launch, which has these chunks.
  std::vector<InstructionChunk> chunks_;
};

Scout::Scout(const ReplayContext& main) : main_(main) {}
Scout::~Scout() = default;

void Scout::Run(const LaunchPart& part, ScoutReport& report) {
  report.is_usable = false;
  try {
    if (replay_ == nullptr) replay_ = std::make_unique<Replay>(main_);
    replay_->Run(part, report);
  } catch (const std::exception&) {
    // The full replay will meet the same cause, and report it.
    report.is_usable = false;
  }
  if (!report.is_usable) replay_.reset();
}

}  // namespace npusan
