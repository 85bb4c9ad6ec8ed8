// racecheck: accesses that nothing orders, and the synchronization that would.
#include "analyzer/checkers/checkers.h"
#include "analyzer/checkers/racecheck/race_causes.h"
#include "analyzer/checkers/simt_findings.h"
#include "analyzer/host_wording.h"
#include "analyzer/sync_wording.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

constexpr Kind kRace{"racecheck", "race", Severity::kError};
constexpr Kind kOvertakenLoad{"racecheck", "race", Severity::kWarning, &kRace};
constexpr Kind kFalseSharing{"racecheck", "false-sharing", Severity::kError, &kRace};
constexpr Kind kStaleCache{"racecheck", "stale-cache", Severity::kError, &kRace};
// An order or an extent that the trace cannot show may rule these out.
constexpr Kind kPossibleRace{"racecheck", "race", Severity::kWarning, &kRace};
constexpr Kind kPossibleSharing{"racecheck", "false-sharing", Severity::kWarning, &kPossibleRace};

const Kind& KindOf(const Conflict& conflict) {
  const bool is_in_doubt = conflict.may_be_ordered_by != nullptr || conflict.earlier.is_assumed() ||
                           conflict.later.is_assumed();
  switch (conflict.kind) {
    case Conflict::Kind::kRace:
      return is_in_doubt ? kPossibleRace : kRace;
    case Conflict::Kind::kOvertakenLoad:
      return kOvertakenLoad;
    case Conflict::Kind::kSharedLine:
      return is_in_doubt ? kPossibleSharing : kFalseSharing;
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

std::string_view Doubt(const Site& cause) {
  if (cause.instruction != nullptr && cause.instruction->op != Op::npusan_outside_wait) {
    return "The vendor's records cannot show whether a poll or a barrier does";
  }
  const bool is_poll = cause.instruction != nullptr || cause.call->call == Call::aclrtMemcpy ||
                       cause.call->call == Call::aclrtMemcpyAsync;
  return is_poll ? "A wait on a flag may, but the trace cannot show which write it needs"
                 : "A collective may, but the trace cannot show what it waits for";
}

class Racecheck : public Checker {
 public:
  explicit Racecheck(Findings& findings) : findings_(findings) {}

  bool StartTrace(const TraceInfo& trace) override {
    is_copy_ = trace.is_speculative;
    return true;
  }

  void OnConflict(const Conflict& conflict) override {
    const Touch& earlier = conflict.earlier;
    const Touch& later = conflict.later;
    // The library's own polling loops test a value before they fetch the next.
    if (conflict.kind == Conflict::Kind::kOvertakenLoad &&
        AreInOneLibraryCall(*earlier.site, *later.site))
      return;
    Finding& finding = findings_.Report(KindOf(conflict), later.actor, earlier.site, later.site);
    if (!InOneCore(conflict) || earlier.actor.lanes != 0) finding.Affects(earlier.actor);
    if (finding.Outranks(RaceCauses::RankOf(conflict))) {
      Describe(conflict, finding);
      if (finding.kind->name == kRace.name) AddFix(conflict, finding);
    }
    if (conflict.kind != Conflict::Kind::kRace) return;
    for (const Touch* touch : {&earlier, &later}) {
      if (touch->kind == AccessKind::kWrite) continue;
      findings_.Explain({touch->site, conflict.space, touch->hull});
    }
  }

  void OnRacingUpdate(const RacingUpdate& race) override {
    Finding& finding = findings_.Report(kPossibleRace, {}, race.update, race.execution);
    if (!finding.is_new()) return;
    finding.message =
        "nothing orders the update of a graph's task with an execution of the graph, which may "
        "run the old launch or the new one";
    finding.fix =
        "wait for the last execution before the update, and make the next execution wait for an "
        "event that is recorded after the update";
    finding.Cite("updated", race.update);
    finding.Cite("graph executed", race.execution);
  }

  void OnLaunchEnd(const Launch&) override { causes_.FinishLaunch(); }

 private:
  void AddFix(const Conflict& conflict, Finding& finding) {
    const Touch& earlier = conflict.earlier;
    const Touch& later = conflict.later;
    if (conflict.root[0] != nullptr) return RaceCauses::AddInCore(conflict, finding);
    if (conflict.signal != nullptr && conflict.signal->instruction != nullptr &&
        earlier.actor.launch != nullptr) {
      return RaceCauses::AddBehindSignal(conflict, finding);
    }
    if (!InOneLaunch(conflict)) {
      finding.fix = MissingOrder(conflict);
      return causes_.AddBetweenTasks(conflict, finding);
    }
    const bool is_one_place = earlier.site->place == later.site->place;
    if (later.actor.lanes != 0) {
      if (is_copy_) throw NeedsFullReplay();  // Their causes are found at the end of the launch.
      if (IsBeyondBarriers(conflict)) return causes_.SetApart(finding);
      if (InOneCore(conflict)) causes_.AddInLaunch(earlier, later, finding);
    } else if (!InOneCore(conflict) && is_one_place) {
      finding.fix =
          "give each core its own bytes, or order the cores with a barrier, or accumulate in "
          "atomic mode";
    } else if (!InOneCore(conflict)) {
      // Unless replay knows the order of the two in the program, the write is meant to be first.
      const bool swaps = !conflict.is_in_program_order && earlier.kind == AccessKind::kRead;
      const Touch &first = swaps ? later : earlier, &second = swaps ? earlier : later;
      finding.fix = OrderCores(first, second);
      causes_.AddInLaunch(first, second, finding);
    }
  }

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
      finding.fix = Cat("add a ", FlushCall(DialectOf(*earlier.site)), " after the store at ",
                        Where(*earlier.site), " and before the synchronization that follows it");
    } else if (conflict.kind == Conflict::Kind::kStaleLine) {
      finding.message = Cat(Who(later, conflict), " may hit a line that was cached before ",
                            Who(earlier, conflict), " rewrote it");
      finding.fix = Cat("add a ", FlushCall(DialectOf(*later.site)), " just before the access at ",
                        Where(*later.site), ", after any wait and inside any polling loop");
    } else {
      const bool on_host =
          conflict.buffer != nullptr && conflict.buffer->kind == Buffer::Kind::kHost;
      finding.message =
          Cat(Who(later, conflict), " ", Verb(later.kind), " ",
              on_host ? "host memory" : NameOf(conflict.space), " that ", Who(earlier, conflict),
              " ", Verb(earlier.kind), ", and nothing orders them (", Hazard(conflict), ")");
    }
    finding.Cite(Participle(earlier.kind), earlier.site);
    finding.Cite(Participle(later.kind), later.site);
    if (!InOneLaunch(conflict)) CiteTasks(conflict, finding);
    CiteLifetime(conflict.buffer, finding);
    finding.message += Assumption(earlier.is_assumed() ? earlier : later);
    if (conflict.may_be_ordered_by == nullptr) return;
    finding.message += Cat(". ", Doubt(*conflict.may_be_ordered_by));
    finding.Cite("may be ordered", conflict.may_be_ordered_by);
  }

  Findings& findings_;
  RaceCauses causes_;
  bool is_copy_ = false;
};

}  // namespace

std::unique_ptr<Checker> MakeRacecheck(Findings& findings, const Settings&) {
  return std::make_unique<Racecheck>(findings);
}

}  // namespace npusan
