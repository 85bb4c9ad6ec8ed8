// racecheck: accesses that nothing orders, and the synchronization that would.
#include "analyzer/checkers/checkers.h"
#include "analyzer/checkers/simt_findings.h"
#include "analyzer/host_wording.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

constexpr Kind kRace{"racecheck", "race", Severity::kError};
constexpr Kind kOvertakenLoad{"racecheck", "race", Severity::kWarning, &kRace};
constexpr Kind kFalseSharing{"racecheck", "false-sharing", Severity::kError, &kRace};
constexpr Kind kStaleCache{"racecheck", "stale-cache", Severity::kError, &kRace};
// An order that the vendor's records cannot show may rule these out.
constexpr Kind kPossibleRace{"racecheck", "race", Severity::kWarning, &kRace};
constexpr Kind kPossibleSharing{"racecheck", "false-sharing", Severity::kWarning, &kPossibleRace};

const Kind& KindOf(const Conflict& conflict) {
  const bool may_be_ordered = conflict.may_be_ordered_by != nullptr;
  switch (conflict.kind) {
    case Conflict::Kind::kRace:
      return may_be_ordered ? kPossibleRace : kRace;
    case Conflict::Kind::kOvertakenLoad:
      return kOvertakenLoad;
    case Conflict::Kind::kSharedLine:
      return may_be_ordered ? kPossibleSharing : kFalseSharing;
    default:
      return kStaleCache;
  }
}

bool InOneLaunch(const Conflict& conflict) {
  const Launch* launch = conflict.later.actor.launch;
  return launch != nullptr && launch == conflict.earlier.actor.launch;
}

bool InOneCore(const Conflict& conflict) {
  return InOneLaunch(conflict) && conflict.earlier.actor.core == conflict.later.actor.core;
}

// Names only what tells the two sides apart.
std::string Who(const Touch& touch, const Conflict& conflict) {
  std::string operation = Operation(*touch.site);
  const Actor& actor = touch.actor;
  if (actor.launch == nullptr) return operation + Whereabouts(conflict, touch);
  if (!InOneLaunch(conflict)) {
    return Cat(operation, " in ", actor.launch->kernel, Whereabouts(conflict, touch));
  }
  if (!InOneCore(conflict)) return Cat(operation, " on ", CoreName(*actor.launch, actor.core));
  return actor.pipe == Pipe::kScalar ? operation : Cat(operation, " on ", NameOf(actor.pipe));
}

std::string_view Hazard(const Conflict& conflict) {
  if (conflict.earlier.kind == AccessKind::kRead) return "write after read";
  return conflict.later.kind == AccessKind::kWrite ? "write after write" : "read after write";
}

std::string Fix(const Conflict& conflict) {
  const Touch& earlier = conflict.earlier;
  const Touch& later = conflict.later;
  if (!InOneLaunch(conflict)) return MissingOrder(conflict);
  const std::string between = Between(*earlier.site, *later.site);
  const std::string_view from = NameOf(earlier.actor.pipe);
  if (InOneCore(conflict)) {
    if (earlier.actor.pipe == later.actor.pipe)
      return Cat("add a pipe_barrier(PIPE_", from, ") ", between);
    return Cat("add a ", from, " to ", NameOf(later.actor.pipe), " set_flag/wait_flag ", between);
  }
  if (earlier.site->place == later.site->place) {
    return "give each core its own bytes, or order the cores with a barrier, or accumulate in "
           "atomic mode";
  }
  const bool writer_is_later = earlier.kind == AccessKind::kRead;
  const Touch& writer = writer_is_later ? later : earlier;
  const Touch& other = writer_is_later ? earlier : later;
  if (writer.actor.pipe == Pipe::kScalar) {
    return Cat("order the two cores: add a dcci, a PIPE_ALL barrier, a signal and its wait ",
               Between(*writer.site, *other.site), ", or the other way round");
  }
  return Cat("order the two cores: signal from PIPE_", NameOf(writer.actor.pipe),
             " (or after a PIPE_ALL barrier) and wait ", Between(*writer.site, *other.site),
             ", or the other way round");
}

class Racecheck : public Checker {
 public:
  explicit Racecheck(Findings& findings) : findings_(findings) {}

  void OnConflict(const Conflict& conflict) override {
    const Touch& earlier = conflict.earlier;
    const Touch& later = conflict.later;
    Finding& finding = findings_.Report(KindOf(conflict), later.actor, earlier.site, later.site);
    if (!InOneCore(conflict) || earlier.actor.lanes != 0) finding.Affects(earlier.actor);
    if (finding.is_new()) Describe(conflict, finding);
    if (conflict.kind != Conflict::Kind::kRace) return;
    for (const Touch* touch : {&earlier, &later}) {
      if (touch->kind == AccessKind::kWrite) continue;
      findings_.Explain({touch->site, conflict.space, touch->hull});
    }
  }

 private:
  [[gnu::noinline]] static void Describe(const Conflict& conflict, Finding& finding) {
    const Touch& earlier = conflict.earlier;
    const Touch& later = conflict.later;
    finding.extent = ExtentOf(conflict.space, conflict.buffer, conflict.bytes);
    if (earlier.actor.lanes != 0 && later.actor.lanes != 0) {
      DescribeThreadRace(conflict, finding);
    } else if (conflict.kind == Conflict::Kind::kSharedLine) {
      finding.message = Cat(Who(later, conflict), " and ", Who(earlier, conflict),
                            " write different bytes of one cache line, so one can undo the other");
      finding.fix = Cat("give each core its own ", kCacheLineBytes,
                        "-byte lines, or store through UB with a copy");
    } else if (conflict.kind == Conflict::Kind::kUnflushedStore) {
      finding.message =
          Cat(Who(later, conflict), " ", Verb(later.kind), " GM that ", Who(earlier, conflict),
              " wrote, but that store may still be in the data cache");
      finding.fix = Cat("add a dcci after the store at ", Where(*earlier.site),
                        " and before the synchronization that follows it");
    } else if (conflict.kind == Conflict::Kind::kStaleLine) {
      finding.message = Cat(Who(later, conflict), " may hit a line that was cached before ",
                            Who(earlier, conflict), " rewrote it");
      finding.fix = Cat("add a dcci just before the access at ", Where(*later.site),
                        ", after any wait and inside any polling loop");
    } else {
      const bool on_host =
          conflict.buffer != nullptr && conflict.buffer->kind == Buffer::Kind::kHost;
      finding.message =
          Cat(Who(later, conflict), " ", Verb(later.kind), " ",
              on_host ? "host memory" : NameOf(conflict.space), " that ", Who(earlier, conflict),
              " ", Verb(earlier.kind), ", and nothing orders them (", Hazard(conflict), ")");
      finding.fix = Fix(conflict);
    }
    finding.Cite(Participle(earlier.kind), earlier.site);
    finding.Cite(Participle(later.kind), later.site);
    if (!InOneLaunch(conflict)) CiteTasks(conflict, finding);
    CiteLifetime(conflict.buffer, finding);
    if (conflict.may_be_ordered_by == nullptr) return;
    finding.message += ". The vendor's records cannot show whether a poll or a barrier does";
    finding.Cite("may be ordered", conflict.may_be_ordered_by);
  }

  Findings& findings_;
};

}  // namespace

std::unique_ptr<Checker> MakeRacecheck(Findings& findings, const Settings&) {
  return std::make_unique<Racecheck>(findings);
}

}  // namespace npusan
