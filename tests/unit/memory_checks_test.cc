// memcheck and initcheck on built events, each fault beside its correct twin.
#include "gmock/gmock.h"
#include "tests/model/naive_model.h"
#include "tests/support/trace_builder.h"

namespace npusan::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using enum Pipe;

constexpr LaunchShape kOneCore{1, 0, 1};
constexpr uint64_t kFullMask = ~uint64_t{0};
constexpr char kTensorApi[] = "/cann/include/basic_api/kernel_tensor.h";

// The report, which the naive model must agree with.
Report CheckWithModel(TraceBuilder& builder) {
  const std::shared_ptr<const Trace> trace = Trace::Parse(builder.Finish()).value();
  Report report = Analyze(trace, "");
  EXPECT_EQ(NaiveFaults(*trace), FaultsOf(report));
  return report;
}

// Loads 61 floats, reduces `lanes` of them with `reduction`, and brings the result to the host.
Report ReducePaddedRow(Op reduction, uint64_t lanes) {
  TraceBuilder trace;
  const uint64_t row = trace.Zeroed(61 * 4), result = trace.Unwritten(4);
  trace.Launch(kOneCore, [&](CoreBuilder& core) {
    core.At(1).Issue(Op::copy_gm_to_ubuf_align_b32, {0, row, 0, 1, 61 * 4}).Sync(kMte2, kVector);
    core.At(0).Issue(Op::set_vector_mask, {0, kFullMask >> (64 - lanes)});
    core.At(2).Issue(reduction, {512, 0, 1, 1, 1, 8}).Sync(kVector, kMte3);
    core.At(0).Issue(Op::copy_ubuf_to_gm_align_b32, {result, 512, 0, 1, 4});
    core.Issue(Op::set_vector_mask, {kFullMask, kFullMask});
  });
  trace.Synchronize();
  trace.At(3).ReadBack(result, 4);
  return trace.Check();
}

TEST(Initcheck, TheTailOfAPaddedCopySpoilsASumButNotAMaximum) {
  EXPECT_THAT(Found(ReducePaddedRow(Op::vcadd, 64)), ElementsAre("uninitialized-read 1 2 3"));
  EXPECT_THAT(Found(ReducePaddedRow(Op::vcadd, 61)), IsEmpty());
  EXPECT_THAT(Found(ReducePaddedRow(Op::vcmax, 64)), IsEmpty());
}

TEST(Initcheck, AMaximumNeedsAWrittenSource) {
  for (const bool is_written : {false, true}) {
    TraceBuilder trace;
    trace.Launch(kOneCore, [&](CoreBuilder& core) {
      core.Fill(is_written ? 0 : 512).Issue(Op::pipe_barrier, {Index(kVector)});
      core.At(1).Issue(Op::vcmax, {1024, 0, 1, 1, 1, 8});
    });
    EXPECT_EQ(Found(trace.Check()).size(), is_written ? 0U : 1U);
  }
}

// Copies a half-written block through UB into another, then uses `bytes` of that at `offset`.
Report CopyHalfWritten(uint64_t offset, uint64_t bytes, bool by_scalar) {
  TraceBuilder trace;
  const uint64_t in = trace.Unwritten(256), out = trace.Unwritten(256);
  trace.Add(Call::aclrtMemset, {in, 256, 0, 128});
  trace.Launch(kOneCore, [&](CoreBuilder& core) {
    core.At(1)
        .Load(0, in, 256)
        .Sync(kMte2, kVector)
        .At(0)
        .Double(256, 0)
        .Barrier(kAll)
        .Store(out, 256, 256);
    if (by_scalar) core.At(2).ScalarLoad(Space::kUb, 256 + offset);
  });
  trace.Synchronize();
  if (!by_scalar) trace.At(3).ReadBack(out + offset, bytes);
  return trace.Check();
}

TEST(Initcheck, UndefinedBytesMatterOnlyWhereTheyAreUsed) {
  EXPECT_THAT(Found(CopyHalfWritten(0, 128, false)), IsEmpty());
  EXPECT_THAT(Found(CopyHalfWritten(0, 256, false)), ElementsAre("uninitialized-read 1 3 (w)"));
  EXPECT_THAT(Found(CopyHalfWritten(128, 128, false)), ElementsAre("uninitialized-read 1 3"));
  EXPECT_THAT(Found(CopyHalfWritten(124, 4, true)), IsEmpty());
  EXPECT_THAT(Found(CopyHalfWritten(128, 4, true)), ElementsAre("uninitialized-read 1 2"));
}

TEST(Initcheck, AnAtomicCopyNeedsAWrittenTarget) {
  for (const bool is_cleared : {false, true}) {
    TraceBuilder trace;
    const uint64_t total = is_cleared ? trace.Zeroed(256) : trace.Unwritten(256);
    trace.Launch({2, 0, 1}, [&](CoreBuilder& core) {
      core.Fill(0).Sync(kVector, kMte3).Issue(Op::set_atomic_f32).At(1).Store(total, 0, 256);
      core.Issue(Op::set_atomic_none);
    });
    EXPECT_EQ(Found(trace.Check()).size(), is_cleared ? 0 : 1);
  }
}

// Runs `op` in place on unwritten UB, and brings the result to the host.
Report ClearInPlace(Op op, std::initializer_list<uint64_t> operands, Type type) {
  TraceBuilder trace;
  const uint64_t out = trace.Unwritten(256);
  trace.Launch(kOneCore, [&](CoreBuilder& core) {
    core.At(1).Issue(op, operands, {type, type, type}).Sync(kVector, kMte3).Store(out, 0, 256);
  });
  trace.Synchronize();
  trace.At(2).ReadBack(out, 256);
  return CheckWithModel(trace);
}

TEST(Initcheck, IntegersThatCancelNeedNoValue) {
  const std::initializer_list<uint64_t> same{0, 0, 0, 1, 1, 1, 1, 8, 8, 8};
  const std::initializer_list<uint64_t> by_zero{0, 0, 0, 1, 1, 1, 8, 8};
  const auto is_reported = ElementsAre("uninitialized-read 1");
  EXPECT_THAT(Found(ClearInPlace(Op::vsub, same, Type::kS32)), IsEmpty());
  EXPECT_THAT(Found(ClearInPlace(Op::vmuls, by_zero, Type::kS16)), IsEmpty());
  EXPECT_THAT(Found(ClearInPlace(Op::vsub, same, Type::kF32)), is_reported);
  EXPECT_THAT(Found(ClearInPlace(Op::vmuls, by_zero, Type::kF16)), is_reported);
  EXPECT_THAT(Found(ClearInPlace(Op::vsub, {0, 0, 256, 1, 1, 1, 1, 8, 8, 8}, Type::kS32)),
              is_reported);
  EXPECT_THAT(Found(ClearInPlace(Op::vsub, {0, 0, 0, 1, 1, 1, 0, 8, 8, 8}, Type::kS32)),
              is_reported);
  EXPECT_THAT(Found(ClearInPlace(Op::vmuls, {0, 0, 2, 1, 1, 1, 8, 8}, Type::kS16)), is_reported);
}

// Loads 63 bytes, combines them as 16-bit lanes, and brings `bytes` of the result to the host.
Report CombineOddBytes(Op op, uint64_t bytes) {
  TraceBuilder trace;
  const uint64_t in = trace.Zeroed(63), out = trace.Unwritten(64);
  trace.Launch(kOneCore, [&](CoreBuilder& core) {
    core.At(1).Issue(Op::copy_gm_to_ubuf_align_b8, {0, in, 0, 1, 63}, {Type::kU8, Type::kU8});
    core.At(0).Sync(kMte2, kVector);
    core.Issue(op, {256, 0, 0, 1, 1, 1, 1, 8, 8, 8}, {Type::kS16, Type::kS16, Type::kS16});
    core.Sync(kVector, kMte3).Store(out, 256, 64);
  });
  trace.Synchronize();
  trace.At(2).ReadBack(out, bytes);
  return CheckWithModel(trace);
}

TEST(Initcheck, BitwiseInstructionsKeepTheBytesOfALaneApart) {
  EXPECT_THAT(Found(CombineOddBytes(Op::vand, 63)), IsEmpty());
  EXPECT_THAT(Found(CombineOddBytes(Op::vor, 64)), ElementsAre("uninitialized-read 1 2 (w)"));
  EXPECT_THAT(Found(CombineOddBytes(Op::vadd, 63)), IsEmpty());
  EXPECT_THAT(Found(CombineOddBytes(Op::vmax, 63)), ElementsAre("uninitialized-read 1 2 (w)"));
}

TEST(Initcheck, TheOriginIsTheBufferThatTheBytesCameFrom) {
  TraceBuilder trace;
  const uint64_t harmless = trace.At(5).Unwritten(256), guilty = trace.At(6).Unwritten(256);
  for (const uint64_t in : {harmless, guilty}) {
    trace.At(0).Add(Call::aclrtMemset, {in, 256, 0, 128});
    trace.Launch(kOneCore, [&](CoreBuilder& core) {
      core.At(1).Load(0, in, 256).Barrier(kAll);
      if (in == guilty) core.At(2).ScalarLoad(Space::kUb, 128);
    });
  }
  EXPECT_THAT(Found(trace.Check()), ElementsAre("uninitialized-read 1 2 6"));
}

TEST(Initcheck, UbDoesNotOutliveItsLaunch) {
  TraceBuilder trace;
  trace.Launch(kOneCore, [](CoreBuilder& core) { core.Fill(0); });
  trace.Launch(kOneCore, [](CoreBuilder& core) { core.At(1).Double(256, 0); });
  EXPECT_THAT(Found(trace.Check()), ElementsAre("uninitialized-read 1"));
}

TEST(Memcheck, ATensorBoundsOnlyTheNextInstruction) {
  TraceBuilder trace;
  const uint64_t in = trace.Zeroed(1024);
  trace.Launch(kOneCore, [&](CoreBuilder& core) {
    core.Issue(Op::npusan_tensor, {0, Index(Space::kUb), 256, 1})
        .At(1)
        .Load(0, in, 1024)
        .Barrier(kAll);
    core.At(2).Load(0, in, 1024).Barrier(kAll);
    core.Issue(Op::npusan_tensor, {0, Index(Space::kUb), 256, 1}).At(3).Load(0, in, 256);
  });
  const Report report = trace.Check();
  ASSERT_THAT(Found(report), ElementsAre("out-of-bounds 1"));
  EXPECT_EQ(report.findings[0].extent->size, 768);
}

TEST(Memcheck, AnAddressBelowZeroIsOutOfBoundsEachTimeAndOnlyThen) {
  TraceBuilder trace;
  trace.Launch(kOneCore, [](CoreBuilder& core) {
    for (const int64_t address : {-256, 1024, -32, 2048}) core.At(1).Fill(address);
  });
  const Report report = trace.Check();
  ASSERT_THAT(Found(report), ElementsAre("out-of-bounds 1"));
  EXPECT_EQ(report.findings[0].count, 2);
  EXPECT_EQ(report.findings[0].extent->size, 256);
}

TEST(Memcheck, OnlyTheModeBitsOfTheControlRegisterMustBeReset) {
  for (const uint64_t bit : {48, 56}) {
    TraceBuilder trace;
    trace.Launch(kOneCore,
                 [&](CoreBuilder& core) { core.At(1).Issue(Op::set_ctrl, {uint64_t{1} << bit}); });
    EXPECT_EQ(Found(trace.Check()), bit == 56 ? std::vector<std::string>{"register-not-reset 1 (w)"}
                                              : std::vector<std::string>{});
  }
}

TEST(Memcheck, InvalidFreesSayWhatWasFreed) {
  TraceBuilder trace;
  const uint64_t block = trace.Unwritten(256);
  trace.At(1).Add(Call::aclrtFree, {block + 32}, 107000);
  trace.At(2).Add(Call::aclrtFreeHost, {block}, 107000);
  trace.At(3).Add(Call::aclrtFree, {0x1234}, 107000);
  EXPECT_THAT(Found(trace.Check()),
              ElementsAre("invalid-free 1", "invalid-free 2", "invalid-free 3"));
}

TEST(Memcheck, ABlockThatAnInvalidFreeLeavesIsNoLeak) {
  TraceBuilder trace;
  constexpr uint64_t kMisfreed = 0x125000000000, kForgotten = 0x126000000000;
  trace.At(1).Add(Call::aclrtMalloc, {kMisfreed, 256});
  trace.At(2).Add(Call::aclrtMalloc, {kForgotten, 256});
  trace.At(3).Add(Call::aclrtFreeHost, {kMisfreed}, 107000);
  EXPECT_THAT(Found(trace.Check()), ElementsAre("invalid-free 1 3", "leak 2 (w)"));
}

// A scalar store, then a copy of the same bytes, with no flag between them.
Report StoreThenCopy(Space space, const std::string& through, KernelInfo::AutoSync mode) {
  TraceBuilder trace;
  trace.auto_sync = mode;
  const uint64_t data = trace.Zeroed(256);
  trace.Launch(kOneCore, [&](CoreBuilder& core) {
    core.At(1, through).ScalarStore(space, space == Space::kGm ? data : 0);
    core.At(2, through).Load(0, data, 256);
  });
  return trace.Check();
}

TEST(AutomaticSync, IsAssumedOnlyForUbUnderTheTensorInterface) {
  using enum KernelInfo::AutoSync;
  const Report assumed = StoreThenCopy(Space::kUb, kTensorApi, kAssumed);
  EXPECT_THAT(Found(assumed), IsEmpty());
  EXPECT_EQ(assumed.coverage.assumed_syncs, 1);
  EXPECT_THAT(Found(StoreThenCopy(Space::kUb, kTensorApi, kOff)), ElementsAre("race 1 2"));
  EXPECT_THAT(Found(StoreThenCopy(Space::kUb, "", kAssumed)), ElementsAre("race 1 2"));
  EXPECT_THAT(Found(StoreThenCopy(Space::kGm, kTensorApi, kAssumed)), ElementsAre("race 1 2"));
}

}  // namespace
}  // namespace npusan::testing
