#include "analyzer/replay/scout.h"

#include "analyzer/checkers/shadow.h"

namespace npusan {
namespace {

constexpr Range kAllOfGm{0, uint64_t{1} << 62};

struct NotClean : std::exception {};

class FirstFindingEnds : public Findings {
 public:
  Finding& Report(const Kind&, const Actor&, const Site*, const Site*) override {
    throw NotClean();
  }
  void Explain(const Reading&) override {}
};

// Notes what the launch's history does not keep of GM accesses.
class Witness : public Checker {
 public:
  explicit Witness(size_t sites) : needs_input_in_(sites) {}

  void StartPart() {
    ++part_;
    written_.emplace();
    spans.Clear();
    spans.merges = true;
  }
  std::unique_ptr<Shard> StartCore(const Actor&) override { return std::make_unique<Eye>(*this); }
  bool NeedsInput(const Site& site) const { return needs_input_in_[site.id] == part_; }

  RunIndex spans;

 private:
  struct Eye : Shard {
    explicit Eye(Witness& witness) : witness(witness) {}

    void OnAccess(const Event& event) override {
      // Sources come last, and are read first.
      for (size_t i = event.placements.size(); i-- > 0;) {
        if (event.placements[i].block != nullptr) witness.See(event, event.footprint->accesses[i]);
      }
    }

    Witness& witness;
  };

  void See(const Event& event, const Access& access) {
    // It enters no history, so nothing would check it afterwards.
    if (event.instruction.op() == Op::npusan_untimed) throw NotClean();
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
  std::optional<Shadow> written_;
  std::vector<uint64_t> needs_input_in_;  // By site: the last part in which it did.
};

}  // namespace

class Scout::Replay {
 public:
  explicit Replay(const ReplayContext& main)
      : owned_(main.make_built_ins(findings_)),
        witness_(main.trace.sites.size()),
        context_{main.trace} {
    for (const auto& checker : owned_) checkers_.push_back(checker.get());
    checkers_.push_back(&witness_);
    context_.checkers = checkers_;
    auto all = std::make_shared<Block>();
    all->range = kAllOfGm;
    const Block& block = memory_.Add(std::move(all));
    context_.Tell(&Checker::OnAllocate, block);
    shadow_ = FindShadows(checkers_).ShadowOf(block);
    shadow_->Assign(kAllOfGm, kDefined);
  }

  void Run(const LaunchPart& part, ScoutReport& report) {
    if (launches_.IsSimt(part.chunks)) return;
    context_.coverage = {};
    witness_.StartPart();
    launch_.shape = part.shape;
    launch_.records = part.chunks[0].launch;
    if (!launches_.RunBlocks(launch_, *part.kernel, part.chunks, placer_, part.blocks) ||
        !context_.gaps.empty() || !shadow_->IsDefined(Box::Of(kAllOfGm))) {
      return;
    }
    report.is_clean = true;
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
  FirstFindingEnds findings_;
  std::vector<std::unique_ptr<Checker>> owned_;
  Witness witness_;
  std::vector<Checker*> checkers_;
  ReplayContext context_;
  MemoryMap memory_;
  Shadow* shadow_ = nullptr;
  const Reach reach_;
  Placer placer_{context_, memory_, reach_};
  Launch launch_{.number = 1, .trace = &context_.trace};
  LaunchReplay launches_{context_};
};

Scout::Scout(const ReplayContext& main) : main_(main) {}
Scout::~Scout() = default;

void Scout::Run(const LaunchPart& part, ScoutReport& report) {
  report.is_clean = false;
  try {
    if (replay_ == nullptr) replay_ = std::make_unique<Replay>(main_);
    replay_->Run(part, report);
  } catch (const std::exception&) {
    // The full replay will meet the same cause, and report it.
    report.is_clean = false;
  }
  if (!report.is_clean) replay_.reset();
}

}  // namespace npusan
