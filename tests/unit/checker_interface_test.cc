// What a checker from outside can rely on.
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "analyzer/text.h"
#include "gmock/gmock.h"
#include "tests/support/replay_comparison.h"
#include "tests/support/trace_builder.h"

namespace npusan::testing {
namespace {

using enum Pipe;
using ::testing::ElementsAre;
using ::testing::Pair;
using Lines = std::vector<std::string>;

constexpr LaunchShape kOneCore{1, 0, 1};

// What the checkers of this file have seen. A registry takes only plain functions.
std::mutex mutex;
Lines seen;
std::set<std::thread::id> threads;

template <typename Type>
CheckOptions With(bool is_parallel) {
  seen.clear();
  threads.clear();
  const auto make = [](Findings&, const Settings&) -> std::unique_ptr<Checker> {
    return std::make_unique<Type>();
  };
  CheckOptions options{.jobs = 3};
  EXPECT_TRUE(options.registry.Add({.name = "own", .make = make, .is_parallel = is_parallel}).ok());
  return options;
}

struct Lifetime : Checker {
  bool StartTrace(const TraceInfo& trace) override {
    if (!trace.is_speculative) seen.emplace_back("start");
    return true;
  }
  void OnLaunchEnd(const Launch& launch) override { seen.push_back(Cat("launch ", launch.number)); }
  void OnTraceEnd() override { seen.emplace_back("end"); }
};

TEST(CheckerInterface, TellsOfEachEndInBothReplays) {
  for (const bool is_parallel : {false, true}) {
    TraceBuilder trace;
    for (int i = 0; i < 2; ++i) trace.Launch(kOneCore, [](CoreBuilder& core) { core.Fill(0); });
    const Report report = trace.Check(With<Lifetime>(is_parallel));
    EXPECT_THAT(seen, ElementsAre("start", "launch 1", "launch 2", "end"));
    EXPECT_THAT(report.replays,
                ElementsAre(Pair(is_parallel ? "speculative" : "serial-checker", 2)));
  }
}

// Says of each access at line 2 whether it follows the one at line 1.
struct Asker : Checker {
  struct Core : Shard {
    explicit Core(Asker& asker) : asker(asker) { wants_edges = true; }
    void OnAccess(const Event& event) override { asker.OnTransfer(event); }
    void OnSyncEdge(const SyncEdge& edge) override {
      seen.push_back(
          Cat(edge.set.core, ".", edge.set.record, " > ", edge.wait.core, ".", edge.wait.record));
    }
    Asker& asker;
  };

  std::unique_ptr<Shard> StartCore(const Actor&) override { return std::make_unique<Core>(*this); }
  void OnTransfer(const Event& event) override {
    const Access& access = event.footprint->accesses[0];
    if (event.site->frames[0].line == 1) first = event.order->Now();
    if (event.site->frames[0].line != 2) return;
    seen.emplace_back(event.order->Follows(first, access.space, access.hull) ? "after" : "beside");
  }

  Epoch first;
};

TEST(CheckerInterface, OrdersAccessesOfTwoCoresByTheEdgesThatItTellsOf) {
  TraceBuilder trace;
  const uint64_t data = trace.Zeroed(256);
  trace.Launch({2, 0, 1}, [&](CoreBuilder& core) {
    core.At(1 + core.number).Store(data, 0, 256).At(0).Signal(kMte3, 0, 1);
    if (core.number == 1) core.WaitForCores(1).At(2).Store(data, 0, 256);
  });
  trace.Check(With<Asker>(false));
  EXPECT_THAT(seen, ElementsAre("beside", "0.1 > 1.2", "1.1 > 1.2", "after"));
}

TEST(CheckerInterface, AWaitTakesASetThatIsIssuedAfterIt) {
  TraceBuilder trace;
  const uint64_t data = trace.Zeroed(256);
  trace.Launch(kOneCore, [&](CoreBuilder& core) {
    core.Wait(kMte2, kVector).At(2).Fill(0).At(1).Load(0, data, 256).Set(kMte2, kVector);
  });
  trace.Check(With<Asker>(false));
  EXPECT_THAT(seen, ElementsAre("0.3 > 0.0", "after"));
}

TEST(CheckerInterface, OrdersLaunchesAndCopiesByTheirStreams) {
  TraceBuilder trace;
  const uint64_t data = trace.Zeroed(256);
  const auto store_at = [&](uint32_t line) {
    return [=](CoreBuilder& core) { core.At(line).Store(data, 0, 256); };
  };
  for (const uint64_t stream : {8, 9}) trace.Add(Call::aclrtCreateStream, {stream});
  trace.Launch(kOneCore, store_at(1), 8);
  trace.Launch(kOneCore, store_at(2), 9);
  trace.Launch(kOneCore, store_at(2), 8);
  trace.At(2).ReadBack(data, 256);
  trace.Synchronize(8);
  trace.ReadBack(data, 256);
  trace.Check(With<Asker>(false));
  EXPECT_THAT(seen, ElementsAre("beside", "after", "beside", "after"));
}

// Each block is long enough to be a slice. With `races`, odd blocks lack a flag.
TraceBuilder& AddLongLaunch(TraceBuilder& trace, bool races) {
  const uint64_t data = trace.Zeroed(256);
  trace.Launch({12, 0, 1}, [&](CoreBuilder& core) {
    for (int i = 0; i < 1 << 14; ++i) core.Issue(Op::set_mask_norm);
    core.At(1).Load(0, data, 256);
    if (!races || core.number % 2 == 0) core.Sync(kMte2, kVector);
    core.At(2).Double(256, 0);
  });
  return trace;
}

TEST(CheckerInterface, AParallelPluginFindsRacesInSlices) {
  for (const bool races : {false, true}) {
    TraceBuilder trace;
    const Report report =
        CompareReplays(Trace::Parse(AddLongLaunch(trace, races).Finish()).value());
    EXPECT_THAT(report.replays, ElementsAre(Pair("speculative", 1)));
    EXPECT_THAT(Found(report), ::testing::UnorderedElementsAreArray(
                                   races ? Lines{"race 1 2", "pipe-race 1 2"} : Lines()));
  }
}

// Holds up its thread until another one has a copy too.
struct Rendezvous : Checker {
  bool StartTrace(const TraceInfo&) override {
    const std::lock_guard lock(mutex);
    threads.insert(std::this_thread::get_id());
    arrived.notify_all();
    return true;
  }
  std::unique_ptr<Shard> StartCore(const Actor& core) override {
    std::unique_lock lock(mutex);
    if (core.core >= 8) arrived.wait(lock, [] { return threads.size() > 1; });
    return nullptr;
  }

  static inline std::condition_variable arrived;
};

TEST(CheckerInterface, CopiesOfAParallelCheckerRunOnSeveralThreads) {
  TraceBuilder trace;
  AddLongLaunch(trace, false).Check(With<Rendezvous>(true));
  EXPECT_GT(threads.size(), 1);
}

template <typename Thrown>
struct Thrower : Checker {
  bool StartTrace(const TraceInfo& trace) override {
    is_copy = trace.is_speculative;
    return true;
  }
  std::unique_ptr<Shard> StartCore(const Actor&) override {
    if (is_copy) throw Thrown();
    return nullptr;
  }

  bool is_copy = false;
};

TEST(CheckerInterface, OnlyNeedsFullReplayIsCaught) {
  TraceBuilder builder;
  const std::shared_ptr<const Trace> trace =
      Trace::Parse(AddLongLaunch(builder, false).Finish()).value();
  EXPECT_THAT(Analyze(trace, "", With<Thrower<NeedsFullReplay>>(true)).replays,
              ElementsAre(Pair("checker", 1)));
  EXPECT_THROW(Analyze(trace, "", With<Thrower<std::bad_cast>>(true)), std::bad_cast);
}

TEST(CheckerInterface, CountsEachFallbackByItsCause) {
  TraceBuilder trace;
  const uint64_t data = trace.Zeroed(256), unwritten = trace.Unwritten(256);
  const auto launch = [&](const char* name, uint32_t blocks, auto body) {
    trace.kernel_name = name;
    trace.Launch({blocks, 0, 1}, body);
  };
  launch("Right", 2, [&](CoreBuilder& core) { core.Load(0, data, 256); });
  for (int i = 0; i < 3; ++i) {
    launch("Overrun", 1, [&](CoreBuilder& core) { core.Load(0, data, 512); });
  }
  launch("Unwritten", 1, [&](CoreBuilder& core) { core.Load(0, unwritten, 256); });
  launch("Race", 2, [&](CoreBuilder& core) { core.Store(data, 0, 256); });
  launch("Leftover", 2, [&](CoreBuilder& core) { core.Signal(kMte3, 0, 1); });
  launch("Deadlock", 1, [&](CoreBuilder& core) { core.Wait(kMte2, kVector); });
  EXPECT_THAT(
      trace.Check().replays,
      ElementsAre(Pair("bounds", 1), Pair("conflict", 1), Pair("given-up", 2), Pair("signals", 1),
                  Pair("speculative", 1), Pair("undefined-bytes", 1), Pair("unfinished", 1)));
}

TEST(CheckerInterface, AskingForACheckerThatHasNothingToCheckIsNoPass) {
  TraceBuilder trace;
  trace.Launch(kOneCore, [](CoreBuilder& core) { core.Fill(0); });
  const Report report = trace.Check({.checkers = {"nancheck"}});
  ASSERT_EQ(report.gaps.size(), 1);
  EXPECT_EQ(report.gaps[0].id, "nothing-to-check");
}

}  // namespace
}  // namespace npusan::testing
