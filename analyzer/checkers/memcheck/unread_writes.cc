// memcheck's part for data that is put into a tensor, and replaced before anything reads it.
#include "analyzer/checkers/checkers.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

constexpr Kind kUnreadWrite{"memcheck", "unread-write", Severity::kWarning};

class UnreadWrites : public Shard {
 public:
  explicit UnreadWrites(Findings& findings) : findings_(findings) {}

  void OnAccess(const Event& event) override {
    const std::vector<Access>& accesses = event.footprint->accesses;
    // Sources come last, and are read first.
    for (size_t i = accesses.size(); i-- > 0 && !writes_.empty();) Forget(event, i);
    const Site* previous = std::exchange(previous_, event.site);
    if (previous != nullptr && AreInOneLibraryCall(*previous, *event.site)) {
      // What a call such as Sort leaves in its scratch tensor is not meant to be read.
      if (!writes_.empty() && writes_.back().site == previous) writes_.pop_back();
      return;
    }
    const Access& target = accesses[0];
    // A fill often only prepares a tensor, in case what follows is shorter.
    if (target.kind != AccessKind::kWrite || accesses.size() == 1 || target.space == Space::kGm ||
        !IsInTensor(event.placements[0]) || event.effect > Effect::kLanes) {
      return;
    }
    if (writes_.size() == kMostWrites) writes_.erase(writes_.begin());
    writes_.push_back({event.site, target.space, target.hull, event.placements[0].buffer,
                       event.placements[0].buffer->lives});
  }

 private:
  static constexpr size_t kMostWrites = 8;

  struct Write {
    const Site* site;
    Space space;
    Range bytes;
    const Buffer* buffer;
    uint32_t life;
  };

  static bool IsInTensor(const Placement& placement) {
    return placement.bound == Placement::Bound::kTensor && placement.buffer != nullptr &&
           placement.fault == Placement::Fault::kNone;
  }

  void Forget(const Event& event, size_t index) {
    const Access& access = event.footprint->accesses[index];
    std::erase_if(writes_, [&](const Write& write) {
      if (write.space != access.space || !write.bytes.Overlaps(access.hull)) return false;
      // A FreeTensor says that the data is no longer wanted.
      if (!access.reads() && access.runs == 1 && access.hull.Contains(write.bytes) &&
          IsInTensor(event.placements[index]) && event.placements[index].buffer == write.buffer &&
          write.buffer->lives == write.life) {
        Report(write, event, event.placements[index]);
      }
      return true;
    });
  }

  void Report(const Write& write, const Event& event, const Placement& placement) {
    if (IsInHighLevelApi(*write.site)) return;
    Finding& finding = findings_.Report(kUnreadWrite, event.actor, write.site);
    // A race between the two says more.
    finding.DependOn({write.site, write.space, write.bytes});
    if (!finding.is_new()) return;
    finding.extent = ExtentOf(write.space, placement, write.bytes);
    finding.message = Cat(Operation(*event.site), " replaces all that ", Operation(*write.site),
                          " wrote, before anything has read it");
    finding.fix = "check that the two are meant to have the same target, or leave out the first";
    finding.Cite("written", write.site);
    finding.Cite("replaced", event.site);
  }

  Findings& findings_;
  const Site* previous_ = nullptr;
  std::vector<Write> writes_;  // The latest ones that nothing has touched since.
};

class UnreadWriteCheck : public Checker {
 public:
  explicit UnreadWriteCheck(Findings& findings) : findings_(findings) {}

  bool StartTrace(const TraceInfo& trace) override { return trace.Has(Op::npusan_view); }
  std::unique_ptr<Shard> StartCore(const Actor&) override {
    return std::make_unique<UnreadWrites>(findings_);
  }

 private:
  Findings& findings_;
};

}  // namespace

std::unique_ptr<Checker> MakeUnreadWriteCheck(Findings& findings, const Settings&) {
  return std::make_unique<UnreadWriteCheck>(findings);
}

}  // namespace npusan
