// The part of memcheck that follows the host's calls: accesses that the memory does not allow, and
// pool memory that is reused too early.
#include "analyzer/checkers/checkers.h"
#include "analyzer/checkers/memcheck/kinds.h"
#include "analyzer/host_wording.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

constexpr Kind kPermission{"memcheck", "permission", Severity::kError};
constexpr Kind kAssumedPermission{"memcheck", "permission", Severity::kWarning, &kPermission};
constexpr Kind kPastInput{"memcheck", "out-of-bounds", Severity::kWarning, &kOutOfBounds};
constexpr Kind kEarlyReuse{"memcheck", "use-after-free", Severity::kError};
constexpr Kind kAssumedReuse{"memcheck", "use-after-free", Severity::kWarning, &kEarlyReuse};

std::string Who(const Touch& touch) {
  const Launch* launch = touch.actor.launch;
  return launch == nullptr ? Operation(*touch.site)
                           : Cat(Operation(*touch.site), " in ", launch->kernel);
}

class HostMemcheck : public Checker {
 public:
  explicit HostMemcheck(Findings& findings) : findings_(findings) {}

  void OnViolation(const Violation& violation) override {
    const Touch& touch = violation.touch;
    if (violation.cause == Violation::Cause::kPastInput) return ReportPastInput(violation);
    Finding& finding = findings_.Report(touch.is_assumed() ? kAssumedPermission : kPermission,
                                        touch.actor, touch.site);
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
    finding.message += Assumption(touch);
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
    const Touch& doubtful = earlier.is_assumed() ? earlier : later;
    Finding& finding = findings_.Report(doubtful.is_assumed() ? kAssumedReuse : kEarlyReuse,
                                        earlier.actor, region.freed);
    finding.Affects(later.actor);
    for (const Touch* touch : {&earlier, &later}) {
      if (touch->kind != AccessKind::kWrite)
        findings_.Explain({touch->site, Space::kGm, touch->hull});
    }
    if (!finding.is_new()) return;
    finding.extent = ExtentOf(Space::kGm, &region, conflict.bytes);
    finding.message = Cat(Who(earlier), " ", Verb(earlier.kind), " ", Describe(region),
                          " that its pool takes back and gives to ", Who(later),
                          " without waiting for that stream", Assumption(doubtful));
    finding.fix =
        Cat("keep the region until that stream is done with it (in PyTorch, call "
            "record_stream on the tensor), or ",
            MissingOrder(conflict));
    finding.Cite(Participle(earlier.kind), earlier.site);
    finding.Cite("reused", later.site);
    CiteLifetime(&region, finding);
    CiteTasks(conflict, finding);
  }

 private:
  void ReportPastInput(const Violation& violation) {
    const Touch& touch = violation.touch;
    Finding& finding = findings_.Report(kPastInput, touch.actor, touch.site);
    if (!finding.is_new()) return;
    finding.extent = ExtentOf(Space::kGm, violation.buffer, touch.hull);
    finding.message =
        Cat(Operation(*touch.site), " ", Verb(touch.kind), " up to ",
            Count(touch.hull.end - violation.input.end, "byte"), " past the end of a ",
            violation.input.size(), "-byte input, but within ", Describe(*violation.buffer),
            ". That is right only if the input is a view with strides");
    finding.Cite(Participle(touch.kind), touch.site);
    CiteLaunch(touch.actor, finding);
  }

  Findings& findings_;
};

}  // namespace

std::unique_ptr<Checker> MakeHostMemcheck(Findings& findings, const Settings&) {
  return std::make_unique<HostMemcheck>(findings);
}

}  // namespace npusan
