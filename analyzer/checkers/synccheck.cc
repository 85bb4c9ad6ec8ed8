// synccheck: waits that never end, and flags that are set twice or left set.
#include <array>

#include "analyzer/checkers/checkers.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "common/isa/pipe_queues.h"

namespace npusan {
namespace {

constexpr Kind kDeadlock{"synccheck", "deadlock", Severity::kError};
constexpr Kind kUnpairedSet{"synccheck", "unpaired-set", Severity::kError};
constexpr Kind kDoubleSet{"synccheck", "double-set", Severity::kError};

std::string FlagName(PipeFlag flag) {
  return Cat("the ", NameOf(flag.from), " to ", NameOf(flag.to), " flag ", +flag.id);
}

std::string FlagOperands(PipeFlag flag) {
  return Cat("(PIPE_", NameOf(flag.from), ", PIPE_", NameOf(flag.to), ", EVENT_ID", +flag.id, ")");
}

// A flag is one bit, and is judged in program order.
class SynccheckShard : public Shard {
 public:
  SynccheckShard(const Actor& core, Findings& findings) : core_(core), findings_(findings) {
    wants_accesses = false;
    wants_controls = true;
  }

  void OnControl(const Event& event) override {
    const Op op = event.instruction.op();
    if (op != Op::set_flag && op != Op::wait_flag) return;
    const PipeFlag flag = PipeFlag::Of(event.instruction);
    uint16_t& position = positions_[flag.index()];
    if (position == 0) {
      flags_.push_back({flag});
      position = flags_.size();
    }
    State& state = flags_[position - 1];
    if (op == Op::wait_flag) {
      --state.balance;
      state.set = nullptr;
      return;
    }
    if (state.set != nullptr) {
      const DoubleSet twice{flag, state.set, event.site};
      event.behind_wait ? doubtful_.push_back(twice) : Report(twice);
    }
    // A wait that came first takes this set at once.
    state.set = ++state.balance > 0 ? event.site : nullptr;
  }

  void OnEnd(const Registers&) override {
    for (const DoubleSet& twice : doubtful_) Report(twice);
    for (const State& state : flags_) {
      if (state.set == nullptr) continue;
      Finding& finding = findings_.Report(kUnpairedSet, core_, state.set);
      if (!finding.is_new()) continue;
      finding.message =
          Cat(FlagName(state.flag),
              " is still set when the kernel ends, and will release a wait in the next one");
      finding.fix = Cat("add a wait_flag", FlagOperands(state.flag),
                        " before the kernel ends, or drop the set");
      finding.Cite("set", state.set);
    }
  }

 private:
  struct State {
    PipeFlag flag;
    int64_t balance = 0;        // Sets less waits.
    const Site* set = nullptr;  // The one that no wait has followed yet.
  };
  struct DoubleSet {
    PipeFlag flag;
    const Site* first;
    const Site* second;
  };

  void Report(const DoubleSet& twice) {
    Finding& finding = findings_.Report(kDoubleSet, core_, twice.first, twice.second);
    if (!finding.is_new()) return;
    finding.message =
        Cat(FlagName(twice.flag), " is set again before any wait, but it is a single bit");
    finding.fix = Cat("add a wait_flag", FlagOperands(twice.flag), " ",
                      Between(*twice.first, *twice.second), ", or use another event id");
    finding.Cite("set", twice.first);
    finding.Cite("set again", twice.second);
  }

  Actor core_;
  Findings& findings_;
  std::array<uint16_t, PipeFlag::kCount> positions_{};  // One more than the index in `flags_`.
  std::vector<State> flags_;
  std::vector<DoubleSet> doubtful_;  // These count only if the core gets past its waits.
};

void DescribePipeWait(const BlockedWait& wait, Finding& finding) {
  const PipeFlag flag{wait.from, wait.actor.pipe, static_cast<uint8_t>(wait.flag)};
  finding.message = Cat(
      "pipe ", NameOf(flag.to), " waits forever for ", FlagName(flag),
      wait.held_set == nullptr ? ", which nothing sets" : ", whose set is itself behind a wait");
  finding.fix = Cat("add a set_flag", FlagOperands(flag), " before the wait at ", Where(*wait.site),
                    " first runs");
}

void DescribeCoreWait(const BlockedWait& wait, Finding& finding) {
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
  finding.fix =
      Cat("make ", missing, " signal flag ", wait.flag, " too, as at ", Where(*wait.signal));
  if (wait.missing_cores.size() > 2)
    finding.fix += ", and launch no more blocks than the chip has cores";
}

class Synccheck : public Checker {
 public:
  explicit Synccheck(Findings& findings) : findings_(findings) {}

  std::unique_ptr<Shard> StartCore(const Actor& core) override {
    return std::make_unique<SynccheckShard>(core, findings_);
  }

  void OnDeadlock(std::span<const BlockedWait> waits) override {
    const BlockedWait& cause = waits.front();
    Finding& finding = findings_.Report(kDeadlock, cause.actor, cause.site);
    for (const BlockedWait& wait : waits) {
      finding.Affects(wait.actor);
      finding.Cite("waits", wait.site);
    }
    finding.Cite("set too late", cause.held_set);
    finding.Cite("signalled", cause.signal);
    if (!finding.is_new()) return;
    if (cause.actor.launch == nullptr) {
      finding.message = "a stream waits forever for an event that is never recorded";
      finding.fix = Cat("record the event that ", Where(*cause.site),
                        " waits for, on a stream that is not waiting itself");
    } else if (cause.site->instruction->op == Op::wait_flag_dev) {
      DescribeCoreWait(cause, finding);
    } else {
      DescribePipeWait(cause, finding);
    }
  }

  void OnLeftoverSignal(const LeftoverSignal& signal) override {
    Finding& finding = findings_.Report(kUnpairedSet, signal.sender, signal.site);
    if (!finding.is_new()) return;
    finding.message =
        Cat("a signal on cross-core flag ", signal.flag,
            " is still pending when the kernel ends, and will release a wait in the next one");
    finding.fix = Cat("add a wait_flag_dev(", signal.flag,
                      ") on each core that it is sent to, or drop the signal");
    finding.Cite("signalled", signal.site);
  }

 private:
  Findings& findings_;
};

}  // namespace

std::unique_ptr<Checker> MakeSynccheck(Findings& findings) {
  return std::make_unique<Synccheck>(findings);
}

}  // namespace npusan
