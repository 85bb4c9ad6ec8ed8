// synccheck for streams: waits that nothing releases, in this run or in an unlucky one.
#include <tuple>

#include "analyzer/checkers/checkers.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

constexpr Kind kStreamDeadlock{"synccheck", "deadlock", Severity::kError};

class StreamSynccheck : public Checker {
 public:
  explicit StreamSynccheck(Findings& findings) : findings_(findings) {}

  void OnStreamDeadlock(std::span<const BlockedWait> waits) override {
    const BlockedWait& cause = waits.front();
    Finding& finding = findings_.Report(kStreamDeadlock, {}, cause.site);
    for (const BlockedWait& wait : waits) finding.Cite("waits", wait.site);
    for (const BlockedWait& wait : waits) finding.Cite("released too late", wait.held_set);
    const Call call = cause.site->call->call;
    const auto [awaited, verb, release] =
        call == Call::aclrtValueWait ? std::tuple("a value", "written", "aclrtValueWrite")
        : call == Call::aclrtCntNotifyWaitWithTimeout
            ? std::tuple("a count", "recorded", "aclrtCntNotifyRecord")
        : call == Call::aclrtWaitAndResetNotify
            ? std::tuple("a notify", "recorded", "aclrtRecordNotify")
            : std::tuple("an event", "recorded", "aclrtRecordEvent");
    finding.message = Cat("a stream waits forever for ", awaited, " that is ");
    if (cause.held_set != nullptr) {
      finding.message += Cat(verb, " only behind a wait that is blocked too");
      finding.fix = Cat("move the ", cause.held_set->name(), " at ", Where(*cause.held_set),
                        " ahead of the wait in its stream");
    } else {
      finding.message += Cat("never ", verb, " for it");
      finding.fix = Cat("add an ", release, " for the wait at ", Where(*cause.site),
                        ", on a stream that is not waiting itself");
    }
  }

  void OnLostRecord(const LostRecord& lost) override {
    Finding& finding = findings_.Report(kStreamDeadlock, {}, lost.wait);
    if (!finding.is_new()) return;
    finding.message =
        "a stream may wait forever for an event, because nothing orders its next record after its "
        "reset, which can then wipe that record out";
    finding.fix = Cat("wait for the stream that has the reset at ", Where(*lost.reset),
                      " before the event is recorded again at ", Where(*lost.record));
    finding.Cite("waits", lost.wait);
    finding.Cite("recorded", lost.record);
    finding.Cite("reset", lost.reset);
  }

  void OnCrowdedBarriers(const CrowdedBarriers& crowd) override {
    const auto& first = crowd.barriers.front();
    Finding& finding =
        findings_.Report(kStreamDeadlock, first.actor, first.site, crowd.barriers.back().site);
    for (const auto& barrier : crowd.barriers) finding.Affects(barrier.actor);
    if (!finding.is_new()) return;
    finding.message =
        Cat(crowd.barriers.size(),
            " launches that may run at once each wait for all their blocks. Together they need ",
            crowd.needed, crowd.kind == CoreKind::kCube ? " cube" : " vector",
            " cores and the chip has ", crowd.available,
            ", so each can hold cores that another waits for");
    finding.fix =
        "mark the kernels with __schedmode__(1), or call SetScheduleMode(1) in their tiling, or "
        "order the launches with an event";
    for (const auto& barrier : crowd.barriers) finding.Cite("waits", barrier.site);
    for (const auto& barrier : crowd.barriers) CiteLaunch(barrier.actor, finding);
  }

 private:
  Findings& findings_;
};

}  // namespace

std::unique_ptr<Checker> MakeStreamSynccheck(Findings& findings, const Settings&) {
  return std::make_unique<StreamSynccheck>(findings);
}

}  // namespace npusan
