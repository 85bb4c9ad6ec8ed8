// The order inside a launch, on built events.
#include "common/isa/control_forms.h"
#include "gmock/gmock.h"
#include "tests/support/trace_builder.h"

namespace npusan::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using enum Pipe;

constexpr LaunchShape kOneVector{1, 0, 1};
constexpr LaunchShape kTwoVectors{2, 0, 1};
constexpr LaunchShape kOneCube{1, 1, 0};
constexpr LaunchShape kGroup{1, 1, 2};
constexpr uint64_t kL0A = 1;  // As the device's mem_t.

using Body = std::function<void(CoreBuilder&, uint64_t gm)>;

std::vector<std::string> Findings(LaunchShape shape, const Body& body, int launches = 1) {
  TraceBuilder trace;
  const uint64_t gm = trace.Zeroed(1 << 14);
  for (int i = 0; i < launches; ++i)
    trace.Launch(shape, [&](CoreBuilder& core) { body(core, gm); });
  const Report report = trace.Check();
  EXPECT_THAT(report.gaps, IsEmpty());
  return Found(report);
}

CoreBuilder& Flush(CoreBuilder& core, uint64_t address) { return core.Issue(Op::dcci, {address}); }

void Meet(CoreBuilder& core) { core.At(0).Barrier(kAll).Signal(kMte3, 0, 0).WaitForCores(0); }

// These three move and multiply single fractals.
CoreBuilder& LoadA(CoreBuilder& core) {
  return core.Issue(Op::load_cbuf_to_ca, {0, 0, 0, 1, 1}, {Type::kF16, Type::kF16});
}
CoreBuilder& Multiply(CoreBuilder& core, uint64_t unit_flag, uint64_t c = 0) {
  return core.Issue(Op::mad, {c, 0, 0, 16, 16, 16, unit_flag, 0, 0, 1},
                    {Type::kF32, Type::kF16, Type::kF16});
}
CoreBuilder& MoveOut(CoreBuilder& core, uint64_t gm, uint64_t unit_flag, uint64_t c = 0) {
  return core.Issue(Op::copy_matrix_cc_to_gm, {gm, c, 0, 16, 16, 32, 16, unit_flag});
}

std::vector<std::string> OnLoadedCube(const Body& body) {
  return Findings(kOneCube, [&](CoreBuilder& core, uint64_t gm) {
    core.Issue(Op::copy_gm_to_cbuf, {0, gm + 8192, 0, 1, 16}).Sync(kMte2, kMte1);
    LoadA(core).Issue(Op::load_cbuf_to_cb, {0, 0, 0, 1, 1}, {Type::kF16, Type::kF16});
    body(core.Barrier(kAll), gm);
  });
}

TEST(PipeOrder, AScalarStoreNeedsAFlagBeforeALaterCopy) {
  const auto run = [](bool syncs) {
    return Findings(kOneVector, [&](CoreBuilder& core, uint64_t gm) {
      core.Fill(0).Barrier(kAll).At(1).ScalarStore(Space::kUb, 0);
      if (syncs) core.Sync(kScalar, kMte3);
      core.At(2).Store(gm, 0, 32);
    });
  };
  EXPECT_THAT(run(false), ElementsAre("race 1 2"));
  EXPECT_THAT(run(true), IsEmpty());
}

TEST(PipeOrder, AnIdKeepsItsLowThreeBits) {
  const auto run = [](uint64_t id) {
    return Findings(kOneVector, [&](CoreBuilder& core, uint64_t) {
      core.At(1).Set(kVector, kMte3, 9).At(2).Wait(kVector, kMte3, id);
    });
  };
  EXPECT_THAT(run(1), ElementsAre("invalid-sync 1"));
  EXPECT_THAT(run(2), ElementsAre("deadlock 1 2", "invalid-sync 1"));
}

TEST(PipeOrder, DistanceOrdersNothing) {
  EXPECT_THAT(Findings(kOneVector,
                       [](CoreBuilder& core, uint64_t) {
                         core.At(1).Fill(0).At(2);
                         for (uint64_t i = 1; i < 100; ++i) core.Fill(i * 256);
                         core.At(3).Fill(0);
                       }),
              ElementsAre("race 1 3"));
}

TEST(PipeOrder, ASignalIsNoBarrierOnItsOwnPipe) {
  EXPECT_THAT(Findings(kOneVector,
                       [](CoreBuilder& core, uint64_t gm) {
                         core.At(1).Load(0, gm, 32).Signal(kMte2, 0, 0).At(2).Load(0, gm, 32);
                         core.WaitForCores(0);
                       }),
              ElementsAre("race 1 2"));
}

TEST(PipeOrder, LaunchesFollowEachOtherAndStartWithClearFlags) {
  const Body body = [](CoreBuilder& core, uint64_t gm) {
    core.Fill(0).Sync(kVector, kMte3).Store(gm, 0, 32).At(1).Set(kMte3, kVector);
  };
  EXPECT_THAT(Findings(kOneVector, body, 2), ElementsAre("unpaired-set 1"));
}

TEST(Atomics, AreExemptOnlyAmongThemselvesInGm) {
  const auto run = [](bool both, bool fills_twice) {
    return Findings(kTwoVectors, [&](CoreBuilder& core, uint64_t gm) {
      if (both || core.number == 0) core.Issue(Op::set_ctrl, {1 << 6});
      core.At(1).Fill(0);
      if (fills_twice) core.At(2).Fill(0);
      core.Sync(kVector, kMte3).At(3 + core.number).Store(gm, 0, 32);
      if (both) core.Store(gm, 0, 32);
      core.Issue(Op::set_atomic_none);
    });
  };
  EXPECT_THAT(run(true, false), IsEmpty());
  EXPECT_THAT(run(false, false), ElementsAre("race 3 4"));
  EXPECT_THAT(run(true, true), ElementsAre("race 1 2"));
}

TEST(Flags, ARepeatIsRedundantAndASecondSetIsAnError) {
  const auto run = [](bool waits, bool works) {
    return Findings(kOneVector, [&](CoreBuilder& core, uint64_t gm) {
      core.At(1).Set(kVector, kMte2);
      if (waits) core.At(2).Wait(kVector, kMte2);
      if (works) core.Fill(0).Load(256, gm, 32);
      core.At(3).Set(kVector, kMte2).At(4).Wait(kVector, kMte2);
    });
  };
  EXPECT_THAT(run(true, true), IsEmpty());
  EXPECT_THAT(run(true, false), ElementsAre("redundant-sync 1 3 (w)", "redundant-sync 2 4 (w)"));
  EXPECT_THAT(run(false, true), ElementsAre("double-set 1 3"));
  EXPECT_THAT(run(false, false), ElementsAre("double-set 1 3"));
}

TEST(Flags, TheWaitsOfADoubleSetAreNotRedundant) {
  EXPECT_THAT(Findings(kOneVector,
                       [](CoreBuilder& core, uint64_t) {
                         core.At(1).Set(kMte2, kVector).At(2).Set(kMte2, kVector);
                         core.At(3).Wait(kMte2, kVector).At(4).Wait(kMte2, kVector);
                       }),
              ElementsAre("double-set 1 2"));
}

std::string FixFor(LaunchShape shape, const std::function<void(CoreBuilder&)>& body) {
  TraceBuilder trace;
  trace.Launch(shape, body);
  const Report report = trace.Check();
  EXPECT_EQ(report.findings.size(), 1);
  return report.findings.empty() ? "" : report.findings.front().fix;
}

TEST(Deadlocks, TheFixForAPipeFitsTheCause) {
  const auto skips = [](CoreBuilder& core) { core.Sync(kVector, kMte2).Wait(kVector, kMte2); };
  EXPECT_THAT(FixFor(kOneVector, skips), HasSubstr("each time"));
  const auto mistypes = [](CoreBuilder& core) { core.Set(kVector, kMte2).Wait(kVector, kMte2, 1); };
  EXPECT_THAT(FixFor(kOneVector, mistypes), HasSubstr("the same event id"));
  const auto circles = [](CoreBuilder& core) {
    core.Wait(kVector, kMte2).Sync(kMte2, kVector).Set(kVector, kMte2);
  };
  EXPECT_THAT(FixFor(kOneVector, circles), HasSubstr("must move ahead"));
}

TEST(Deadlocks, TheFixForCoresFitsTheCause) {
  const auto returns_early = [](CoreBuilder& core) {
    if (core.number < 4) Meet(core);
  };
  EXPECT_THAT(FixFor({8, 0, 1}, returns_early), Not(HasSubstr("no more blocks")));
  const auto circles = [](CoreBuilder& core) {
    if (core.number == 1) core.WaitForCores(1);
    Meet(core);
    core.Signal(kMte3, 0, 1);
  };
  EXPECT_THAT(FixFor(kTwoVectors, circles), HasSubstr("signal flag 0 before it waits"));
}

TEST(Flags, ARepeatInsideALibraryIsNotTheUsers) {
  EXPECT_THAT(Findings(kOneVector,
                       [](CoreBuilder& core, uint64_t) {
                         core.At(1, "queue.h").Sync(kVector, kMte2).Sync(kVector, kMte2);
                       }),
              IsEmpty());
}

TEST(CoreFlags, OverflowDependsOnTheOrderThatIsAllowed) {
  const auto run = [](int window) {
    return Findings(kGroup, [&](CoreBuilder& core, uint64_t) {
      for (int i = 1; i <= 2 * window; ++i) {
        const bool replies = i % window == 0;
        if (core.number == 2) {
          core.At(1).Signal(kFix, 2, 0);
          if (replies) core.At(3).WaitForCores(1);
        } else {
          core.At(2).WaitForCores(0);
          if (replies) core.At(4).Signal(kMte3, 2, 1);
        }
      }
    });
  };
  EXPECT_THAT(run(15), IsEmpty());
  EXPECT_THAT(run(16), ElementsAre("flag-overflow 1 2"));
}

TEST(CoreFlags, ACubeMayAddressOneOfItsVectorCores) {
  const auto run = [](bool waits) {
    return Findings(kGroup, [&](CoreBuilder& core, uint64_t) {
      if (core.number == 2) core.At(1).Signal(kFix, 2, 0);
      if (core.number == 0 && waits) core.WaitForCores(0);
    });
  };
  EXPECT_THAT(run(true), IsEmpty());
  EXPECT_THAT(run(false), ElementsAre("unpaired-set 1"));
}

TEST(MemoryFlags, ASetCoversTheNextInstructionOnItsMemory) {
  enum class Place : uint8_t { kBefore, kVirtual, kAfter };
  const auto run = [](Place place) {
    return OnLoadedCube([&](CoreBuilder& core, uint64_t) {
      const uint64_t is_virtual = place == Place::kVirtual ? 1 : 0;
      const auto flag = {Number(kMte1), Number(kMatrix), uint64_t{0}, kL0A, is_virtual};
      if (place != Place::kAfter) core.Issue(Op::hset_flag, flag);
      LoadA(core.At(1));
      if (place == Place::kAfter) core.Issue(Op::hset_flag, flag);
      Multiply(core.At(2).Issue(Op::hwait_flag, flag).At(3), 0);
    });
  };
  EXPECT_THAT(run(Place::kBefore), IsEmpty());
  EXPECT_THAT(run(Place::kVirtual), ElementsAre("race 1 3"));
  EXPECT_THAT(run(Place::kAfter), ElementsAre("deadlock 2"));
}

TEST(UnitFlags, NeedBothSides) {
  const auto run = [](uint64_t multiply, uint64_t move, uint64_t rounds) {
    return OnLoadedCube([&](CoreBuilder& core, uint64_t gm) {
      for (uint64_t i = 0; i < rounds; ++i) {
        MoveOut(Multiply(core.At(1), multiply).At(2), gm + i * 1024, move);
      }
    });
  };
  EXPECT_THAT(run(3, 3, 3), IsEmpty());
  EXPECT_THAT(run(3, 0, 1), ElementsAre("race 1 2"));
  EXPECT_THAT(run(0, 3, 1), ElementsAre("deadlock 2"));
  EXPECT_THAT(run(3, 2, 2), ElementsAre("deadlock 1"));
}

TEST(UnitFlags, OrderOnlyTheirOwnBytes) {
  EXPECT_THAT(OnLoadedCube([](CoreBuilder& core, uint64_t gm) {
                Multiply(Multiply(core.At(1), 0, 1024).At(2), 3);
                MoveOut(MoveOut(core.At(3), gm, 3).At(4), gm + 1024, 0, 1024);
              }),
              ElementsAre("race 1 4"));
}

TEST(UnitFlags, CanBeClearedOrFollowedByAPlainFlag) {
  EXPECT_THAT(OnLoadedCube([](CoreBuilder& core, uint64_t gm) {
                MoveOut(Multiply(core, 3), gm, 2).Sync(kFix, kMatrix);
                Multiply(core.Issue(Op::set_fpc, {uint64_t{1} << 63}), 3);
                Multiply(MoveOut(core, gm + 1024, 3).Sync(kFix, kMatrix), 0);
              }),
              IsEmpty());
}

TEST(ScalarCache, AHandOverNeedsAFlushOnEachSide) {
  const auto run = [](bool writer_flushes, bool reader_flushes, uint64_t offset) {
    return Findings(kTwoVectors, [&](CoreBuilder& core, uint64_t gm) {
      if (core.number == 1) core.ScalarLoad(Space::kGm, gm + 32);
      if (core.number == 0) core.At(1).ScalarStore(Space::kGm, gm).Fill(0);
      if (core.number == 0 && writer_flushes) Flush(core, gm + 60);
      Meet(core);
      // A flush that nothing orders before the load comes too late, wherever replay meets it.
      Flush(core, core.number == 0 || reader_flushes ? gm : gm + 64);
      if (core.number == 1) core.At(2).ScalarLoad(Space::kGm, gm + offset);
    });
  };
  EXPECT_THAT(run(true, true, 0), IsEmpty());
  EXPECT_THAT(run(false, true, 0), ElementsAre("stale-cache 1 2"));
  EXPECT_THAT(run(true, false, 0), ElementsAre("stale-cache 1 2"));
  EXPECT_THAT(run(false, false, 8), IsEmpty());
}

TEST(ScalarCache, AStoreToAStaleLineUndoesItsNeighbour) {
  const auto run = [](bool flushes) {
    return Findings(kTwoVectors, [&](CoreBuilder& core, uint64_t gm) {
      if (core.number == 1) core.ScalarLoad(Space::kGm, gm + 32);
      if (core.number == 0) core.Fill(0).Sync(kVector, kMte3).At(1).Store(gm, 0, 32);
      Meet(core);
      if (flushes) Flush(core, gm);
      if (core.number == 1) core.At(2).ScalarStore(Space::kGm, gm + 32);
    });
  };
  EXPECT_THAT(run(true), IsEmpty());
  EXPECT_THAT(run(false), ElementsAre("stale-cache 1 2"));
}

TEST(ScalarCache, CopiesOfTheSameCoreGoRoundIt) {
  const auto run = [](Op store, bool flushes) {
    return Findings(kOneVector, [&](CoreBuilder& core, uint64_t gm) {
      core.At(1).Issue(store, {gm, Index(Space::kGm), 4, 4});
      if (flushes) Flush(core, gm);
      core.Barrier(kAll).At(2).Load(0, gm, 32);
    });
  };
  EXPECT_THAT(run(Op::npusan_store, false), ElementsAre("stale-cache 1 2"));
  EXPECT_THAT(run(Op::npusan_store, true), IsEmpty());
  EXPECT_THAT(run(Op::npusan_store_uncached, false), IsEmpty());
}

TEST(ScalarCache, TheEndOfAKernelFlushesIt) {
  const Body body = [](CoreBuilder& core, uint64_t gm) {
    core.Load(0, gm, 32).Barrier(kAll).ScalarStore(Space::kGm, gm);
  };
  EXPECT_THAT(Findings(kOneVector, body, 2), IsEmpty());
}

TEST(Polls, AFlagMustBeFlushedBeforeItsWriterWaitsForTheAnswer) {
  const auto run = [](bool flushes) {
    return Findings(kTwoVectors, [&](CoreBuilder& core, uint64_t gm) {
      if (core.number == 1) {
        core.At(1).ScalarStore(Space::kGm, gm);
        if (flushes) Flush(core, gm);
      } else {
        const std::array<uint64_t, 1> refreshed{0}, seen{InstructionId{1, 0}.Packed()};
        core.At(2).Issue(Op::npusan_poll, refreshed, {}, seen).ScalarLoad(Space::kGm, gm);
      }
      Meet(core);
    });
  };
  EXPECT_THAT(run(true), IsEmpty());
  EXPECT_THAT(run(false), ElementsAre("stale-cache 1 2"));
}

// A copy at line 2 in a polling loop.
void PollByCopy(CoreBuilder& core, uint64_t gm, uint64_t bytes, bool is_tested) {
  core.At(2).Issue(Op::npusan_poll).Load(512, gm, bytes).Sync(kMte2, kScalar);
  if (is_tested) core.ScalarLoad(Space::kUb, 512).Issue(Op::npusan_poll_test);
}

TEST(Polls, ACopyThatNothingTestsIsAPlainRead) {
  const auto run = [](bool is_tested) {
    return Findings(kTwoVectors, [&](CoreBuilder& core, uint64_t gm) {
      if (core.number == 0) return PollByCopy(core, gm, 32, is_tested);
      core.Fill(0).Sync(kVector, kMte3).At(1).Store(gm, 0, 32);
    });
  };
  EXPECT_THAT(run(true), IsEmpty());
  EXPECT_THAT(run(false), ElementsAre("race 1 2"));
}

TEST(Polls, ACopyRacesWithItsCoresWriteOfAllThatItReads) {
  const auto run = [](uint64_t bytes, bool syncs) {
    return Findings(kOneVector, [&](CoreBuilder& core, uint64_t gm) {
      core.Fill(0).Sync(kVector, kMte3).At(1).Store(gm, 0, 32);
      if (syncs) core.Sync(kMte3, kMte2);
      PollByCopy(core, gm, bytes, true);
    });
  };
  EXPECT_THAT(run(32, false), ElementsAre("race 1 2"));
  EXPECT_THAT(run(32, true), IsEmpty());
  EXPECT_THAT(run(64, false), IsEmpty());
}

TEST(Polls, AnotherStreamMayWriteTheFlagButTheHostMayNotFreeIt) {
  const auto run = [](bool polls_first, bool waits) {
    TraceBuilder trace;
    const uint64_t gm = trace.Zeroed(32);
    const auto write = [&](CoreBuilder& core) {
      core.Fill(0).Sync(kVector, kMte3).At(1).Store(gm, 0, 32);
    };
    if (!polls_first) trace.Launch(kOneVector, write, 8);
    trace.Launch(kOneVector, [&](CoreBuilder& core) { PollByCopy(core, gm, 32, true); }, 16);
    if (polls_first) trace.Launch(kOneVector, write, 8);
    trace.Synchronize(8);
    if (waits) trace.Synchronize(16);
    trace.At(3).Free(gm);
    return Found(trace.At(0).Check());
  };
  for (const bool polls_first : {false, true}) {
    EXPECT_THAT(run(polls_first, true), IsEmpty());
    EXPECT_THAT(run(polls_first, false), ElementsAre("use-after-free 2 3"));
  }
}

// Core 1 writes at line 1 and then does `post`. Core 0 does `wait` and then reads at line 2.
std::vector<std::string> HandOver(const Body& post, const Body& wait) {
  return Findings(kTwoVectors, [&](CoreBuilder& core, uint64_t gm) {
    if (core.number == 1) return post(core.Fill(0).Sync(kVector, kMte3).At(1).Store(gm, 0, 32), gm);
    wait(core, gm);
    core.At(2).Load(0, gm, 32);
  });
}

Body Annotation(Op op, std::vector<uint64_t> operands) {
  return [op, operands = std::move(operands)](CoreBuilder& core, uint64_t) {
    core.Issue(op, operands, {});
  };
}

TEST(Annotations, AMailboxOrdersItsOwnPipeAndAddress) {
  const auto run = [](Pipe pipe, uint64_t address) {
    return HandOver(Annotation(Op::npusan_mailbox_set, {Number(pipe), 64}),
                    Annotation(Op::npusan_mailbox_wait, {Number(kScalar), address}));
  };
  EXPECT_THAT(run(kMte3, 64), IsEmpty());
  EXPECT_THAT(run(kVector, 64), ElementsAre("race 1 2"));
  EXPECT_THAT(run(kMte3, 128), ElementsAre("race 1 2"));
}

TEST(Annotations, AnEventOrdersCopiesOnlyIfItDrains) {
  const auto run = [](uint64_t drains) {
    return HandOver(Annotation(Op::npusan_event_set, {5, UINT32_MAX, drains}),
                    Annotation(Op::npusan_event_wait, {5, 1}));
  };
  EXPECT_THAT(run(1), IsEmpty());
  EXPECT_THAT(run(0), ElementsAre("race 1 2"));
}

TEST(Annotations, ASignalKeepsAllItsValues) {
  constexpr uint64_t kAtLeast = 3;
  const auto run = [&](uint64_t wanted) {
    return HandOver(
        [](CoreBuilder& core, uint64_t) {
          core.Issue(Op::npusan_signal_set, {64, 1}).Barrier(kAll);
          core.Issue(Op::npusan_signal_set, {64, 2}).Issue(Op::npusan_signal_set, {64, 0});
        },
        Annotation(Op::npusan_signal_wait, {64, wanted, kAtLeast}));
  };
  EXPECT_THAT(run(2), IsEmpty());
  EXPECT_THAT(run(1), ElementsAre("race 1 2"));
}

}  // namespace
}  // namespace npusan::testing
