// One missing synchronization gives one finding, and its fix works.
#include <list>
#include <random>
#include <regex>

#include "analyzer/report/detach.h"
#include "analyzer/report/grouping.h"
#include "analyzer/text.h"
#include "gmock/gmock.h"
#include "tests/support/rounds.h"
#include "tests/support/trace_builder.h"

namespace npusan::testing {
namespace {

using enum Pipe;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr LaunchShape kOneCore{1, 0, 1};
constexpr std::array kPipes{kScalar, kVector, kMte2, kMte3, kAll};

std::vector<Result> Grouped(const Report& report) {
  Results results = Detach(report, {});
  GroupByCause(results);
  return results.findings;
}

std::vector<std::string> Fixes(TraceBuilder& trace) {
  std::vector<std::string> fixes;
  for (const Result& finding : Grouped(trace.Check())) fixes.push_back(finding.fix);
  return fixes;
}

// A line of a kernel: work on tiles of UB, or a flag from one pipe to another, or a barrier.
struct Statement {
  uint32_t line = 0;  // 0 for synchronization.
  Pipe pipe = kAll;
  Pipe from = kAll;
  uint32_t target = 0;
  uint32_t source = 0;
};

// A loop of random work that has just the synchronization that it needs.
struct Loop {
  explicit Loop(uint32_t seed) {
    std::mt19937 random(seed);
    is_double_buffered = random() % 3 == 0;
    const uint32_t tiles = 1 + random() % 4;
    for (uint32_t line = 1, last = 3 + random() % 6; line <= last; ++line) {
      constexpr std::array kWork{kMte2, kMte2, kVector, kVector, kVector, kMte3, kMte3, kScalar};
      const Pipe pipe = kWork[random() % kWork.size()];
      body.push_back({0, kAll, kAll});
      for (size_t i = 0; i < 4; ++i) {
        if (kPipes[i] != kScalar || pipe != kScalar) body.push_back({0, pipe, kPipes[i]});
      }
      body.push_back({line, pipe, kAll, static_cast<uint32_t>(random() % tiles),
                      static_cast<uint32_t>(random() % tiles)});
    }
    // Most barriers of all pipes go at once. The rest goes in random order, as long as it can.
    std::erase_if(body,
                  [&](const Statement& one) { return one.pipe == kAll && random() % 8 != 0; });
    std::vector<std::list<Statement>::iterator> syncs;
    for (auto it = body.begin(); it != body.end(); ++it) {
      if (it->line == 0) syncs.push_back(it);
    }
    std::ranges::shuffle(syncs, random);
    for (const auto sync : syncs) {
      const Statement kept = *sync;
      const auto next = body.erase(sync);
      if (!Check().empty()) body.insert(next, kept);
    }
  }

  // Its races and deadlocks.
  std::vector<Result> Check() const {
    TraceBuilder trace;
    const uint64_t in = trace.Zeroed(1 << 14), out = trace.Zeroed(1 << 14);
    trace.Launch(kOneCore, [&](CoreBuilder& core) {
      for (uint64_t i = 0, gm = 0; i < 4; ++i) {
        const uint64_t half = is_double_buffered ? i % 2 * 1024 : 0;
        for (const Statement& one : body) {
          const uint64_t target = half + one.target * 256, source = half + one.source * 256;
          core.At(one.line);
          if (one.line == 0) {
            one.from == one.pipe ? core.Barrier(one.pipe) : core.Sync(one.from, one.pipe);
            continue;
          }
          gm += 256;
          one.pipe == kMte2     ? core.Load(target, in + gm, 256)
          : one.pipe == kMte3   ? core.Store(out + gm, source, 256)
          : one.pipe == kVector ? core.Double(target, source)
                                : core.ScalarStore(Space::kUb, target);
        }
      }
    });
    std::vector<Result> findings = Grouped(trace.Check({.checkers = {"racecheck", "synccheck"}}));
    std::erase_if(findings, [](const Result& one) { return one.kind == "redundant-sync"; });
    return findings;
  }

  // Does what the text of a fix says.
  void Apply(const std::string& fix) {
    static const std::regex kFix(
        R"(add (?:set_flag|pipe_barrier)\(PIPE_(\w+)(?:, PIPE_(\w+))?.* just before test\.asc:(\d+).*)");
    std::smatch match;
    ASSERT_TRUE(std::regex_match(fix, match, kFix)) << fix;
    const auto pipe_named = [](const std::string& name) {
      return *std::ranges::find(kPipes, name, [](Pipe pipe) { return NameOf(pipe); });
    };
    body.insert(std::ranges::find(body, std::stoul(match[3]), &Statement::line),
                {0, pipe_named(match[match[2].matched ? 2 : 1]), pipe_named(match[1])});
  }

  std::list<Statement> body;
  bool is_double_buffered;
};

TEST(OneCauseProperty, ARemovedSyncIsOneFindingWhoseFixWorks) {
  uint32_t faults = 0, single = 0, pairs = 0;
  for (uint32_t seed = 0; seed < Rounds(60); ++seed) {
    const Loop right(seed);
    ASSERT_THAT(right.Check(), IsEmpty());
    for (size_t removed = 0; removed < right.body.size(); ++removed) {
      Loop loop = right;
      const auto sync = std::next(loop.body.begin(), removed);
      if (sync->line != 0) continue;
      loop.body.erase(sync);
      const std::vector<Result> findings = loop.Check();
      ASSERT_FALSE(findings.empty());
      ++faults;
      single += findings.size() == 1 ? 1 : 0;
      for (const Result& finding : findings) {
        pairs += std::max<size_t>(finding.parts.size(), 1);
        loop.Apply(finding.fix);
      }
      EXPECT_TRUE(loop.Check().empty()) << "seed " << seed << ", without statement " << removed;
    }
  }
  RecordProperty("figures",
                 Cat(faults, " faults, ", single, " with one finding, ", pairs, " pairs"));
  EXPECT_GT(pairs, faults * 3 / 2) << "the kernels hardly exercise grouping";
  EXPECT_GE(single * 100, faults * 95);
}

TEST(OneCause, TwoMissingFlagsAreTwoFindings) {
  TraceBuilder trace;
  const uint64_t data = trace.Zeroed(256), out = trace.Zeroed(256);
  trace.Launch(kOneCore, [&](CoreBuilder& core) {
    core.At(1).Load(0, data, 256).At(2).Double(256, 0).At(3).Double(512, 0);
    core.At(4).Store(out, 256, 256);
  });
  EXPECT_THAT(Fixes(trace),
              ElementsAre(HasSubstr("(PIPE_MTE2, PIPE_V, id) just before test.asc:2"),
                          HasSubstr("(PIPE_V, PIPE_MTE3, id) just before test.asc:4")));
}

TEST(OneCause, AscendCGetsItsOwnWords) {
  TraceBuilder trace;
  const uint64_t data = trace.Zeroed(256);
  const std::string library = "/cann/include/api.h";
  trace.Launch(kOneCore, [&](CoreBuilder& core) {
    core.At(1, library).Load(0, data, 256).At(2, library).Double(256, 0).At(3, library).Fill(256);
  });
  EXPECT_THAT(
      Fixes(trace),
      ElementsAre("add SetFlag<HardEvent::MTE2_V>(id) and WaitFlag<HardEvent::MTE2_V>(id) just "
                  "before test.asc:2, with an event id that is free; or use a TQue, with EnQue "
                  "after test.asc:1 and DeQue before test.asc:2",
                  "add PipeBarrier<PIPE_V>() just before test.asc:3"));
}

// Each core writes two tiles and reads its neighbour's, in a loop that needs two barriers.
TEST(OneCause, AMissingBarrierBetweenCoresIsPlacedByProgramOrder) {
  for (const bool lacks_first : {true, false}) {
    TraceBuilder trace;
    const uint64_t data = trace.Zeroed(1024);
    trace.Launch({2, 0, 1}, [&](CoreBuilder& core) {
      const uint64_t own = data + core.number * 512, other = data + (1 - core.number) * 512;
      const auto meet = [&](bool with_others) {
        core.At(0).Barrier(kAll);
        if (with_others) core.Signal(kMte3, 0, 1).WaitForCores(1);
      };
      core.Fill(0).Barrier(kAll);
      for (int i = 0; i < 3; ++i) {
        core.At(1).Store(own, 0, 256).At(2).Store(own + 256, 0, 256);
        meet(!lacks_first);
        core.At(3).Load(256, other, 256).At(4).Load(512, other + 256, 256);
        meet(lacks_first);
      }
    });
    EXPECT_THAT(Fixes(trace),
                ElementsAre(HasSubstr(
                    lacks_first ? "between test.asc:2 and test.asc:3"
                                : "between test.asc:4 and the next execution of test.asc:1")));
  }
}

TEST(OneCause, AMissingWaitForAStreamIsOneFinding) {
  TraceBuilder trace;
  const uint64_t data = trace.Zeroed(512);
  for (const uint32_t line : {1, 2}) {
    trace.At(line).Launch(kOneCore, [&](CoreBuilder& core) {
      core.Fill(0).Barrier(kAll).At(10 + line).Store(data + (line - 1) * 256, 0, 256);
    });
  }
  trace.At(3).ReadBack(data, 512);
  trace.At(4).ReadBack(data, 256);
  EXPECT_THAT(Fixes(trace),
              ElementsAre("add an aclrtSynchronizeStream between test.asc:2 and test.asc:3"));
}

TEST(OneCause, ProgramsThatShareOnlyAKernelStayApart) {
  const auto program = [](uint32_t line) {
    TraceBuilder trace;
    const uint64_t data = trace.At(line).Zeroed(128);
    trace.Launch(kOneCore, [&](CoreBuilder& core) { core.At(9).Load(0, data, 256); });
    return Detach(trace.Check(), {});
  };
  EXPECT_EQ(Merge({program(1), program(1)}).findings.size(), 1);
  EXPECT_EQ(Merge({program(1), program(2)}).findings.size(), 2);
}

}  // namespace
}  // namespace npusan::testing
