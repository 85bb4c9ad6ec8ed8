// synccheck for SIMT threads: barriers that not all reach, and polls that never end.
#include "analyzer/checkers/checkers.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

constexpr Kind kDivergentBarrier{"synccheck", "divergent-barrier", Severity::kError};
constexpr Kind kEndlessPoll{"synccheck", "deadlock", Severity::kError};

class SimtSynccheck : public Checker {
 public:
  explicit SimtSynccheck(Findings& findings) : findings_(findings) {}

  void OnStuckThreads(const StuckThreads& stuck) override {
    const StuckThreads::Wait& first = stuck.waits.front();
    const bool polls = stuck.cause == StuckThreads::Cause::kPoll;
    // Blocks may meet the same barriers in another order.
    const Site* site = std::ranges::min(stuck.waits, {}, [](const StuckThreads::Wait& wait) {
                         return wait.site->place;
                       }).site;
    Finding& finding = findings_.Report(polls ? kEndlessPoll : kDivergentBarrier,
                                        {first.actor.launch, first.actor.core}, site);
    // The threads that a finding names are those that stray, if any do.
    for (const Actor& missing : stuck.missing) finding.Affects(missing);
    for (const StuckThreads::Wait& wait : stuck.waits) {
      finding.Cite(polls ? "polls" : "waits", wait.site);
      if (polls || (stuck.missing.empty() && wait.site->place != site->place)) {
        finding.Affects(wait.actor);
      }
    }
    if (finding.is_new()) Describe(stuck.cause, *site, finding);
  }

 private:
  static void Describe(StuckThreads::Cause cause, const Site& site, Finding& finding) {
    finding.fix =
        "let every thread get to the same call, and put only its work under the condition";
    switch (cause) {
      case StuckThreads::Cause::kReturned:
        finding.message = Cat(Operation(site), " waits forever for threads that have returned");
        return;
      case StuckThreads::Cause::kOtherBarrier:
        finding.message = Cat(Operation(site), " waits for threads that are at another barrier");
        return;
      case StuckThreads::Cause::kGroup:
        finding.message = Cat(Operation(site), " waits for members of its group that never come");
        return;
      case StuckThreads::Cause::kPoll:
        finding.message = Cat(Operation(site), " polls for a value that no running thread writes");
        finding.fix =
            "write the value first; a block that waits for a later one hangs if the launch has "
            "more blocks than the chip has vector cores";
    }
  }

  Findings& findings_;
};

}  // namespace

std::unique_ptr<Checker> MakeSimtSynccheck(Findings& findings, const Settings&) {
  return std::make_unique<SimtSynccheck>(findings);
}

}  // namespace npusan
