// initcheck: uses of undefined bytes, and where those came from.
#include "analyzer/checkers/checkers.h"
#include "analyzer/text.h"
#include "analyzer/undefined_use.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

constexpr Kind kUninitialized{"initcheck", "uninitialized-read", Severity::kError};
constexpr Kind kPartlyUninitialized{"initcheck", "uninitialized-read", Severity::kWarning,
                                    &kUninitialized};

std::string Story(const UndefinedSource& source, bool is_direct) {
  if (is_direct) return "nothing has written";
  return Cat(
      source.mixed != nullptr ? Cat(Operation(*source.mixed), " computed from ") : "came from ",
      source.is_filler ? "the filler" : "unwritten bytes", " at offset ", source.extent.offset,
      " of ", source.extent.buffer);
}

class Initcheck : public Checker {
 public:
  explicit Initcheck(Findings& findings) : findings_(findings) {}

  void OnUndefinedUse(const UndefinedUse& use) override {
    const Event& event = use.event;
    const UndefinedSource& source = use.source;
    if (source.blank) return ReportBlank(use);
    const Access& access = event.footprint->accesses[use.access];
    const bool is_error =
        !use.reaches_host || use.bytes.size() == access.data_bytes || source.mixed != nullptr;
    Finding& finding =
        findings_.Report(is_error ? kUninitialized : kPartlyUninitialized, event.actor, event.site);
    finding.DependOn(source.reading);
    const bool is_direct = source.reading.site == event.site;
    if (finding.is_new()) {
      finding.extent = ExtentOf(access.space, event.placements[use.access], use.bytes);
      finding.message =
          Cat(Operation(*event.site), " ", use.reaches_host ? "copies" : Verb(access.kind), " ",
              Count(use.bytes.size(), "byte"), " of ", NameOf(access.space),
              use.reaches_host ? " to the host" : "", " that ", Story(source, is_direct));
      finding.Cite(use.reaches_host ? "copied" : "read", event.site);
    }
    finding.Cite("mixed in", source.mixed);
    if (!is_direct) {
      finding.Cite(source.is_filler ? "left as filler" : "first read", source.reading.site);
    }
    finding.Cite("allocated", source.allocated);
  }

 private:
  void ReportBlank(const UndefinedUse& use) {
    const UndefinedSource& source = use.source;
    const Touch& read = *source.blank;
    const Actor& user = use.event.actor;
    Finding& finding = findings_.Report(
        kUninitialized, user.launch == read.actor.launch ? user : read.actor, read.site);
    finding.DependOn(source.reading);
    if (finding.is_new()) {
      finding.extent = source.extent;
      finding.message =
          Cat(Operation(*read.site), " ", Verb(read.kind), " ", Count(source.extent.size, "byte"),
              " of ", NameOf(source.extent.space), " that nothing has written");
      finding.Cite("read", read.site);
    }
    if (use.event.site != read.site) {
      finding.Cite(use.reaches_host ? "result copied to the host" : "result used", use.event.site);
    }
    finding.Cite("allocated", source.allocated);
  }

  Findings& findings_;
};

}  // namespace

std::unique_ptr<Checker> MakeInitcheck(Findings& findings, const Settings&) {
  return std::make_unique<Initcheck>(findings);
}

}  // namespace npusan
