// synccheck: waits that never end, and flags that are set twice, left set or overrun.
#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "analyzer/checkers/checkers.h"
#include "analyzer/checkers/synccheck/queue_misuse.h"
#include "analyzer/checkers/synccheck/sync_operands.h"
#include "analyzer/sync_wording.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "common/isa/core_flags.h"
#include "common/isa/pipe_queues.h"

namespace npusan {
namespace {

constexpr Kind kDeadlock{"synccheck", "deadlock", Severity::kError};
constexpr Kind kUnpairedSet{"synccheck", "unpaired-set", Severity::kError, &kQueueMisuse};
constexpr Kind kDoubleSet{"synccheck", "double-set", Severity::kError};
constexpr Kind kFlagOverflow{"synccheck", "flag-overflow", Severity::kError};
constexpr Kind kRedundantSync{"synccheck", "redundant-sync", Severity::kWarning, &kDoubleSet};

std::string FlagName(PipeFlag flag) {
  return Cat("the ", NameOf(flag.from), " to ", NameOf(flag.to), " flag ", +flag.id,
             flag.memory == Space::kNone ? "" : Cat(" of ", NameOf(flag.memory)));
}

// The set or the wait that goes with the instruction at `site`, in the words of that.
std::string FlagCall(const Site& site, bool waits, PipeFlag flag) {
  const std::string id = Cat("EVENT_ID", +flag.id);
  if (flag.memory == Space::kNone) {
    return (waits ? WaitFlagCall : SetFlagCall)(DialectOf(site), flag.from, flag.to, id);
  }
  return Cat(waits ? "hwait_flag" : "hset_flag", "(PIPE_", NameOf(flag.from), ", PIPE_",
             NameOf(flag.to), ", ", id, ", ", NameOf(flag.memory), ")");
}
std::string SetFor(const Site& wait, PipeFlag flag) { return FlagCall(wait, false, flag); }
std::string WaitFor(const Site& set, PipeFlag flag) { return FlagCall(set, true, flag); }

// Queues and the Matmul library repeat flags in ways that their user cannot change.
bool IsWrittenOut(const Site& set_or_wait) {
  const std::string operation = Operation(set_or_wait);
  return operation.ends_with("_flag") || operation.find("Flag") != std::string::npos ||
         operation.starts_with("asc_sync");
}

// A flag is one bit, and is judged in program order.
class SynccheckShard : public Shard {
 public:
  SynccheckShard(const Actor& core, Findings& findings)
      : core_(core), findings_(findings), operands_(core) {
    wants_accesses = false;
    wants_controls = true;
    constexpr size_t kUsualFlags = 12;
    flags_.reserve(kUsualFlags);
  }

  void OnControl(const Event& event) override {
    if (event.effect != Effect::kSync) return;
    operands_.Check(event, findings_);
    const Op op = event.instruction.op();
    const bool waits = op == Op::wait_flag || op == Op::hwait_flag;
    if (!waits && op != Op::set_flag && op != Op::hset_flag) return;
    const PipeFlag flag = PipeFlag::Of(event.instruction);
    State& state = StateOf(flag);
    Latest& latest = waits ? state.latest_wait : state.latest_set;
    // A wait of the scalar pipe also holds back what any other pipe gets after it.
    const bool holds_back_more =
        waits && flag.to == Pipe::kScalar && event.record > latest.record + 2;
    if (latest.site != nullptr && latest.position + 1 == event.position_in_pipe &&
        !holds_back_more) {
      NoteRepeat({flag, latest.site, event.site, waits});
    }
    latest = {event.site, event.position_in_pipe, event.record};
    if (waits) {
      --state.balance;
      state.set = nullptr;
      return;
    }
    if (state.set != nullptr) NoteDoubleSet(state, event);
    // A wait that came first takes this set at once.
    state.set = ++state.balance > 0 ? event.site : nullptr;
  }

  void OnEnd(const Registers&) override {
    for (const DoubleSet& twice : doubtful_) Report(twice);
    for (const Repeat& repeat : repeats_) Report(repeat);
    for (const State& state : flags_) {
      if (state.set == nullptr) continue;
      Finding& finding = findings_.Report(kUnpairedSet, core_, state.set);
      if (!finding.is_new()) continue;
      finding.message =
          Cat(FlagName(state.flag),
              " is still set when the kernel ends, and will release a wait in the next one");
      finding.fix =
          Cat("add ", WaitFor(*state.set, state.flag), " before the kernel ends, or drop the set");
      finding.Cite("set", state.set);
    }
  }

  // For a wait on a flag that the core never sets: a set between the same pipes that it never
  // waits for, or null.
  const Site* StraySet(PipeFlag awaited) const {
    const Site* stray = nullptr;
    for (const State& state : flags_) {
      if (state.flag.from != awaited.from || state.flag.to != awaited.to) continue;
      if (state.flag.index() == awaited.index() && state.latest_set.site != nullptr) return nullptr;
      if (state.latest_wait.site == nullptr) stray = state.set;
    }
    return stray;
  }

 private:
  struct Latest {
    const Site* site = nullptr;
    uint32_t position = 0;
    uint64_t record = 0;
  };
  struct State {
    PipeFlag flag;
    size_t index;
    int64_t balance = 0;        // Sets less waits.
    const Site* set = nullptr;  // The one that no wait has followed yet.
    Latest latest_set;
    Latest latest_wait;
    bool was_set_twice = false;
  };
  struct DoubleSet {
    PipeFlag flag;
    const Site* first;
    const Site* second;
  };
  struct Repeat {
    PipeFlag flag;
    const Site* first;
    const Site* second;
    bool waits;
    uint64_t count = 0;
  };

  State& StateOf(PipeFlag flag) {
    const size_t hint = hints_[flag.index()];
    return hint < flags_.size() && flags_[hint].index == flag.index() ? flags_[hint] : Find(flag);
  }
  [[gnu::noinline]] State& Find(PipeFlag flag) {
    const size_t position = std::ranges::find(flags_, flag.index(), &State::index) - flags_.begin();
    if (position == flags_.size()) flags_.push_back({flag, flag.index()});
    hints_[flag.index()] = position;
    return flags_[position];
  }

  [[gnu::noinline]] void NoteRepeat(const Repeat& repeat) {
    const auto [entry, is_new] =
        repeat_positions_.try_emplace({repeat.first, repeat.second}, repeats_.size());
    if (is_new) repeats_.push_back(repeat);
    ++repeats_[entry->second].count;
  }
  [[gnu::noinline]] void NoteDoubleSet(State& state, const Event& event) {
    state.was_set_twice = true;
    const DoubleSet twice{state.flag, state.set, event.site};
    event.behind_wait ? doubtful_.push_back(twice) : Report(twice);
  }

  void Report(const Repeat& repeat) {
    // The repeats of a flag that was set twice are part of that fault.
    if (StateOf(repeat.flag).was_set_twice) return;
    if (!IsWrittenOut(*repeat.second)) return;
    Finding& finding = findings_.Report(kRedundantSync, core_, repeat.first, repeat.second);
    if (finding.is_new()) {
      finding.message = Cat("pipe ", NameOf(repeat.waits ? repeat.flag.to : repeat.flag.from),
                            repeat.waits ? " waits for " : " sets ", FlagName(repeat.flag),
                            " twice with nothing in between");
      const Site& spare = repeat.waits ? *repeat.first : *repeat.second;
      const std::string call = Before(repeat.waits ? *repeat.second : *repeat.first, spare);
      finding.fix = Cat("drop the set and wait pair at ", Where(spare),
                        call == Where(spare) ? "" : " for the call at " + call,
                        ", or check that it names the pipes that you mean");
      finding.Cite("first", repeat.first);
      finding.Cite("repeated", repeat.second);
    }
    finding.count += repeat.count - 1;
  }

  void Report(const DoubleSet& twice) {
    Finding& finding = findings_.Report(kDoubleSet, core_, twice.first, twice.second);
    if (!finding.is_new()) return;
    finding.message =
        Cat(FlagName(twice.flag), " is set again before any wait, but it is a single bit");
    finding.fix = Cat("add ", WaitFor(*twice.first, twice.flag), " ",
                      Between(*twice.first, *twice.second), ", or use another event id");
    finding.Cite("set", twice.first);
    finding.Cite("set again", twice.second);
  }

  Actor core_;
  Findings& findings_;
  SyncOperandCheck operands_;
  std::array<uint8_t, PipeFlag::kCount> hints_{};  // Where in `flags_` each may be.
  std::vector<State> flags_;
  std::vector<DoubleSet> doubtful_;  // These count only if the core gets past its waits.
  std::vector<Repeat> repeats_;      // Likewise.
  std::map<std::pair<const Site*, const Site*>, size_t> repeat_positions_;
};

void DescribePipeWait(const BlockedWait& wait, const SynccheckShard& core, Finding& finding) {
  const PipeFlag flag{wait.from, wait.actor.pipe, static_cast<uint8_t>(wait.flag), wait.memory};
  finding.message = Cat(
      "pipe ", NameOf(flag.to), " waits forever for ", FlagName(flag),
      wait.held_set == nullptr ? ", which nothing sets" : ", whose set is itself behind a wait");
  if (const Site* stray = core.StraySet(flag)) {
    finding.fix = Cat("use the same event id in the set at ", Where(*stray), " and the wait at ",
                      Where(*wait.site), ", or add ", SetFor(*wait.site, flag));
    finding.Cite("sets another id", stray);
    return;
  }
  finding.fix = Cat("make sure that ", SetFor(*wait.site, flag), " runs before the wait at ",
                    Where(*wait.site), " each time");
  if (wait.held_set != nullptr) {
    finding.fix += Cat(": either one is missing or skipped, or the one at ", Where(*wait.held_set),
                       " must move ahead of the wait that holds pipe ", NameOf(flag.from));
  }
}

// Those of the cores that have started, by core.
using Shards = std::vector<const SynccheckShard*>;

// Describes the first of `waits`.
void DescribeCoreWait(std::span<const BlockedWait> waits, const Shards& shards, Finding& finding) {
  const BlockedWait& wait = waits.front();
  const Launch& launch = *wait.actor.launch;
  finding.message =
      Cat(CoreName(launch, wait.actor.core), " waits forever for cross-core flag ", wait.flag);
  if (wait.missing_cores.empty()) {
    finding.message += ", which no core signals in time";
    finding.fix = Cat("signal flag ", wait.flag, " once for each wait at ", Where(*wait.site),
                      ", from every core that takes part and before that core waits itself");
    return;
  }
  std::string missing = CoreName(launch, wait.missing_cores[0]);
  if (wait.missing_cores.size() > 1)
    missing += Cat(" and ", Count(wait.missing_cores.size() - 1, "other"));
  finding.message += Cat(", because the signal of ", missing, " never comes");
  const auto held = std::ranges::find(waits, wait.missing_cores[0],
                                      [](const BlockedWait& other) { return other.actor.core; });
  if (std::ranges::any_of(wait.missing_cores, [&](uint32_t core) {
        return core >= shards.size() || shards[core] == nullptr;
      })) {
    finding.fix =
        "launch no more blocks than the chip has cores, because the rest start only when others "
        "end";
  } else if (held != waits.end()) {
    finding.fix = Cat("make ", CoreName(launch, held->actor.core), " signal flag ", wait.flag,
                      " before it waits at ", Where(*held->site));
  } else {
    finding.fix =
        Cat("make ", missing, " signal flag ", wait.flag, " too, as at ", Where(*wait.signal));
  }
}

void DescribeUnitWait(const BlockedWait& wait, Finding& finding) {
  const bool reads = wait.actor.pipe == Pipe::kFix;
  finding.message = Cat(Operation(*wait.site), " waits forever for unit flags of L0C that no ",
                        reads ? "mmad sets" : "fixpipe clears");
  finding.fix = reads ? "give the last mmad into these bytes the unit flag 3"
                      : "move all of the previous result out with the unit flag 3";
}

void DescribeEndlessPoll(const BlockedWait& wait, Finding& finding) {
  finding.message = Cat(CoreName(*wait.actor.launch, wait.actor.core),
                        " polls GM forever, because nothing writes the value that it waits for");
  finding.fix = Cat("check the value that ", Where(*wait.site),
                    " expects, that the flag starts at a known value, and that its writer runs "
                    "at the same time");
}

void DescribeEndlessAlloc(const BlockedWait& wait, Finding& finding) {
  finding.message = Cat(Operation(*wait.site),
                        " looks for a free buffer forever, because all of its queue's are in use");
  finding.fix = "call FreeTensor for an earlier tensor first, or give the queue more buffers";
}

class Synccheck : public Checker {
 public:
  explicit Synccheck(Findings& findings) : findings_(findings) {}

  std::unique_ptr<Shard> StartCore(const Actor& core) override {
    if (std::exchange(launch_, core.launch) != core.launch) shards_.clear();
    auto shard = std::make_unique<SynccheckShard>(core, findings_);
    if (core.core >= shards_.size()) shards_.resize(core.core + 1);
    shards_[core.core] = shard.get();
    return shard;
  }

  void OnDeadlock(std::span<const BlockedWait> waits) override {
    const BlockedWait& cause = waits.front();
    Finding& finding = findings_.Report(kDeadlock, cause.actor, cause.site);
    for (const BlockedWait& wait : waits) {
      finding.Affects(wait.actor);
      finding.Cite("waits", wait.site);
    }
    const bool allocates = cause.site->instruction->op == Op::npusan_endless_alloc;
    finding.Cite(allocates ? "allocated and not freed" : "set too late", cause.held_set);
    finding.Cite("signalled", cause.signal);
    if (!finding.is_new()) return;
    if (allocates) {
      DescribeEndlessAlloc(cause, finding);
    } else if (cause.site->instruction->op == Op::wait_flag_dev) {
      DescribeCoreWait(waits, shards_, finding);
    } else if (cause.site->instruction->op == Op::npusan_endless_poll) {
      DescribeEndlessPoll(cause, finding);
    } else if (cause.site->instruction->touches_memory()) {
      DescribeUnitWait(cause, finding);
    } else {
      DescribePipeWait(cause, *shards_.at(cause.actor.core), finding);
    }
  }

  void OnFlagOverflow(const FlagOverflow& overflow) override {
    Finding& finding = findings_.Report(kFlagOverflow, overflow.sender, overflow.signal);
    finding.Affects(overflow.receiver);
    if (!finding.is_new()) return;
    finding.message =
        Cat("more than ", CoreFlag::kMostPending, " signals on cross-core flag ", overflow.flag,
            " can be pending on ", CoreName(*overflow.receiver.launch, overflow.receiver.core),
            ", which overflows its counter");
    finding.fix =
        overflow.wait == nullptr
            ? Cat("add ", CoreWaitCall(DialectOf(*overflow.signal)), "(", overflow.flag, ") on ",
                  CoreName(*overflow.receiver.launch, overflow.receiver.core),
                  " for each signal at ", Where(*overflow.signal), ", even if that core is idle")
            : Cat("make the sender wait for a signal back at least once in ",
                  CoreFlag::kMostPending, " signals at ", Where(*overflow.signal));
    finding.Cite("signalled", overflow.signal);
    finding.Cite("waits", overflow.wait);
  }

  void OnLeftoverSignal(const LeftoverSignal& signal) override {
    Finding& finding = findings_.Report(kUnpairedSet, signal.sender, signal.site);
    if (!finding.is_new()) return;
    finding.message =
        Cat("a signal on cross-core flag ", signal.flag,
            " is still pending when the kernel ends, and will release a wait in the next one");
    finding.fix = Cat("add ", CoreWaitCall(DialectOf(*signal.site)), "(", signal.flag,
                      ") on each core that it is sent to, or drop the signal");
    finding.Cite("signalled", signal.site);
  }

 private:
  Findings& findings_;
  const Launch* launch_ = nullptr;
  Shards shards_;  // They live until their launch has ended.
};

}  // namespace

std::unique_ptr<Checker> MakeSynccheck(Findings& findings, const Settings&) {
  return std::make_unique<Synccheck>(findings);
}

}  // namespace npusan
