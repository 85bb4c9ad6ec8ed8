// The checkers and the naive model must agree where polls and unit flags give the order.
#include <random>

#include "analyzer/driver/analyze.h"
#include "common/isa/control_forms.h"
#include "gmock/gmock.h"
#include "tests/model/mutants.h"
#include "tests/model/naive_model.h"
#include "tests/support/rounds.h"
#include "tests/support/trace_builder.h"

namespace npusan::testing {
namespace {

using enum Pipe;

// Each kernel is right, but for the steps that chance leaves out.
class RandomHandOvers {
 public:
  explicit RandomHandOvers(uint32_t seed) : random_(seed), is_careless_(seed % 3 != 0) {}

  // Each core reads the tiles of some earlier cores, writes its own and raises its flag.
  std::shared_ptr<const Trace> WithPolls() {
    const uint64_t tiles = trace_.Zeroed(4 * 512), flags = trace_.Zeroed(4 * 64);
    std::vector<uint64_t> raised;
    trace_.Launch({2 + Below(3), 0, 1}, [&](CoreBuilder& core) {
      const uint32_t line = 100 * core.number;
      core.At(0).Fill(0).Barrier(kAll);
      for (uint32_t other = core.number; other-- > 0;) {
        // A core follows the others through the one just before it.
        if (other + 1 == core.number ? Remembers() : Below(2) == 0) {
          Poll(core.At(line + 10 * other + 1), flags + 64 * other, raised[other]);
        }
        core.At(line + 10 * other + 2)
            .Load(1024 + 512 * other, tiles + 512 * other, 32 << Below(5));
      }
      core.At(line + 50).Store(tiles + 512 * core.number, 0, 256);
      if (Below(2) == 0) core.At(line + 51).Store(tiles + 512 * core.number + 256, 0, 256);
      const bool is_scalar = Below(2) == 0;
      if (Remembers())
        Below(2) == 0 ? core.Barrier(kAll)
        : is_scalar   ? core.Sync(kMte3, kScalar)
                      : core.Barrier(kMte3);
      raised.push_back(InstructionId{core.number, core.records()}.Packed());
      const uint64_t flag = flags + 64 * core.number;
      core.At(line + 52);
      is_scalar ? core.Issue(Op::npusan_store_uncached, {flag, Index(Space::kGm), 4, 4})
                : core.Store(flag, 0, 32);
    });
    return Trace::Parse(trace_.Finish()).value();
  }

  // Tiles of L0C are filled by one or two mmads, and emptied by one or two fixpipes.
  std::shared_ptr<const Trace> WithUnitFlags() {
    const uint64_t gm = trace_.Zeroed(32 << 10);
    trace_.Launch({1, 1, 0}, [&](CoreBuilder& core) {
      const Types halves{Type::kF16, Type::kF16, Type::kF16};
      core.Issue(Op::copy_gm_to_cbuf, {0, gm, 0, 1, 32}).Barrier(kAll);
      core.Issue(Op::load_cbuf_to_ca, {0, 0, 0, 1, 1}, halves);
      core.Issue(Op::load_cbuf_to_cb, {0, 0, 0, 2, 1}, halves).Barrier(kAll);
      uint32_t line = 0;
      const auto flag = [&](bool is_last) -> uint64_t {
        return Remembers() ? (is_last ? 3 : 2) : Below(2) * 2;
      };
      for (uint32_t tiles = 1 + Below(4); tiles > 0; --tiles) {
        const uint64_t c = 1024 * Below(3), n = 16 << Below(2), sums = 1 + Below(2);
        for (uint64_t i = 0; i < sums; ++i) {
          if (i != 0 && Remembers()) core.Barrier(kMatrix);
          core.At(++line).Issue(Op::mad,
                                {c, 0, 0, 16, 16, n, flag(i + 1 == sums), 0, 0, i == 0 ? 1U : 0U},
                                {Type::kF32, Type::kF16, Type::kF16});
        }
        for (uint32_t left = 1 + Below(2); left > 0; --left) {
          ++line;
          core.At(line).Issue(Op::copy_matrix_cc_to_gm, {gm + uint64_t{2048} * (line % 16), c, 0, n,
                                                         16, 32, 16, flag(left == 1)});
        }
        if (Below(4) == 0) core.At(0).Sync(kFix, kMatrix);
      }
    });
    return Trace::Parse(trace_.Finish()).value();
  }

 private:
  uint32_t Below(uint32_t limit) { return random_() % limit; }
  bool Remembers() { return !is_careless_ || Below(6) != 0; }

  void Poll(CoreBuilder& core, uint64_t flag, uint64_t write) {
    const std::array<uint64_t, 1> refreshed{0};
    if (Below(2) == 0) {
      core.Issue(Op::npusan_poll, refreshed, {}, {&write, 1});
      core.Issue(Op::npusan_load_uncached, {flag, Index(Space::kGm), 4, 4});
      return;
    }
    const uint64_t copy = 4096 + flag % 256;
    core.Issue(Op::npusan_poll)
        .Load(copy, flag, 32)
        .Sync(kMte2, kScalar)
        .ScalarLoad(Space::kUb, copy);
    core.Issue(Op::npusan_poll_test, {}, {}, std::array{write, forms::kNoWrite});
  }

  std::mt19937 random_;
  bool is_careless_;
  TraceBuilder trace_;
};

using Make = std::shared_ptr<const Trace> (RandomHandOvers::*)();

void ExpectAgreement(Make make, const std::vector<std::string>& kinds,
                     const std::string& mutation) {
  std::map<std::string, uint32_t> seen;
  MutationResult mutants;
  for (uint32_t seed = 0; seed < Rounds(600); ++seed) {
    const auto trace = (RandomHandOvers(seed).*make)();
    const Faults expected = Comparable(NaiveFaults(*trace).value());
    ASSERT_EQ(Comparable(FaultsOf(Analyze(trace, ""))), expected) << "seed " << seed;
    ASSERT_TRUE(seed % 3 != 0 || expected.empty()) << "seed " << seed;
    for (const auto& [kind, first, second] : expected) ++seen[kind];
    if (seed % 12 == 0) Mutate(*trace, 3, mutants);
  }
  for (const std::string& kind : kinds) EXPECT_GE(seen[kind], Rounds(20)) << kind;
  EXPECT_THAT(mutants.disagreements, ::testing::IsEmpty());
  EXPECT_GT(mutants.by_mutation[mutation].faulty, 0);
}

TEST(HandOverProperty, PollsAgreeWithTheNaiveModel) {
  ExpectAgreement(&RandomHandOvers::WithPolls, {"race"}, "drop the wait of a poll");
}

TEST(HandOverProperty, UnitFlagsAgreeWithTheNaiveModel) {
  ExpectAgreement(&RandomHandOvers::WithUnitFlags, {"race", "deadlock"}, "turn a unit flag off");
}

}  // namespace
}  // namespace npusan::testing
