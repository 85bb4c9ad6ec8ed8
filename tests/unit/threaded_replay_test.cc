// The speculative replay on any number of threads gives the report that the full replay gives.
#include <random>
#include <set>

#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "gmock/gmock.h"
#include "tests/support/trace_builder.h"

namespace npusan::testing {
namespace {

using enum Pipe;
using ::testing::ElementsAre;
using ::testing::IsSupersetOf;

std::vector<std::string> Described(const Report& report) {
  std::vector<std::string> lines(report.gaps.begin(), report.gaps.end());
  for (const Finding& finding : report.findings) {
    lines.push_back(Cat(finding.kind->name, " ", finding.count, " ", finding.message, finding.fix));
    for (const IdSet* ids : {&finding.launches, &finding.blocks, &finding.vector_cores}) {
      lines.push_back(Ranges(ids->Sorted()));
    }
    for (const Location& location : finding.locations) {
      lines.push_back(Cat(location.role, " ", Where(*location.site)));
    }
  }
  lines.push_back(Cat(report.coverage.instructions, " instructions"));
  return lines;
}

// Checks it in all three ways.
Report CheckAlike(TraceBuilder& builder) {
  const std::shared_ptr<const Trace> trace = Trace::Parse(builder.Finish()).value();
  Report full = Analyze(trace, "", {.speculates = false});
  for (const size_t jobs : {1, 3}) {
    EXPECT_EQ(Described(Analyze(trace, "", {.jobs = jobs})), Described(full)) << jobs << " jobs";
  }
  return full;
}

// Makes a block long enough to be a part of its own.
void Idle(CoreBuilder& core) {
  for (int i = 0; i < 1 << 14; ++i) core.Issue(Op::set_mask_norm);
}

void RandomAccess(CoreBuilder& core, uint64_t own, uint64_t shared, std::mt19937& random) {
  const uint64_t offset = random() % 4 * 256;
  const uint64_t address = (random() % 12 == 0 ? shared : own + core.number * 1024) + offset;
  const uint32_t kind = random() % 40;
  core.At(1 + kind);
  if (kind < 14) {
    core.Store(address, 0, 256);
  } else if (kind < 26) {
    core.Store(address, 0, 256).Barrier(kAll).Load(0, address, 256);
  } else if (kind < 33) {
    core.Load(0, shared + offset, 256);
  } else if (kind < 35) {
    core.Load(0, address, 256);
  } else if (kind < 37) {
    core.Issue(Op::set_atomic_f32).Store(address, 0, 256).Issue(Op::set_atomic_none);
  } else if (kind == 37) {
    core.ScalarStore(Space::kGm, shared + 1024 + core.number * (random() % 2 == 0 ? 4 : 64));
  } else if (kind == 38) {
    core.Store(address, 128, 256);  // Half of it is undefined.
  } else {
    core.Load(0, shared + 2048 - 128, 256);
  }
  core.At(0).Barrier(kAll);
}

TEST(ThreadedReplay, AgreesWithTheFullReplayOnRandomLaunches) {
  int clean = 0;
  for (uint32_t seed = 0; seed < 120 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    TraceBuilder trace;
    const uint64_t own = trace.Unwritten(3072), shared = trace.Zeroed(2048);
    for (const bool is_long : {seed % 2 == 0, false}) {
      trace.kernel_name = seed % 4 < 2 && !is_long ? "Second" : "First";
      trace.Launch({3, 0, 1}, [&](CoreBuilder& core) {
        core.Fill(0).Barrier(kAll);
        if (is_long) Idle(core);
        for (uint32_t left = random() % 3; left > 0; --left)
          RandomAccess(core, own, shared, random);
      });
    }
    trace.Synchronize();
    if (seed % 3 == 0) trace.At(99).ReadBack(own + random() % 12 * 256, 256);
    clean += CheckAlike(trace).findings.empty() ? 1 : 0;
  }
  EXPECT_GT(clean, 20);
  EXPECT_LT(clean, 100);
}

void RandomFaultOnChip(CoreBuilder& core, uint64_t own, std::mt19937& random) {
  const uint64_t address = own + core.number * 1024 + random() % 4 * 256;
  const uint32_t kind = random() % 10;
  core.At(1 + kind);
  switch (kind) {
    case 0:
      core.Fill(512).At(20).Store(address, 512, 256);
      break;
    case 1:
      core.Fill(1 << 20);
      break;
    case 2:
      core.Set(kVector, kMte2, random() % 2);
      break;
    case 3:
      core.Issue(Op::set_mask_count);
      break;
    case 4:
      core.Double(1024, 4096 + random() % 2 * 8192);
      break;
    case 5:
      core.Store(address, 0, 256);
      break;
    case 6:
      core.Double(2048, 128).Barrier(kAll).At(21).Store(address, 2048, 256);
      break;
    default:
      core.Store(address, 128, 256);  // Half of it is undefined.
  }
  core.At(0).Barrier(kAll);
}

TEST(ThreadedReplay, AgreesOnFaultsWithinCoresAndOnUndefinedBytesThatStayInGm) {
  std::set<std::string_view> kinds;
  for (uint32_t seed = 0; seed < 100 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    TraceBuilder trace;
    const uint64_t own = trace.Zeroed(3072);
    for (const bool is_long : {seed % 4 == 0, false}) {
      trace.Launch({3, 0, 1}, [&](CoreBuilder& core) {
        core.Fill(0).Barrier(kAll);
        if (is_long) Idle(core);
        for (uint32_t left = random() % 4; left > 0; --left) RandomFaultOnChip(core, own, random);
      });
    }
    trace.Synchronize();
    for (uint32_t row = 0; row < 12; ++row) trace.At(100 + row).ReadBack(own + row * 256, 256);
    for (const Finding& finding : CheckAlike(trace).findings) kinds.insert(finding.kind->name);
  }
  EXPECT_THAT(kinds, IsSupersetOf({"race", "out-of-bounds", "unpaired-set", "double-set",
                                   "register-not-reset", "uninitialized-read"}));
}

TEST(ThreadedReplay, FindsOneFaultAmongThousandsOfLaunchesOnTwoStreams) {
  for (const bool is_faulty : {false, true}) {
    TraceBuilder trace;
    const uint64_t data = trace.Zeroed(4096);
    for (uint64_t i = 0; i < 3000; ++i) {
      const uint64_t stream = i % 2 * 0x100;
      const uint64_t offset = is_faulty && i == 2500 ? 2048 : i % 2 * 2048;
      const auto body = [&](CoreBuilder& core) {
        const uint64_t row = data + offset + core.number * 256;
        core.At(1).Load(0, row, 256).Sync(kMte2, kMte3).Store(row, 0, 256);
      };
      trace.Launch({4, 0, 1}, body, stream);
    }
    EXPECT_EQ(Found(CheckAlike(trace)), std::vector<std::string>(is_faulty ? 1 : 0, "race 1"));
  }
}

TEST(ThreadedReplay, ABarrierOfAllCoresOrdersTheirParts) {
  for (const bool has_barrier : {true, false}) {
    TraceBuilder trace;
    const uint64_t data = trace.Unwritten(512);
    for (int i = 0; i < 3; ++i) {
      trace.Launch({2, 0, 1}, [&](CoreBuilder& core) {
        Idle(core);
        core.Fill(0).Sync(kVector, kMte3).At(1).Store(data + core.number * 256, 0, 256).At(0);
        has_barrier ? core.Signal(kMte3, 0, 1).WaitForCores(1) : core.Barrier(kAll);
        core.At(2).Load(512, data + (1 - core.number) * 256, 256);
      });
    }
    EXPECT_EQ(Found(CheckAlike(trace)), std::vector<std::string>(has_barrier ? 0 : 1, "race 1 2"));
  }
}

TEST(ThreadedReplay, AnAccessBesideATensorExcusesNoOverrunOfIt) {
  for (const std::array<uint64_t, 2> offsets :
       {std::array<uint64_t, 2>{0, 1056}, {1056, 0}, {0, 1024}}) {
    TraceBuilder trace;
    const uint64_t data = trace.Zeroed(4096);
    const auto body = [&](CoreBuilder& core) {
      core.Fill(0).Barrier(kAll).At(1);
      for (const uint64_t offset : offsets) core.Store(data + offset, 0, 64);
    };
    const LaunchFacts::Fact table{LaunchFacts::kInlineData, 1, 8};
    trace.Launch({1, 0, 1}, body, 0,
                 {0, {{data + 1024, 0}}, {{LaunchFacts::kOutput, 0, 64}, table, table}});
    EXPECT_EQ(Found(CheckAlike(trace)),
              std::vector<std::string>(offsets[1] == 1024 ? 0 : 1, "out-of-bounds 1"));
  }
}

TEST(ThreadedReplay, JoiningRunsHidesNoOverrunOfATensor) {
  for (const uint64_t tensor_bytes : {64, 32}) {
    TraceBuilder trace;
    const uint64_t data = trace.Zeroed(1 << 16);
    const auto body = [&](CoreBuilder& core) {
      core.Fill(0).Barrier(kAll).At(1);
      for (uint64_t i = 0; i < 80; ++i) core.Store(data + i / 2 * 512 + i % 2 * 64, 0, 64);
    };
    const LaunchFacts::Fact table{LaunchFacts::kInlineData, 1, 8};
    trace.Launch({1, 0, 1}, body, 0,
                 {0, {{data + 1088, 0}}, {{LaunchFacts::kOutput, 0, tensor_bytes}, table, table}});
    EXPECT_EQ(Found(CheckAlike(trace)),
              std::vector<std::string>(tensor_bytes == 64 ? 0 : 1, "out-of-bounds 1"));
  }
}

TEST(ThreadedReplay, ColumnsOfAMatrixRaceOnlyWhereTheyMeet) {
  for (const uint64_t width : {2, 3}) {
    TraceBuilder trace;
    const uint64_t data = trace.Zeroed(1 << 20);
    trace.Launch({2, 0, 1}, [&](CoreBuilder& core) {
      Idle(core);
      core.Fill(0).Fill(256).Barrier(kAll).At(1);
      for (uint64_t tile = 0; tile < 300; ++tile) {
        const uint64_t blocks = tile == 250 && core.number == 0 ? width : 2;
        const uint64_t at = tile / 5 * 4096 + (tile % 5 * 2 + core.number) * 64;
        core.Issue(Op::copy_ubuf_to_gm, {data + at, 0, 0, 4, blocks, 0, 32 - blocks});
      }
    });
    EXPECT_EQ(Found(CheckAlike(trace)), std::vector<std::string>(width - 2, "race 1"));
  }
}

TEST(ThreadedReplay, AStrideThatLandsInAnotherAllocationIsOutOfBounds) {
  TraceBuilder trace;
  const uint64_t first = trace.Zeroed(256), second = trace.Zeroed(256);
  trace.Launch({1, 0, 1}, [&](CoreBuilder& core) {
    core.At(1).Issue(Op::copy_gm_to_ubuf_align_b32,
                     {0, first, 0, 2, 20, 0, 0, second - first - 20});
    core.At(2).Load(512, first, 256).Load(1024, second, 256);
  });
  EXPECT_THAT(Found(CheckAlike(trace)), ElementsAre("out-of-bounds 1"));
}

}  // namespace
}  // namespace npusan::testing
