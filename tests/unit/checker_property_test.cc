// The checkers and the naive model must agree on kinds and pairs of sites.
#include <random>
#include <set>
#include <sstream>

#include "analyzer/driver/analyze.h"
#include "analyzer/views/summary.h"
#include "analyzer/wording.h"
#include "gmock/gmock.h"
#include "tests/model/mutants.h"
#include "tests/model/naive_model.h"
#include "tests/support/rounds.h"
#include "tests/support/trace_builder.h"

namespace npusan::testing {
namespace {

using enum Pipe;
using Statement = std::function<void(CoreBuilder&, uint64_t iteration)>;

constexpr uint64_t kBlockBytes = 4096;

// A kernel is one loop over random statements, whose addresses move with the iteration and the
// core. So sites repeat, with regular and irregular patterns.
class RandomKernel {
 public:
  RandomKernel(uint32_t seed, TraceBuilder& trace) : random_(seed) {
    blocks_ = {trace.Zeroed(kBlockBytes),
               Chance(2) ? trace.Unwritten(kBlockBytes) : trace.Zeroed(kBlockBytes)};
    shape_ =
        Chance(4) ? LaunchShape{1 + Below(2), 1, 1 + Below(2)} : LaunchShape{1 + Below(3), 0, 1};
    if (Chance(4)) trace.auto_sync = KernelInfo::AutoSync::kAssumed;
    // Without this share of kernels that are free of races, initcheck would rarely be compared.
    const bool is_orderly = Chance(3);
    if (is_orderly) shape_ = {1, shape_.cubes_per_block, 1};
    for (uint32_t count = 2 + Below(9); count > 0; --count) {
      Add(Chance(5) && shape_.cubes_per_block != 0 ? CubeWork() : VectorWork());
      if (is_orderly) {
        Add([](CoreBuilder& core, uint64_t) {
          core.Barrier(kAll).Signal(kMte3, 2 * core.shape.cubes_per_block, 9).WaitForCores(9);
        });
      }
      while (!is_orderly && !Chance(3)) Add(Synchronization());
    }
    const uint64_t iterations = Chance(8) ? 40 : 1 + Below(6);
    trace.Launch(shape_, [&](CoreBuilder& core) {
      for (uint64_t iteration = 0; iteration < iterations; ++iteration) {
        for (uint32_t line = 0; line < statements_.size(); ++line) {
          statements_[line](core.At(line + 1, line % 2 == 0 ? "/lib/basic_api/tensor.h" : ""),
                            iteration);
        }
      }
    });
    trace.Synchronize();
    if (Chance(2)) trace.At(999).ReadBack(blocks_[Below(2)], 64 << Below(6));
  }

 private:
  using Address = std::function<uint64_t(const CoreBuilder&, uint64_t)>;

  uint32_t Below(uint32_t limit) { return random_() % limit; }
  bool Chance(uint32_t one_in) { return Below(one_in) == 0; }
  void Add(Statement statement) { statements_.push_back(std::move(statement)); }

  Address Somewhere(uint64_t base, uint64_t unit, uint64_t per_core) {
    const uint64_t start =
        base + Below(8) * unit + (Chance(150) ? kBlockBytes * 48 - 256 : 0) + (Chance(150) ? 2 : 0);
    const uint64_t step = Below(5) * unit;
    const uint64_t period = Chance(2) ? 2 : 7;
    const uint64_t spread = Chance(3) ? 0 : per_core;
    const bool is_irregular = Chance(4);
    return [=](const CoreBuilder& core, uint64_t i) {
      return start + (is_irregular ? i * i * 5 % 11 : i % period) * step + core.number * spread;
    };
  }
  Address InUb(uint64_t unit = 32) { return Somewhere(Below(2) * 256, unit, 0); }
  Address InGm(uint64_t unit = 32) {
    return Somewhere(blocks_[Below(2)], unit, Chance(2) ? unit : 512);
  }

  static Statement On(CoreKind kind, const Statement& statement) {
    return [=](CoreBuilder& core, uint64_t i) {
      if (core.shape.KindOf(core.number) == kind) statement(core, i);
    };
  }

  Statement VectorWork() {
    const uint32_t choice = Below(9);
    const Address a = InUb(choice >= 7 ? 4 : 32), b = InUb(), c = InUb(),
                  gm = InGm(choice >= 7 ? 4 : 32);
    const uint64_t count = 1 + Below(3), length = 1 + Below(3), gap = Below(4), other = Below(3);
    const uint64_t mask = Chance(2) ? ~uint64_t{0} : Chance(2) ? 0x0f0f00ff : 0x5555555555555555;
    const bool flag = Chance(2), atomic = Chance(5);
    return On(CoreKind::kVector, [=](CoreBuilder& core, uint64_t i) {
      core.Issue(Op::set_vector_mask, {0, mask})
          .Issue(atomic ? Op::set_atomic_f32 : Op::set_atomic_none);
      const uint64_t ub = a(core, i);
      switch (choice) {
        case 0:
          core.Issue(Op::copy_gm_to_ubuf, {ub, gm(core, i), 0, count, length, gap, other});
          break;
        case 1:
          core.Issue(Op::copy_gm_to_ubuf_align_b32,
                     {ub, gm(core, i), 0, count, 20 * length, 0, 0, 4 * gap, other});
          break;
        case 2:
          core.Issue(Op::copy_ubuf_to_gm, {gm(core, i), ub, 0, count, length, other, gap});
          break;
        case 3:
          core.Issue(Op::copy_ubuf_to_gm_align_b32,
                     {gm(core, i), ub, 0, count, 12 * length, 0, 0, other, 8 * gap});
          break;
        case 4:
          core.Issue(Op::vector_dup, {ub, 0, count, length, 1, 8 * length + gap, 0});
          break;
        case 5:
          core.Issue(Op::vadd,
                     {ub, b(core, i), c(core, i), count, 1, length, other, 8 + gap, 8, other});
          break;
        case 6:
          core.Issue(Op::vcadd, {ub, b(core, i), count, length, 1, 8});
          break;
        case 7:
          flag ? core.ScalarLoad(Space::kUb, ub) : core.ScalarStore(Space::kUb, ub);
          break;
        default:
          flag ? core.ScalarLoad(Space::kGm, gm(core, i))
               : core.ScalarStore(Space::kGm, gm(core, i));
          break;
      }
    });
  }

  Statement CubeWork() {
    const Address in = InGm(), out = InGm();
    const uint64_t rows = Chance(2) ? 16 : 5, skipped = Below(8);
    const Types halves{Type::kF16, Type::kF16, Type::kF16};
    return On(CoreKind::kCube, [=](CoreBuilder& core, uint64_t i) {
      core.Issue(Op::copy_gm_to_cbuf, {0, in(core, i), 0, 1, 16});
      if (skipped != 0) core.Sync(kMte2, kMte1);
      core.Issue(Op::load_cbuf_to_ca, {0, 0, 0, 1, 1}, halves)
          .Issue(Op::load_cbuf_to_cb, {0, 0, 0, 1, 1}, halves);
      if (skipped != 1) core.Sync(kMte1, kMatrix);
      core.Issue(Op::mad, {0, 0, 0, rows, 16, 16, 0, 0, 0, i == 0 ? 1U : 0U},
                 {Type::kF32, Type::kF16, Type::kF16});
      if (skipped != 2) core.Sync(kMatrix, kFix);
      core.Issue(Op::copy_matrix_cc_to_gm, {out(core, i), 0, 0, 16, rows, 32, 16});
    });
  }

  Statement Synchronization() {
    constexpr std::array kPipes{kScalar, kVector, kMte2, kMte3};
    const uint32_t first = Below(4), choice = Below(40);
    const Pipe from = kPipes[first], to = kPipes[(first + 1 + Below(3)) % 4];
    const Pipe sender = Chance(2) ? kMte2 : kMte3;
    const uint64_t id = Below(2) * (Chance(4) ? 8 : 1);
    const uint64_t mode = shape_.cubes_per_block != 0 && Chance(2) ? 2 : 0;
    return [=](CoreBuilder& core, uint64_t i) {
      if (choice < 16) {
        core.Set(from, to, id).Wait(from, to, id);
      } else if (choice < 20) {
        from == kScalar ? core.Issue(Op::dsb) : core.Barrier(from);
      } else if (choice < 27) {
        core.Barrier(kAll);
      } else if (choice < 34 || choice == 39) {
        // Now and then one core stays away.
        if (choice != 39 || core.number != 1) core.Signal(sender, mode, mode).WaitForCores(mode);
      } else if (choice < 36) {
        // A wait that comes before its set, with work queued behind it.
        core.Wait(kVector, kMte2, 5).Barrier(kMte2).Set(kVector, kMte2, 5);
      } else {
        i % 2 == choice % 2 ? core.Set(from, to, id) : core.Wait(from, to, id);
      }
    };
  }

  std::mt19937 random_;
  std::array<uint64_t, 2> blocks_{};
  LaunchShape shape_;
  std::vector<Statement> statements_;
};

std::shared_ptr<const Trace> RandomTrace(uint32_t seed) {
  TraceBuilder builder;
  const RandomKernel kernel(seed, builder);
  return Trace::Parse(builder.Finish()).value();
}

std::string Listing(const Trace& trace) {
  std::ostringstream text;
  Dump(trace, text);
  for (const Site* site : trace.sites)
    text << "place " << site->place << ": " << Where(*site) << '\n';
  return text.str();
}

TEST(CheckerProperty, AgreesWithTheNaiveModelOnRandomKernels) {
  std::map<std::string, uint32_t> seen;
  for (uint32_t seed = 0; seed < Rounds(2500); ++seed) {
    const auto trace = RandomTrace(seed);
    const std::optional<Faults> naive = NaiveFaults(*trace);
    if (!naive) continue;
    const Faults expected = Comparable(*naive);
    ASSERT_EQ(Comparable(FaultsOf(Analyze(trace, ""))), expected) << "seed " << seed << '\n'
                                                                  << Listing(*trace);
    for (const auto& [kind, first, second] : expected) ++seen[kind];
    seen["clean"] += expected.empty() ? 1 : 0;
  }
  for (const char* kind :
       {"clean", "race", "race (w)", "false-sharing", "out-of-bounds", "misaligned",
        "uninitialized-read", "uninitialized-read (w)", "deadlock", "double-set", "unpaired-set"}) {
    EXPECT_GE(seen[kind], Rounds(5)) << "the kernels hardly exercise " << kind;
  }
}

// Scatters that race all the time take paths of their own through the histories. Each rare load has
// a line to itself, so that every race of one is compared.
TEST(CheckerProperty, AgreesWithTheNaiveModelAmidScattersThatRace) {
  for (uint32_t seed = 0; seed < Rounds(24); ++seed) {
    std::mt19937 random(seed);
    TraceBuilder builder;
    const uint64_t rows = 40 << seed % 3, data = builder.Zeroed(rows * 32);
    uint32_t line = 10;
    uint64_t races_within_cores = 0;
    builder.Launch({1 + seed % 2, 0, 1}, [&](CoreBuilder& core) {
      core.Fill(0).Barrier(kAll);
      for (int phase = 0; phase < 4; ++phase) {
        std::set<uint64_t> stored;
        for (int i = 0; i < 90; ++i) {
          const uint64_t row = random() % rows;
          races_within_cores += stored.insert(row).second ? 0 : 1;
          core.At(1 + core.number).Store(data + row * 32, 0, 32);
          if (random() % 10 != 0) continue;
          ++line;
          core.At(line).Load(line * 32, data + random() % rows * 32, 32);
        }
        core.At(0).Barrier(kAll).Signal(kMte3, 0, 1).WaitForCores(1);
      }
    });
    const std::shared_ptr<const Trace> trace = Trace::Parse(builder.Finish()).value();
    const Report report = Analyze(trace, "");
    ASSERT_EQ(FaultsOf(report), NaiveFaults(*trace).value()) << "seed " << seed;
    uint64_t counted = 0;
    for (const Finding& finding : report.findings) {
      if (finding.sites[0] == finding.sites[1]) counted += finding.count;
    }
    ASSERT_EQ(counted, races_within_cores) << "seed " << seed;
  }
}

TEST(CheckerProperty, ReportsExactlyTheFaultyMutantsOfCleanKernels) {
  MutationResult result;
  for (uint32_t seed = 0; seed < 400; ++seed) Mutate(*RandomTrace(seed), 3, result);
  EXPECT_THAT(result.disagreements, ::testing::IsEmpty());
  for (const char* name :
       {"drop a barrier", "drop a set/wait pair", "drop a cross-core sync", "drop an input copy"}) {
    EXPECT_GT(result.by_mutation[name].faulty, 0) << name;
    EXPECT_LT(result.by_mutation[name].faulty, result.by_mutation[name].mutants) << name;
  }
}

}  // namespace
}  // namespace npusan::testing
