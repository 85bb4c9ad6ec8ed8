// synccheck for streams: waits that nothing releases.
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

 private:
  Findings& findings_;
};

}  // namespace

std::unique_ptr<Checker> MakeStreamSynccheck(Findings& findings, const Settings&) {
  return std::make_unique<StreamSynccheck>(findings);
}

}  // namespace npusan
