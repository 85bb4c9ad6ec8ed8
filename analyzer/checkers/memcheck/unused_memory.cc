// The part of memcheck that runs on request: bytes of a device allocation that nothing touches.
#include "analyzer/checkers/checkers.h"
#include "analyzer/replay/definedness/shadow.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

constexpr Kind kUnusedMemory{"memcheck", "unused-memory", Severity::kWarning};

class UnusedMemory : public Checker {
 public:
  UnusedMemory(Findings& findings, bool is_on) : findings_(findings), is_on_(is_on) {}

  bool StartTrace(const TraceInfo&) override { return is_on_; }
  std::unique_ptr<Shard> StartCore(const Actor&) override {
    return std::make_unique<CoreShard>(*this);
  }

  void OnTransfer(const Event& event) override {
    for (size_t i = 0; i < event.placements.size(); ++i) {
      const Buffer* block = event.placements[i].block;
      if (block == nullptr) continue;
      const Access& access = event.footprint->accesses[i];
      // Nothing limits the rows of an access that is out of bounds.
      if (event.placements[i].fault != Placement::Fault::kNone) {
        touched_[block->index]->Assign(access.hull, kDefined);
        continue;
      }
      for (const Piece& piece : event.footprint->PiecesOf(access)) {
        touched_[block->index]->Define(piece.extent);
      }
    }
  }
  void OnAllocate(const Buffer& block) override {
    touched_.resize(std::max<size_t>(touched_.size(), block.index + 1));
    touched_[block.index] = std::make_unique<Shadow>();
    owners_.resize(touched_.size());
    owners_[block.index] = block.allocated;
  }
  void OnUnseenWrite(const Buffer& block, Range range) override {
    touched_[block.index]->Assign(range, kDefined);
  }
  // Physical memory that was never mapped can leak without having been a block.
  void OnLeak(const Buffer& block) override {
    if (block.index < owners_.size() && owners_[block.index] == block.allocated) OnFree(block);
  }

  void OnFree(const Buffer& block) override {
    if (block.kind != Buffer::Kind::kDevice) return;
    std::vector<Tagged> unused;
    touched_[block.index]->AppendUndefined(block.range, block.range.begin, unused);
    if (unused.empty()) return;
    Finding& finding = findings_.Report(kUnusedMemory, {}, block.allocated);
    if (!finding.is_new()) return;
    const uint64_t bytes = TotalBytes(unused);
    finding.extent =
        ExtentOf(Space::kGm, &block, {unused[0].range.begin, unused[0].range.begin + bytes});
    finding.message =
        Cat("nothing reads or writes ", Count(bytes, "byte"), " of ", Describe(block));
    finding.Cite("allocated", block.allocated);
  }

 private:
  class CoreShard : public Shard {
   public:
    explicit CoreShard(UnusedMemory& checker) : checker_(checker) {}
    void OnAccess(const Event& event) override { checker_.OnTransfer(event); }

   private:
    UnusedMemory& checker_;
  };

  Findings& findings_;
  bool is_on_;
  std::vector<std::unique_ptr<Shadow>> touched_;  // By Buffer::index.
  std::vector<const Site*> owners_;               // Likewise: where each was allocated.
};

}  // namespace

std::unique_ptr<Checker> MakeUnusedMemoryCheck(Findings& findings, const Settings& settings) {
  return std::make_unique<UnusedMemory>(findings, IsOn(settings, "unused-memory"));
}

}  // namespace npusan
