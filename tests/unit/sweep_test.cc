// The choice, grouping and shrinking of a sweep's shapes, and its cases, with no vendor file.
#include <cstring>
#include <numeric>

#include "analyzer/report/case_findings.h"
#include "gmock/gmock.h"
#include "simulator/cases/refusal.h"
#include "simulator/cases/tensor.h"
#include "simulator/operators/host_server.h"
#include "simulator/operators/host_sources.h"
#include "simulator/sweep/finding_groups.h"
#include "simulator/sweep/guesses.h"
#include "simulator/sweep/shrink.h"
#include "simulator/sweep/sweep_case.h"

namespace npusan::sweep {
namespace {

using operators::Field;
using operators::TypeNamed;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Not;

const Space kMatrices{{{"types", 0, 2, 1, {}, false}, {"rows", 1, 500}, {"columns", 1, 20000}},
                      [](const Values& values) { return values[1] * values[2] <= 100000; }};

// Key 3 has only a narrow range, and 7 rows are refused.
std::optional<Tiled> TileMatrix(const Point& point) {
  const uint64_t rows = point.values[1], columns = point.values[2];
  if (rows == 7) return std::nullopt;
  const uint64_t key = columns <= 777 ? 1 : columns <= 780 ? 3 : 2;
  return Tiled{key, std::min<uint64_t>((rows + 2) / 3, 48), rows * columns,
               static_cast<size_t>(point.values[0])};
}

std::vector<Point> Choose(const ChoiceOptions& options, const Space& space = kMatrices) {
  std::vector<Point> points;
  for (const Chosen& chosen : ChooseShapes({space}, TileMatrix, options))
    points.push_back(chosen.point);
  return points;
}

TEST(ShapeChoiceTest, CoversKeysTypesEdgesAndTails) {
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    const std::vector<Point> points = Choose({.count = 200, .seed = seed});
    EXPECT_EQ(std::set(points.begin(), points.end()).size(), 200);
    std::set<int64_t> types, columns, tails;
    for (const Point& point : points) {
      ASSERT_TRUE(kMatrices.admits(point.values) && TileMatrix(point));
      types.insert(point.values[0]);
      columns.insert(point.values[2]);
      if (point.values[2] > 64) tails.insert(point.values[2] % 64);
    }
    EXPECT_THAT(types, ElementsAre(0, 1, 2));
    EXPECT_THAT(columns, IsSupersetOf({1, 777, 778})) << seed;
    EXPECT_THAT(tails, IsSupersetOf({0, 1, 63})) << seed;
    EXPECT_THAT(points, ::testing::Contains(Point{0, {0, 1, 1}}));
  }
}

TEST(ShapeChoiceTest, DependsOnTheSeedAndNotOnTheJobs) {
  EXPECT_EQ(Choose({.jobs = 1}), Choose({.jobs = 4}));
  EXPECT_NE(Choose({.seed = 1}), Choose({.seed = 2}));
}

TEST(ShapeChoiceTest, ASmallSpaceIsRunWhole) {
  const Space space{
      {{"types", 0, 1, 1, {}, false}, {"rows", 5, 8}, {"columns", 0, 0, 1, {8, 900}}}};
  EXPECT_EQ(Choose({}, space).size(), 2 * 3 * 2);
  EXPECT_TRUE(Choose({}, {space.axes, [](const Values&) { return false; }}).empty());
}

TEST(ShrinkTest, FindsTheSmallestTailAndTheSmallestOverflow) {
  const auto shrunk = [](const std::function<bool(const Point&)>& shows) {
    return Shrink(kMatrices, {0, {2, 30, 3137}}, shows, 60).values;
  };
  EXPECT_THAT(
      shrunk([](auto& point) { return point.values[2] > 200 && point.values[2] % 64 == 1; }),
      ElementsAre(2, 1, 257));
  EXPECT_THAT(shrunk([](auto& point) { return point.values[1] > 11 && point.values[2] > 1000; }),
              ElementsAre(2, 12, 1001));
  size_t runs = 0;
  EXPECT_THAT(Shrink(
                  kMatrices, {0, {2, 30, 3137}}, [&](auto&) { return ++runs == 0; }, 5)
                  .values,
              ElementsAre(2, 30, 3137));
  EXPECT_EQ(runs, 5);
}

Result Finding(const std::string& checker, const std::string& kind, uint32_t line,
               npusan::Space space) {
  const CitedFrame frame{{.file = "add.h", .line = line}};
  return {.checker = checker,
          .kind = kind,
          .memory = Extent{space},
          .locations = {{.on_device = true, .at_fault = true, .frames = {frame}}}};
}

TEST(FindingGroupsTest, OneFaultInManyShapesIsOneGroupWithItsSmallestShape) {
  FindingGroups groups;
  for (const int64_t size : {300, 65, 129}) {
    Result overrun = Finding("memcheck", "out-of-bounds", 10, npusan::Space::kGm);
    overrun.message = std::to_string(size);
    const Result other =
        Finding("memcheck", "out-of-bounds", size == 129 ? 11 : 10, npusan::Space::kGm);
    AddFindings(
        {{0, {size}}, {.key = size > 200 ? 2U : 1U, .elements = static_cast<uint64_t>(size)}},
        {overrun, other}, groups);
  }
  ASSERT_EQ(groups.size(), 2);
  const FindingGroup& group = groups.begin()->second;
  EXPECT_EQ(group.finding.message, "65");
  EXPECT_EQ(group.points.size(), 3);
  EXPECT_THAT(group.keys, ElementsAre(1, 2));
}

TEST(GuessedRunTest, OnlyFaultsOfAnyInputStayErrors) {
  const Result race = Finding("racecheck", "race", 1, npusan::Space::kUb);
  const auto status = [](std::vector<Result> findings) {
    Results results{{TraceResult()}, std::move(findings)};
    DoubtFindings("the shapes", results);
    return results.exit_status();
  };
  EXPECT_EQ(status({}), 0);
  EXPECT_EQ(status({race}), 1);
  EXPECT_EQ(status({Finding("racecheck", "race", 1, npusan::Space::kGm)}), 3);
  EXPECT_EQ(status({race, Finding("memcheck", "out-of-bounds", 2, npusan::Space::kUb)}), 3);
}

operators::Definition Gather() {
  const auto *single = TypeNamed("float32"), *half = TypeNamed("float16"),
             *index = TypeNamed("int32");
  return {"Gather",
          {{"x", false, false, false, {single, half}},
           {"index", false, false, false, {index, index}},
           {"bias", false, true, false, {single, half}},
           {"y", true, false, false, {single, half}}},
          {{"groups", "int", true, "0"}, {"mode", "str", false, "\"sum\""}}};
}

constexpr char kGather[] =
    "\xef\xbb\xbf{\"dimensions\": {\"n\": {\"to\": 64, \"step\": 8}, \"k\": {\"one_of\": [5, "
    "3]}},\r\n"
    R"json("constraints": ["n > k + 4"], "attributes": {"groups": "ceil_div(n, k)"},
    "arguments": [{"name": "bias", "shape": ["n"], "optional": true}, {"name": "X", "shape": ["2 * n"]},
      {"name": "index", "shape": ["k"], "random": {"low": 0, "high": "n - 1", "order": "distinct"}}]})json";

TEST(SweepCaseTest, APointIsACaseWithEveryArgumentInTheKernelsOrder) {
  const operators::Definition definition = Gather();
  const SweepCase sweep(Field::Parse(kGather, "case.json"), definition);
  ASSERT_EQ(sweep.axes().size(), 4);
  EXPECT_TRUE(sweep.Admits({1, 8, 3, 1}, 27));
  EXPECT_FALSE(sweep.Admits({1, 8, 3, 1}, 26));
  EXPECT_FALSE(sweep.Admits({1, 8, 5, 1}, 1000));
  const operators::ShapeCase shapes = sweep.At({1, 8, 3, 1});
  EXPECT_FALSE(shapes.has_guessed_contents());
  EXPECT_THAT(shapes.root().Document(),
              AllOf(HasSubstr(R"({"groups": 3, "mode": "sum"})"),
                    HasSubstr("[\n    {\"name\": \"x\", \"shape\": [16], \"type\": \"float16\""),
                    HasSubstr(R"("high": 7)"), HasSubstr(R"({"name": "bias", "null": true)"),
                    HasSubstr(R"({"name": "y", "type": "float16", "output": true})")));
  const wire::Call call = shapes.Call();
  EXPECT_TRUE(call.inputs.at(2).empty());
  EXPECT_FALSE(call.outputs.at(0).at(0).has_shape);
}

TEST(SweepCaseTest, AWrongCaseNamesItsField) {
  const operators::Definition definition = Gather();
  const std::tuple<const char*, const char*, const char*> mistakes[] = {
      {"2 * n", "2 * m", "case.json:3: arguments[1].shape[0] names m, which is not in"},
      {"n > k + 4", "n > (k + 4", "constraints[0] is no formula: it needs ')' at its end"},
      {R"({"one_of": [5, 3]})", "[3, 5]", R"(dimensions.k must be {"from")"},
      {R"("to": 64)", R"("to": 4)", "dimensions.n.to is below the first value, 8"},
      {R"("X")", R"("z")", "is no input or output of Gather"},
      {R"("X")", R"("x", "type": "int8")", "it takes [float32, int32, float32, float32], [float16"},
      {R"("X")", R"("y")", "arguments lacks x, which Gather requires"},
      {R"("groups")", R"("group")", "did you mean groups?"},
      {R"("constraints")", R"("blocks")", "blocks comes from the tiling function"}};
  for (const auto& [right, wrong, message] : mistakes) {
    std::string text = kGather;
    text.replace(text.find(right), std::strlen(right), wrong);
    EXPECT_THAT([&] { SweepCase(Field::Parse(text, "case.json"), definition).At({0, 8, 3, 0}); },
                ::testing::ThrowsMessage<operators::Refusal>(HasSubstr(message)));
  }
}

TEST(FormulaTest, FollowsC) {
  const auto value = [](const std::string& text) {
    return Evaluate(Field::Parse('"' + text + '"', ""), {{"n", 7}});
  };
  EXPECT_EQ(value("1 + 2 * n - -3 % 2"), 16);
  EXPECT_EQ(value("n - 2 - 1 >= max(2, 4) && n != 8"), 1);
  EXPECT_EQ(value("n == 7 || 1 / 0"), 1);
  EXPECT_EQ(value("1 / (n - 7)"), std::nullopt);
  EXPECT_EQ(value("4000000000 * 4000000000"), std::nullopt);
}

TEST(RandomContentsTest, OrdersMakeValidIndicesAndGroupLists) {
  const auto draw = [](const std::string& order) {
    const Field field = Field::Parse(
        R"({"type": "int8", "shape": [9], "random": {"low": 0, "high": 8, "order": ")" + order +
            "\"}}",
        "");
    return *operators::Tensor(field, "", 1).contents;
  };
  const std::string all("\0\1\2\3\4\5\6\7\10", 9), ends = draw("ends"), sizes = draw("sizes");
  EXPECT_TRUE(std::ranges::is_permutation(draw("distinct"), all) && draw("distinct") != all);
  EXPECT_TRUE(std::ranges::is_sorted(ends) && ends.back() == 8);
  EXPECT_EQ(std::accumulate(sizes.begin(), sizes.end(), 0), 8);
}

TEST(GuessTest, KeepsTheRelationsOfATestedCall) {
  const auto tensor = [](int32_t type, const std::vector<int64_t>& shape) {
    return wire::Tensors{{type, 2, true, shape, shape}};
  };
  const wire::Call call{"Gather",
                        {tensor(0, {50, 2, 100}), tensor(3, {33}), tensor(0, {})},
                        {tensor(0, {33, 100})},
                        {{"", {{11}}}}};
  const auto takes = [](const Field& root) {
    return root.Get("arguments").Items().back().Find("shape") != nullptr;
  };
  const std::vector<Guess> guesses = GuessCases(Gather(), {call, call}, takes);
  ASSERT_EQ(guesses.size(), 1);
  EXPECT_THAT(guesses[0].root.Json(),
              AllOf(HasSubstr(R"(["d1", 2, "2 * d1"])"), HasSubstr(R"(["d0", "2 * d1"])"),
                    HasSubstr(R"("d0": {"to": 16384, "step": 11})"), Not(HasSubstr("bias"))));
  EXPECT_THAT(guesses[0].starts[0], ElementsAre(33, 50));
}

TEST(HostCodeTest, ARefusalKeepsItsWordsAndItsLine) {
  EXPECT_EQ(operators::ErrorsIn(
                "start\n[ERROR][/a/tiling.cpp:12][NN][Check][47] OpName:[Add] x is empty\n"),
            "x is empty (tiling.cpp:12)");
  EXPECT_EQ(operators::ErrorsIn("start\nx is empty\n\n"), "x is empty");
}

TEST(HostCodeTest, ASourceIsTakenOnlyIfItDefinesWhatIsMissing) {
  const std::string symbol = "_ZN3ops6Tiling5SplitEl";
  EXPECT_TRUE(operators::MayDefine("namespace ops {\nbool Tiling::Split(long n)\n{", symbol));
  EXPECT_FALSE(
      operators::MayDefine("bool Other::Split(long n) {\n  return Split(n);\n  Split(1);", symbol));
}

}  // namespace
}  // namespace npusan::sweep
