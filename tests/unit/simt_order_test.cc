// Compares the SIMT checkers with a naive model on seeded random launches. The model has an event
// for each thread's every step, takes the transitive closure, and compares all pairs byte by byte.
#include <bitset>
#include <random>
#include <set>

#include "analyzer/text.h"
#include "common/isa/simt_forms.h"
#include "gmock/gmock.h"
#include "tests/support/rounds.h"
#include "tests/support/trace_builder.h"

namespace npusan::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr uint32_t kThreads = 36;  // A whole warp and a part of one.
constexpr uint64_t kBytes = 64;    // Of the array in UB, and of the block in GM.

// What some lanes of a warp do. A barrier is for all threads of its block.
struct Step {
  Op op;
  uint32_t block = 0;
  uint32_t warp = 0;
  uint32_t lanes = 1;
  Space space = Space::kGm;
  std::vector<uint64_t> offsets;  // By rank among the lanes.
  uint64_t bytes = 4;
  uint64_t traits = 0;
};

// Step i is on line i + 1.
struct Program {
  uint32_t blocks = 1;
  uint64_t zeroed = kBytes;  // Of GM.
  std::vector<Step> steps;
};

void Issue(const Step& step, uint64_t gm, CoreBuilder& core) {
  if (step.op == Op::npusan_simt_barrier) {
    for (const uint32_t warp : {0, 1}) core.Issue(step.op, {warp, LanesOfWarp(warp, kThreads)});
    return;
  }
  WarpAccess access{
      {step.warp, step.lanes, 0, 0, 0, 0, Index(step.space), step.bytes, step.bytes, step.traits}};
  if (step.offsets.empty()) {
    core.Issue(step.op, {step.warp, step.lanes});
    return;
  }
  for (size_t i = 0; i < step.offsets.size(); ++i) {
    access.addresses[i] = (step.space == Space::kGm ? gm : UbArrayAddress(0)) + step.offsets[i];
  }
  std::array<uint64_t, kWarpSize> storage{};
  const auto list = access.Encode(storage);
  core.Issue(step.op, std::bit_cast<std::array<uint64_t, sizeof access.form / 8>>(access.form), {},
             list);
}

void Launch(const Program& program, uint64_t gm, TraceBuilder& trace, uint64_t stream = 0) {
  const auto body = [&](CoreBuilder& core) {
    const std::array<uint64_t, 7> begin{core.number, program.blocks, 1, 1, kThreads / 2, 2, 1};
    core.Issue(Op::npusan_simt_begin, begin, {}, std::array{UbArrayAddress(0), kBytes});
    for (uint32_t i = 0; i < program.steps.size(); ++i) {
      if (program.steps[i].block != core.number) continue;
      core.At(i + 1).Issue(Op::npusan_simt_resume, {program.blocks + i});
      Issue(program.steps[i], gm, core);
    }
    core.Issue(Op::npusan_simt_end);
  };
  trace.Launch({.blocks = program.blocks, .vectors_per_block = 1}, body, stream);
}

Report Check(const Program& program) {
  TraceBuilder trace("Ascend950PR_9589");
  const uint64_t gm = trace.Unwritten(kBytes);
  if (program.zeroed != 0) trace.Add(Call::aclrtMemset, {gm, kBytes, 0, program.zeroed});
  Launch(program, gm, trace);
  return trace.Check();
}

// The scalar unit fills the array, and two stretches of different threads then use it in turn.
std::multiset<std::string> KindsOfHybridKernel(bool has_flag) {
  TraceBuilder trace("Ascend950PR_9589");
  const uint64_t gm = trace.Zeroed(kBytes);
  trace.Launch({.blocks = 1, .vectors_per_block = 1}, [&](CoreBuilder& core) {
    constexpr uint64_t kArray = 256;
    core.At(1).ScalarStore(Space::kUb, kArray);
    if (has_flag) core.Sync(Pipe::kScalar, Pipe::kVector);
    for (const uint32_t warp : {0, 1}) {
      core.Issue(Op::npusan_simt_begin, std::array<uint64_t, 7>{warp, 1, 1, 1, kThreads, 1, 1}, {},
                 std::array{kArray, kBytes});
      Issue({Op::npusan_simt_load, 0, warp, 1, Space::kUb, {kArray - UbArrayAddress(0)}}, gm,
            core.At(2));
      Issue({Op::npusan_simt_store, 0, warp, 1, Space::kGm, {0}}, gm, core.At(3));
      core.Issue(Op::npusan_simt_end);
    }
  });
  const Report report = trace.Check();
  EXPECT_TRUE(report.complete());
  std::multiset<std::string> kinds;
  for (const Finding& finding : report.findings) kinds.emplace(finding.kind->name);
  return kinds;
}

TEST(SimtStretch, SharesTheOrderOfItsCore) {
  EXPECT_THAT(KindsOfHybridKernel(false), ElementsAre("race"));
  EXPECT_THAT(KindsOfHybridKernel(true), IsEmpty());
}

class NaiveModel {
 public:
  explicit NaiveModel(const Program& program) {
    for (uint64_t byte = 0; byte < program.zeroed; ++byte) written_.insert({-1, byte});
    for (uint32_t i = 0; i < program.steps.size(); ++i) Take(program.steps[i], i + 1);
    std::set<Byte> raced;
    for (size_t later = 0; later < accesses_.size(); ++later) {
      for (size_t earlier = 0; earlier < later; ++earlier) Compare(earlier, later, raced);
    }
  }

  std::set<std::set<uint32_t>> races;    // Pairs of lines.
  std::set<uint32_t> first_racing;       // Lines that make the first race on some byte.
  std::set<std::string> other_findings;  // As Found gives them.
  int ordered_by_flags = 0;              // Pairs from different blocks that need and have an order.

 private:
  using Byte = std::pair<int, uint64_t>;  // The block whose UB it is in, or -1, and an offset.
  using Events = std::bitset<1024>;
  // The events that lead to this one by any path, through a fence, and through a device fence.
  struct Past {
    Events any, fenced, published;
    void Join(const Past& other) {
      any |= other.any;
      fenced |= other.fenced;
      published |= other.published;
    }
  };
  struct Access {
    uint32_t line, block, event;
    Byte first;
    uint64_t bytes;
    bool reads, writes, is_atomic, is_volatile, polls, publishes, observes;
    Past past;
  };
  struct Thread {
    Past past;
    bool has_fenced = false;
  };

  void Take(const Step& step, uint32_t line) {
    std::vector<Thread*> threads;
    for (uint32_t number = 0; number < kThreads; ++number) {
      if (step.op == Op::npusan_simt_barrier ||
          (number / kWarpSize == step.warp && (step.lanes >> number % kWarpSize & 1) != 0)) {
        threads.push_back(&threads_[{step.block, number}]);
      }
    }
    Past joined;
    for (const Thread* thread : threads) joined.Join(thread->past);
    const std::set<Byte> written = written_;
    for (size_t rank = 0; rank < threads.size(); ++rank) {
      Thread& thread = *threads[rank];
      if (step.op == Op::npusan_simt_barrier || step.op == Op::npusan_simt_meet) {
        thread.past = joined;
      } else if (step.offsets.empty()) {
        thread.past.fenced = thread.past.any.set(events_++);
        if (step.op == Op::npusan_simt_fence) thread.past.published = thread.past.any;
        thread.has_fenced = true;
      } else if (step.offsets[rank] >= kBytes) {
        other_findings.insert(Cat("out-of-bounds ", line));
        thread.has_fenced &= step.op != Op::npusan_simt_store;
      } else {
        Touch(step, line, step.offsets[rank], written, thread);
      }
    }
  }

  void Touch(const Step& step, uint32_t line, uint64_t offset, const std::set<Byte>& written,
             Thread& thread) {
    const bool stores = step.op == Op::npusan_simt_store, loads = step.op == Op::npusan_simt_load;
    const bool is_volatile = (step.traits & kVolatile) != 0;
    const Access now{
        .line = line,
        .block = step.block,
        .event = events_++,
        .first = {step.space == Space::kGm ? -1 : step.block, offset},
        .bytes = step.bytes,
        .reads = !stores,
        .writes = !loads,
        .is_atomic = !stores && !loads,
        .is_volatile = is_volatile,
        .polls = (step.traits & kPolling) != 0,
        .publishes = stores && (thread.has_fenced || (is_volatile && thread.past.fenced.any())),
        .observes = loads ? is_volatile : !stores && (step.traits & kBlind) == 0,
        .past = thread.past};
    thread.past.any.set(now.event);
    thread.has_fenced &= !stores;
    for (Byte byte = now.first; byte.second < offset + now.bytes; ++byte.second) {
      if (now.reads && !written.contains(byte)) {
        other_findings.insert(Cat("uninitialized-read ", line));
      }
      if (now.writes) written_.insert(byte);
    }
    // The value that it sees comes from the last store, and from the atomics after that.
    for (auto it = accesses_.rbegin(); now.observes && it != accesses_.rend(); ++it) {
      if (it->first != now.first || !it->writes) continue;
      if (it->is_atomic || it->publishes) {
        const Events& seen = it->block == now.block ? it->past.fenced : it->past.published;
        thread.past.Join({seen, seen, it->past.published});
      }
      if (!it->is_atomic) break;
    }
    accesses_.push_back(now);
  }

  static bool MayOverlap(const Access& a, const Access& b) {
    const bool a_is_flag_access = a.is_atomic || (!a.writes && a.is_volatile);
    return (a_is_flag_access && (b.is_atomic || b.publishes)) ||
           (a.polls && !a.writes && b.is_volatile);
  }

  void Compare(size_t earlier, size_t later, std::set<Byte>& raced) {
    const Access &a = accesses_[earlier], &b = accesses_[later];
    const auto covers = [](const Access& access, Byte byte) {
      return byte.first == access.first.first && byte.second - access.first.second < access.bytes;
    };
    if ((!a.writes && !b.writes) || MayOverlap(a, b) || MayOverlap(b, a)) return;
    for (Byte byte = b.first; covers(b, byte); ++byte.second) {
      if (!covers(a, byte)) continue;
      bool is_ordered = b.past.any[a.event];
      ordered_by_flags += is_ordered && a.block != b.block ? 1 : 0;
      for (size_t i = earlier + 1; i < later && a.writes; ++i) {
        const Access& look = accesses_[i];
        is_ordered |= (a.is_atomic || a.is_volatile || a.publishes) && look.observes &&
                      covers(look, byte) && b.past.any[look.event];
      }
      if (is_ordered) continue;
      races.insert({a.line, b.line});
      if (raced.insert(byte).second) first_racing.insert(b.line);
    }
  }

  uint32_t events_ = 0;
  std::map<std::pair<uint32_t, uint32_t>, Thread> threads_;
  std::vector<Access> accesses_;
  std::set<Byte> written_;
};

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {}

  Program Make() {
    program_ = {1 + Below(3), Below(4) == 0 ? kBytes / 2 : kBytes};
    for (uint32_t parts = 1 + Below(4); parts > 0; --parts) {
      Below(2) == 0 ? AddMessage() : AddAnything();
    }
    return program_;
  }

 private:
  uint32_t Below(uint32_t limit) { return random_() % limit; }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }

  Step Someone() {
    return {Op::npusan_simt_load, Below(program_.blocks), Below(2), 1U << Below(3)};
  }
  void Add(Step step, Op op, std::vector<uint64_t> offsets = {}, uint64_t traits = 0) {
    step.op = op;
    step.offsets = std::move(offsets);
    step.traits = traits;
    program_.steps.push_back(step);
  }
  void AddFlagAccess(const Step& who, uint64_t flag, bool writes) {
    if (Below(2) == 0) return Add(who, Op::npusan_simt_atomic, {flag}, Below(6) == 0 ? kBlind : 0);
    writes ? Add(who, Op::npusan_simt_store, {flag}, OneOf<uint64_t>({0, kVolatile}))
           : Add(who, Op::npusan_simt_load, {flag}, kVolatile | OneOf<uint64_t>({0, kPolling}));
  }
  // Perhaps another thread goes on, perhaps after a barrier or a meeting.
  void Relay(Step& who) {
    if (Below(4) != 0) return;
    const uint32_t next = 1U << Below(3);
    Step both = who;
    both.lanes |= Below(2) == 0 ? next : LanesOfWarp(who.warp, kThreads);
    if (Below(4) != 0) Add(both, OneOf({Op::npusan_simt_meet, Op::npusan_simt_barrier}));
    who.lanes = next;
  }

  // A hand-over through a chain of flags, with links left out now and then.
  void AddMessage() {
    Step who = Someone();
    const uint64_t data = 4 * Below(12);
    Add(who, OneOf({Op::npusan_simt_store, Op::npusan_simt_store, Op::npusan_simt_load}), {data});
    for (uint32_t hops = 1 + Below(2); hops > 0; --hops) {
      const uint64_t flag = kBytes - 4 - 4 * Below(4);
      Relay(who);
      if (Below(6) != 0)
        Add(who, Below(4) == 0 ? Op::npusan_simt_fence_block : Op::npusan_simt_fence);
      Relay(who);
      who.space = Below(6) == 0 ? Space::kUb : Space::kGm;
      AddFlagAccess(who, flag, true);
      if (Below(6) == 0) AddFlagAccess(Someone(), flag, true);
      const Space space = who.space;
      who = Someone();
      who.space = space;
      AddFlagAccess(who, flag, false);
      if (Below(6) == 0) Add(who, Op::npusan_simt_store, {flag});
      who.space = Space::kGm;
    }
    Relay(who);
    Add(who, OneOf({Op::npusan_simt_store, Op::npusan_simt_load}), {data});
  }

  void AddAnything() {
    const Space space = OneOf({Space::kGm, Space::kUb});
    for (uint32_t count = 1 + Below(4); count > 0; --count) {
      Step step = Someone();
      step.space = space;
      step.lanes =
          OneOf<uint32_t>({1, 2, 3, 0xd, 0xf, 0x80000001, 0xff}) & LanesOfWarp(step.warp, kThreads);
      const Op op = OneOf({Op::npusan_simt_load, Op::npusan_simt_store, Op::npusan_simt_store,
                           Op::npusan_simt_atomic, Op::npusan_simt_meet, Op::npusan_simt_barrier});
      if (op == Op::npusan_simt_meet || op == Op::npusan_simt_barrier) {
        Add(step, op);
        continue;
      }
      const bool is_volatile = op != Op::npusan_simt_atomic && Below(6) == 0;
      if (op != Op::npusan_simt_atomic && !is_volatile) step.bytes = OneOf<uint64_t>({1, 2, 4, 8});
      const uint64_t slots = kBytes / step.bytes, first = Below(slots), stride = Below(4);
      std::vector<uint64_t> offsets(std::popcount(step.lanes));
      for (uint64_t rank = 0; rank < offsets.size(); ++rank) {
        offsets[rank] = step.bytes * (stride == 3 ? Below(slots) : first + rank * stride);
      }
      Add(step, op, offsets, is_volatile ? kVolatile : 0);
    }
  }

  std::mt19937 random_;
  Program program_;
};

TEST(SimtProperty, AgreesWithTheNaiveModel) {
  uint32_t racy = 0, clean_by_flags = 0;
  for (uint32_t seed = 0; seed < Rounds(3000); ++seed) {
    SCOPED_TRACE(Cat("seed ", seed));
    const Program program = Generator(seed).Make();
    const NaiveModel model(program);
    const Report report = Check(program);
    ASSERT_THAT(report.gaps, IsEmpty());
    std::set<uint32_t> racing;
    std::set<std::string> others;
    for (const Finding& finding : report.findings) {
      const uint32_t line = finding.sites[0]->frames[0].line;
      if (finding.kind->name == "race") {
        const std::set<uint32_t> pair{line, finding.sites[1]->frames[0].line};
        ASSERT_THAT(model.races, ::testing::Contains(pair));
        racing.insert(*pair.rbegin());
      } else {
        others.insert(Cat(finding.kind->name, " ", line));
      }
    }
    ASSERT_THAT(racing, ::testing::IsSupersetOf(model.first_racing));
    // A race explains what the racing reads saw.
    for (const std::string& expected : model.other_findings) {
      const bool may_be_explained = !model.races.empty() && expected.starts_with("uninit");
      ASSERT_TRUE(others.erase(expected) == 1 || may_be_explained) << expected;
    }
    ASSERT_THAT(others, IsEmpty());
    racy += model.races.empty() ? 0 : 1;
    clean_by_flags += model.races.empty() && model.ordered_by_flags != 0 ? 1 : 0;
  }
  EXPECT_GT(racy, Rounds(500));
  EXPECT_GT(clean_by_flags, Rounds(30));
}

TEST(SimtFindings, NameTwoThreadsAndCountTheRest) {
  const Report report = Check(
      {2, kBytes, {{Op::npusan_simt_store, 1, 0, 0x1f << 17, Space::kUb, {60, 64, 68, 72, 76}}}});
  ASSERT_THAT(Found(report), ElementsAre("out-of-bounds 1"));
  EXPECT_THAT(report.findings[0].message,
              HasSubstr("16 bytes past the end of a 64-byte UB array: thread (0, 1, 0) of block "
                        "(1, 0, 0), thread (1, 1, 0) of block (1, 0, 0) and 2 more threads"));
}

TEST(SimtFindings, OnlyLanesThatAreMisalignedCount) {
  const Report report =
      Check({1, kBytes, {{Op::npusan_simt_load, 0, 0, 7, Space::kGm, {0, 6, 12}}}});
  ASSERT_THAT(Found(report), ElementsAre("misaligned 1"));
  EXPECT_THAT(report.findings[0].message,
              ::testing::EndsWith(": thread (1, 0, 0) of block (0, 0, 0)"));
}

TEST(SimtFindings, ACopyMayCarryPaddingButNotNothing) {
  const auto copying = [](uint64_t offset) {
    return Found(
        Check({1, 4, {{Op::npusan_simt_load, 0, 0, 1, Space::kGm, {offset}, 8, kCopying}}}));
  };
  EXPECT_THAT(copying(0), IsEmpty());
  EXPECT_THAT(copying(8), ElementsAre("uninitialized-read 1"));
}

TEST(SimtStreams, LaunchesRaceOnlyOnTheBytesThatTheyShare) {
  const auto with_second_at = [](uint64_t offset) {
    TraceBuilder trace("Ascend950PR_9589");
    const uint64_t gm = trace.Zeroed(kBytes);
    for (const uint64_t stream : {8, 16}) trace.Add(Call::aclrtCreateStream, {stream});
    Launch({1, 0, {{Op::npusan_simt_store, 0, 0, 7, Space::kGm, {0, 24, 8}}}}, gm, trace, 8);
    Launch({1, 0, {{Op::npusan_simt_load, 0, 0, 1, Space::kGm, {offset}}}}, gm, trace, 16);
    return Found(trace.Check());
  };
  EXPECT_THAT(with_second_at(16), IsEmpty());
  EXPECT_THAT(with_second_at(24), ElementsAre("race 1"));
}

TEST(SimtTrace, ARecordThatMakesNoSenseIsAGap) {
  const Report report = Check({1, kBytes, {{Op::npusan_simt_store, 0, 9, 1, Space::kGm, {0}}}});
  EXPECT_THAT(report.gaps, ElementsAre(HasSubstr("end before")));
}

}  // namespace
}  // namespace npusan::testing
