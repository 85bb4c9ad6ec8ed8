// What memcheck and synccheck find through the host's calls: accesses that the memory does not
// allow, pool memory that is reused too early, and streams that wait forever.
#include "analyzer/checkers/checkers.h"
#include "analyzer/host_wording.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

constexpr Kind kPermission{"memcheck", "permission", Severity::kError};
constexpr Kind kEarlyReuse{"memcheck", "use-after-free", Severity::kError};
constexpr Kind kStreamDeadlock{"synccheck", "deadlock", Severity::kError};

std::string Who(const Touch& touch) {
  const Launch* launch = touch.actor.launch;
  return launch == nullptr ? Operation(*touch.site)
                           : Cat(Operation(*touch.site), " in ", launch->kernel);
}

class Hostcheck : public Checker {
 public:
  explicit Hostcheck(Findings& findings) : findings_(findings) {}

  void OnViolation(const Violation& violation) override {
    const Touch& touch = violation.touch;
    Finding& finding = findings_.Report(kPermission, touch.actor, touch.site);
    if (!finding.is_new()) return;
    finding.extent = ExtentOf(Space::kGm, violation.buffer, touch.hull);
    finding.message =
        Cat(Operation(*touch.site), " ", Verb(touch.kind), " ", Describe(*violation.buffer));
    if (violation.cause == Violation::Cause::kOtherDevice) {
      const uint32_t device = touch.actor.launch->device;
      finding.message += Cat(" on device ", violation.owner_device, ", which device ", device,
                             " has no peer access to");
      finding.fix = Cat("call aclrtDeviceEnablePeerAccess for device ", violation.owner_device,
                        " while device ", device, " is current, before the launch at ",
                        Where(*touch.actor.launch->site));
    } else {
      const bool writes = violation.cause == Violation::Cause::kNotWritable;
      finding.message += Cat(" that kernels may not ", writes ? "write" : "read");
    }
    finding.Cite(Participle(touch.kind), touch.site);
    finding.Cite("restricted", violation.restricted);
    if (violation.restricted != violation.buffer->allocated)
      CiteLifetime(violation.buffer, finding);
    CiteLaunch(touch.actor, finding);
  }

  // One early release is one bug, however many accesses it leaves behind.
  void OnReuseInFlight(const Conflict& conflict) override {
    const Buffer& region = *conflict.buffer;
    const Touch& earlier = conflict.earlier;
    const Touch& later = conflict.later;
    Finding& finding = findings_.Report(kEarlyReuse, earlier.actor, region.freed);
    finding.Affects(later.actor);
    for (const Touch* touch : {&earlier, &later}) {
      if (touch->kind != AccessKind::kWrite)
        findings_.Explain({touch->site, Space::kGm, touch->hull});
    }
    if (!finding.is_new()) return;
    finding.extent = ExtentOf(Space::kGm, &region, conflict.bytes);
    finding.message = Cat(Who(earlier), " ", Verb(earlier.kind), " ", Describe(region),
                          " that its pool takes back and gives to ", Who(later),
                          " without waiting for that stream");
    finding.fix =
        Cat("keep the region until that stream is done with it (in PyTorch, call "
            "record_stream on the tensor), or ",
            MissingOrder(conflict));
    finding.Cite(Participle(earlier.kind), earlier.site);
    finding.Cite("reused", later.site);
    CiteLifetime(&region, finding);
    CiteTasks(conflict, finding);
  }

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

std::unique_ptr<Checker> MakeHostcheck(Findings& findings) {
  return std::make_unique<Hostcheck>(findings);
}

}  // namespace npusan
