// `npusan run --case` and `npusan case`, on operators that need no vendor header.
#include <nlohmann/json.hpp>
#include <set>

#include "common/system/files.h"
#include "common/system/npy.h"
#include "gmock/gmock.h"
#include "tests/support/tools.h"

namespace npusan::testing {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

template <typename Item>
std::string Bytes(const std::vector<Item>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item)};
}

class OperatorTest : public ToolTest {
 protected:
  static Json SampleCase() {
    return Json::parse(ReadFile(SourcePath("samples/row_scale/case.json")).value());
  }

  Outcome Run(const std::string& source, const Json& description, const Words& more = {}) const {
    Write("case.json", description.dump(1));
    Words words{"run", source, "--case", "case.json", "--format=json"};
    words.insert(words.end(), more.begin(), more.end());
    return Npusan(words);
  }

  template <typename Item>
  std::vector<Item> Saved(const std::string& name) const {
    std::string error;
    const std::string bytes = ParseNpy(Read("case.outputs/" + name + ".npy"), error).value().bytes;
    const auto* items = reinterpret_cast<const Item*>(bytes.data());
    return {items, items + bytes.size() / sizeof(Item)};
  }

  // The kind and the first line of each finding.
  static std::multiset<std::pair<std::string, int>> Findings(const Outcome& outcome) {
    std::multiset<std::pair<std::string, int>> findings;
    const Json report = Json::parse(outcome.out);
    for (const Json& finding : report["findings"]) {
      findings.emplace(finding["kind"], finding["locations"][0]["frames"][0]["line"]);
    }
    return findings;
  }

  const std::string sample_ = SourcePath("samples/row_scale/op_kernel/row_scale.cpp");
  const std::string plain_ = SourcePath("tests/programs/operators/plain/op_kernel/plain.cpp");
  const std::string records_ = SourcePath("tests/programs/operators/records/op_kernel/records.cpp");
  const std::string values_ = SourcePath("tests/programs/operators/values.asc");
};

TEST_F(OperatorTest, TheSampleMatchesItsCaseInAnyFolder) {
  const fs::path folder = Path("caf\xe9 'x'");
  fs::copy(SourcePath("samples/row_scale"), folder, fs::copy_options::recursive);
  const Outcome run = Run(folder / "op_kernel/row_scale.cpp", SampleCase());
  ASSERT_EQ(run.status, 0) << run;
  EXPECT_THAT(run.err, HasSubstr("1 of 1 expected output matched"));
  EXPECT_EQ(Saved<float>("y").at(23), 10);
  fs::copy(values_, folder);
  EXPECT_EQ(Compile(folder / "values.asc").status, 0);
}

TEST_F(OperatorTest, BoundsAreExactAndCiteTheCase) {
  const Outcome run =
      Npusan({"run", "--case", SourcePath("samples/row_scale/case.json"), "-DFAULTY", sample_});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, AllOf(HasSubstr("writes 32 bytes past the end of a 96-byte allocation"),
                             HasSubstr("row_scale.cpp:25"), HasSubstr("case.json:7"),
                             HasSubstr(R"(7 | {"name": "y")")));
}

TEST_F(OperatorTest, AnOutputThatIsLeftOutIsUnwrittenAndWrong) {
  Json description = SampleCase();
  description["tiling"]["rows"] = 0;
  const Outcome run = Run(sample_, description);
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(Findings(run), ElementsAre(Pair("uninitialized-read", ::testing::_),
                                         Pair("wrong-output", ::testing::_)));
  EXPECT_THAT(run.out, HasSubstr("24 of 24 elements"));
}

TEST_F(OperatorTest, AnUnwrittenPartOfAnOutputIsAnErrorUnlessItIsPartial) {
  Json description = SampleCase();
  description["tiling"]["rows"] = 2;
  description["arguments"][2] = {
      {"name", "y"}, {"type", "float32"}, {"shape", {3, 8}}, {"output", true}};
  const Outcome run = Run(sample_, description);
  EXPECT_EQ(run.status, 1) << run;
  EXPECT_THAT(run.out, HasSubstr("the output y is not all written"));
  description["arguments"][2]["partial"] = true;
  EXPECT_EQ(Run(sample_, description).status, 0);
  EXPECT_EQ(Saved<float>("y").at(15), 10);
}

TEST_F(OperatorTest, AReferenceScriptGivesTheExpectedOutputs) {
  Json description = SampleCase();
  description["arguments"][2].erase("expected");
  description["arguments"][2].update({{"output", true}, {"atol", 1e-3}});
  description.update({{"tiling_key", 1}, {"reference", "same.sh"}});
  const auto run = [&](const std::string& script, double scale) {
    Write("same.sh", "#!/bin/sh\n" + script);
    fs::permissions(Path("same.sh"), fs::perms::owner_all);
    description["tiling"]["scale"] = scale;
    return Run(sample_, description);
  };
  const std::string copy = R"(echo noise; cp "$1/x.npy" "$2/y.npy")";
  EXPECT_THAT(run(copy, 1).err, HasSubstr("1 of 1 expected output matched"));
  EXPECT_THAT(Findings(run(copy, 2)), ElementsAre(Pair("wrong-output", ::testing::_)));
  EXPECT_THAT(run("true", 1).err, HasSubstr("reference saved no output"));
  EXPECT_THAT(run("echo no numpy; exit 4", 1).err, HasSubstr("ended with status 4: no numpy"));
}

TEST_F(OperatorTest, ASkeletonRunsOnceItsShapesAreFilledIn) {
  ASSERT_EQ(Npusan({"case", sample_, "-o", "new.json"}).status, 0);
  EXPECT_THAT(Npusan({"case", sample_, "-o", "new.json"}).err, HasSubstr("new.json exists"));
  Json description = Json::parse(Read("new.json"));
  EXPECT_THAT(Run(sample_, description).err, HasSubstr("arguments[0].shape is not filled in"));
  EXPECT_EQ(description["tiling"].size(), 4);
  // Key 1 has no bias. The input is narrowed to float16, and the reference is wider than that.
  Write("x.npy", NpyHeader('f', 8, {1, 16}) + Bytes(std::vector<double>(16, 0.1)));
  std::vector<float> expected(16, 0.3F);
  expected[5] = 0.31F;
  Write("y.npy", NpyHeader('f', 4, {1, 16}) + Bytes(expected));
  description["arguments"] = {{{"type", "float16"}, {"file", "x.npy"}},
                              nullptr,
                              {{"name", "y"}, {"type", "half"}, {"expected", "y.npy"}}};
  description["tiling"].update({{"rows", 1}, {"columns", 16}, {"rows_per_block", 1}, {"scale", 3}});
  const Outcome run = Run(sample_, description);
  EXPECT_EQ(run.status, 1) << run;
  EXPECT_THAT(run.out, AllOf(HasSubstr("in 1 of 16 elements"), HasSubstr("most at [0, 5]")));
  EXPECT_THAT(Run(sample_, description, {"--outputs", "."}).err,
              HasSubstr("arguments[2] would be saved over y.npy"));
}

TEST_F(OperatorTest, ReplacesOnlyItsOwnOutputs) {
  for (int run = 0; run < 2; ++run) ASSERT_EQ(Run(sample_, SampleCase()).status, 0);
  Write("case.outputs/y.npy", "a reference");
  EXPECT_THAT(Run(sample_, SampleCase()).err, HasSubstr("y.npy, which is no earlier output"));
  EXPECT_EQ(Read("case.outputs/y.npy"), "a reference");

  EXPECT_THAT(Run(sample_, SampleCase(), {"-o", "case.json"}).err,
              HasSubstr("would overwrite its input case.json"));
  Write("main.asc", "int main() {}");
  EXPECT_THAT(Npusan({"run", "-o", "main.asc", "main.asc"}).err,
              HasSubstr("would overwrite its input main.asc"));
}

TEST_F(OperatorTest, AnArchiveIsNotTakenForNumbers) {
  for (const auto& [name, start] : {std::pair("x.bin", "PK\3\4"), std::pair("x.pt", ""),
                                    std::pair("x", "\x1f\x8b\x08"), std::pair("x.CSV", "1,2")}) {
    Write(name, (start + std::string(96, ' ')).substr(0, 96));
    Json description = SampleCase();
    description["arguments"][0] = {{"type", "float16"}, {"file", name}};
    const Outcome run = Run(sample_, description);
    EXPECT_EQ(run.status, 2) << name;
    EXPECT_THAT(run.err, AllOf(HasSubstr("arguments[0].file is "), HasSubstr("numpy.save")));
  }
}

TEST_F(OperatorTest, AnOperatorOfALibraryGetsWhatItsBuildWouldGiveIt) {
  for (const char* folder :
       {"index/count/op_kernel", "index/count/op_host", "math/util/op_kernel"}) {
    fs::create_directories(Path(folder));
  }
  Write("math/util/op_kernel/bump.h", R"(__aicore__ inline void Bump(__gm__ int* x) {
  st_dev(ld_dev(x + AT, 0) + 1, x + AT, 0);
})");
  Write("index/count/op_kernel/count.cpp", R"(#include "../util/bump.h"
namespace mine {
extern "C" __global__ __vector__ void count(GM_ADDR y) { Bump((__gm__ int*)y); }
})");
  Write("index/count/op_host/count_def.cpp", R"(Count::Count() {
  Output("y").DataType({ge::DT_INT32}).InitValue({ScalarType::INT32, -7});
}
OP_ADD(Count);)");
  const auto run = [&](const std::string& at) {
    Write("index/count/CMakeLists.txt", "add_kernel_sources(OPTIONS -DAT=" + at + ")");
    return Run(
        "index/count/op_kernel/count.cpp",
        Json::parse(R"({"blocks": 1, "arguments": [{"type": "int32", "expected": [-7, -6]}]})"));
  };
  const Outcome correct = run("1");
  EXPECT_EQ(correct.status, 0) << correct;
  EXPECT_THAT(run("64").out,
              AllOf(HasSubstr("out-of-bounds"), HasSubstr("math/util/op_kernel/bump.h")));
}

TEST_F(OperatorTest, AConstantInGmHasItsContentsAndItsBounds) {
  Write("table.asc", R"(const __gm__ int32_t kTable[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
extern "C" __global__ __vector__ void table(__gm__ int32_t* y) {
  __ubuf__ int32_t* tile = (__ubuf__ int32_t*)get_imm(0, 0);
  copy_gm_to_ubuf(tile, (__gm__ int32_t*)kTable + 8, 0, 1, BLOCKS, 0, 0);
  pipe_barrier(PIPE_ALL);
  copy_ubuf_to_gm(TARGET, tile, 0, 1, 1, 0, 0);
})");
  const Json description = Json::parse(
      R"({"blocks": 1, "arguments": [{"type": "int32", "expected": [9, 0, 0, 0, 0, 0, 0, 0]}]})");
  const Outcome correct = Run("table.asc", description, {"-DBLOCKS=1", "-DTARGET=y"});
  EXPECT_EQ(correct.status, 0) << correct;
  const Outcome overrun = Run("table.asc", description, {"-DBLOCKS=2", "-DTARGET=y"});
  EXPECT_THAT(Findings(overrun), ElementsAre(Pair("out-of-bounds", 4)));
  EXPECT_THAT(overrun.out, HasSubstr("32 bytes past the end of a 64-byte GM tensor"));
  const Outcome store = Run("table.asc", description, {"-DBLOCKS=1", "-DTARGET=(int*)kTable"});
  EXPECT_EQ(store.status, 3) << store;
  EXPECT_THAT(store.out, HasSubstr("a copy to a variable of the kernel"));
}

TEST_F(OperatorTest, ABranchThatOnlyFillsL1MakesNoMixedKernel) {
  Write("fill.asc", R"(
extern "C" __global__ __aicore__ void fill(__gm__ int32_t* y, __kfc_workspace__ __gm__ uint8_t* w) {
#ifdef __DAV_VEC__
  copy_gm_to_ubuf((__ubuf__ void*)0, y + 16, 0, 1, 1, 0, 0);
  pipe_barrier(PIPE_ALL);
  copy_ubuf_to_gm(y, (__ubuf__ void*)0, 0, 1, 1, 0, 0);
#else
  copy_gm_to_cbuf((__cbuf__ void*)0, y + 16, 0, 1, 1, 0, 0, PAD_NONE);
  pipe_barrier(PIPE_ALL);
  if (READS) copy_cbuf_to_gm(y + 8, (__cbuf__ void*)0, 0, 1, 1, 0, 0);
#endif
})");
  const Json description = Json::parse(R"({"blocks": 1, "arguments": [
      {"type": "int32", "shape": [24], "fill": 1},
      {"type": "uint8", "shape": [16777216], "fill": 0}]})");
  const Outcome vector = Run("fill.asc", description, {"-DREADS=0"});
  EXPECT_EQ(vector.status, 0) << vector;
  EXPECT_THAT(Findings(Run("fill.asc", description, {"-DREADS=1"})), ElementsAre(Pair("race", 6)));
}

TEST_F(OperatorTest, AnInternalBuiltinCompilesAndIsNoPassIfReached) {
  Write("loops.asc", R"(extern "C" __global__ __vector__ void loops(__gm__ uint64_t* y) {
  st_dev(get_imm(1, 2, 3), y, 0);
  if (REACHES) set_lpcnt(get_thread_dim());
})");
  const Json description =
      Json::parse(R"({"blocks": 1, "arguments": [{"type": "uint64", "expected": [12885032961]}]})");
  EXPECT_EQ(Run("loops.asc", description, {"-DREACHES=0"}).status, 0);
  EXPECT_EQ(Run("loops.asc", description, {"-DREACHES=1"}).status, 3);
}

TEST_F(OperatorTest, SmallValuesDoNotMatchZero) {
  Json description = SampleCase();
  description["tiling_key"] = 1;
  description["tiling"].update({{"rows", 1}, {"columns", 16}, {"rows_per_block", 1}});
  description["arguments"] = {{{"type", "float16"}, {"shape", {16}}, {"fill", 1e-5}},
                              nullptr,
                              {{"type", "float16"}, {"expected", std::vector(16, 2e-5)}}};
  EXPECT_EQ(Run(sample_, description).status, 0);
  description["tiling"]["scale"] = 0;
  EXPECT_THAT(Run(sample_, description).out, HasSubstr("in 16 of 16 elements"));
}

TEST_F(OperatorTest, ACaseThatWouldCheckNothingIsNoPass) {
  const auto run = [&](const std::string& test, const Json& more, const Words& options = {}) {
    Write("clear.cpp", R"(constexpr int kKey = 7;
extern "C" __global__ __vector__ void clear(GM_ADDR x) {
  enum { kLocal = kKey * 10 };
  if ()" + test + R"() st_dev(0, (__gm__ int*)x, 0);
})");
    Json description = Json::parse(R"({"blocks": 1, "arguments": [{"bytes": 4, "fill": 1}]})");
    description.update(more);
    return Run("clear.cpp", description, options);
  };
  const std::string constant = "TILING_KEY_IS(kKey)";
  EXPECT_EQ(run(constant, {{"tiling_key", 7}}).status, 0);
  EXPECT_THAT(run(constant, {{"tiling_key", 8}}).err, HasSubstr("has for these types: 7"));
  EXPECT_THAT(run(constant, {{"tiling_key", 7}}, {"--check-nan"}).err, HasSubstr("check nothing"));

  const std::string sums = "TILING_KEY_IS(kKey - -1) || TILING_KEY_IS(kLocal + 1)";
  EXPECT_EQ(run(sums, {{"tiling_key", 71}}).status, 0);
  EXPECT_THAT(run(sums, {{"tiling_key", 7}}).err, HasSubstr("has for these types: 8, 71"));
  EXPECT_THAT(run(sums, Json::object()).err, HasSubstr("needs \"tiling_key\", one of 8, 71"));
  EXPECT_THAT(Npusan({"case", "clear.cpp"}).out, HasSubstr("\"tiling_key\": null"));

  // Only the run can tell whether these have code for a key.
  const Json output = Json::parse(R"([{"bytes": 4, "fill": 1, "output": true}])");
  const std::string open = "TILING_KEY_VAR > 8 || TILING_KEY_IS(x[0])";
  EXPECT_EQ(run(open, {{"tiling_key", 9}, {"arguments", output}}).status, 0);
  const Outcome idle = run(open, {{"tiling_key", 8}, {"arguments", output}});
  EXPECT_EQ(idle.status, 3);
  EXPECT_THAT(idle.out, HasSubstr("may have no code for the case's tiling key"));
  EXPECT_EQ(run("false && TILING_KEY_IS(3)", {{"tiling_key", 3}, {"arguments", output}}).status, 3);
  const std::string mixed = "TILING_KEY_IS(1)\n#if TILING_KEY_IS(2)\n|| true\n#endif\n";
  EXPECT_EQ(run(mixed, {{"tiling_key", 2}, {"arguments", output}}).status, 0);
  // One without keys need change nothing.
  EXPECT_EQ(run("x == nullptr", {{"arguments", output}}).status, 0);
}

TEST_F(OperatorTest, ATestInATemplateHasAKeyForEachInstance) {
  Write("each.cpp", R"(template <int K> __aicore__ inline void Try(GM_ADDR x) {
  if (TILING_KEY_IS(K)) st_dev(0, (__gm__ int*)x, 0);
}
extern "C" __global__ __vector__ void each(GM_ADDR x) { Try<1>(x); Try<2>(x); })");
  const Json description =
      Json::parse(R"({"blocks": 1, "tiling_key": 3, "arguments": [{"bytes": 4, "fill": 1}]})");
  EXPECT_THAT(Run("each.cpp", description).err, HasSubstr("has for these types: 1, 2"));
}

TEST_F(OperatorTest, AWrongCaseNamesItsField) {
  Write("short.bin", "1234");
  Write("wide.npy", NpyHeader('f', 4, {8, 3}) + std::string(96, 0));
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {R"({"/block": 1})", "block has no meaning here; did you mean blocks?"},
      {R"({"/blocks": 0})", "blocks must be from 1 to 65535"},
      {R"({"/blocks": "2"})", "blocks must be a number, not text"},
      {R"({"/arguments/0/type": "flaot32"})", "did you mean float32?"},
      {R"({"/arguments/0/shape/1": -8})", "arguments[0].shape[1] must be a whole number"},
      {R"({"/arguments/0/shape/1": 1e15})", "arguments[0].shape is larger than"},
      {R"({"/arguments/0/fill": 1e39})", "arguments[0].fill is 1e+39, which float32 cannot hold"},
      {R"({"/arguments/0/random": {}})", "arguments[0].random is a second source"},
      {R"({"/arguments/0/name": "../x"})", "arguments[0].name may have only letters"},
      {R"({"/arguments/0": {"type": "int8", "shape": [1]}})", "arguments[0] needs contents"},
      {R"({"/arguments/0": {"file": "none.npy"}})", "arguments[0].file names no file"},
      {R"({"/arguments/0": {"shape": [3, 8], "file": "wide.npy"}})", "has the shape [8, 3]"},
      {R"({"/arguments/1": {"in": "x", "offset": 97}})", "arguments[1].offset is past the 96"},
      {R"({"/arguments/1": {"in": "z"}})", "arguments[1].in names no tensor"},
      {R"({"/arguments/2/expected/1": [1]})", "arguments[2].expected[1] has 1 items"},
      {R"({"/arguments/3": null})", "arguments has 4 items, but row_scale takes 3: x, bias, y"},
      {R"({"/arguments/1/name": "gamma"})", "the parameter in this place is bias"},
      {R"({"/kernel": "rowscale"})", "kernel is not in the source; did you mean row_scale?"},
      {R"({"/tiling_key": 3})", "tiling_key is not among those that the kernel has"},
      {R"({"/tiling/colums": 8})", "tiling.colums is not a field of RowScaleTiling; did you mean"},
      {R"({"/tiling/rows": 2.5})", "tiling.rows is 2.5, which uint32 cannot hold"},
      {R"({"/tiling": {"rows": 1}})", "tiling lacks columns, rows_per_block, scale"},
      {R"({"/tiling": "short.bin"})", "tiling has 4 bytes, but RowScaleTiling has 16"}};
  for (const auto& [change, message] : mistakes) {
    const Json changes = Json::parse(change);
    Json description = SampleCase();
    description[Json::json_pointer(changes.begin().key())] = changes.front();
    const Outcome run = Run(sample_, description);
    EXPECT_EQ(run.status, 2) << change;
    EXPECT_THAT(run.err, HasSubstr(message));
  }
  Write("twice.json", "\xef\xbb\xbf{\r\n\"blocks\": 1,\r\n\"blocks\": 2\r\n}");
  EXPECT_THAT(Npusan({"run", sample_, "--case", "twice.json"}).err,
              HasSubstr("twice.json:3: blocks is given twice"));
  EXPECT_THAT(Npusan({"run", sample_}).err, HasSubstr("a --case"));
}

TEST_F(OperatorTest, TemplateKeysChooseTheInstanceItsTypeAndItsStruct) {
  Json description = Json::parse(R"({
    "blocks": 1, "tiling_key": 4870, "workspace": 16777280,
    "arguments": [
      {"name": "list", "list": [{"type": "int8", "values": [1]},
                                {"type": "int8", "values": [2, 3, -4]}]},
      null,
      {"name": "seen", "type": "int64", "shape": [12], "output": true}],
    "tiling": {"first": -3, "mode": 1, "low": 5, "high": -200, "grid": [0, [0, 0, 9]],
               "pairs": [{"*": 0}, {"weight": 1.5, "wide": 9007199254740993}]}})");
  const Outcome run = Run(plain_, description);
  ASSERT_EQ(run.status, 0) << run;
  EXPECT_THAT(Saved<int64_t>("seen"),
              ElementsAre(2641, -3, 1, 6, 9007199254740993, 5, -200, 9, -4, 2, 1, 16 << 20));

  description["tiling_key"] = {{"T", "int16"}, {"kTile", 2}, {"kFlag", true}};
  EXPECT_THAT(Run(plain_, description).err, HasSubstr("tiling_key is none of the instances"));
  description["tiling_key"] = {{"T", "float32"}, {"kTile", 2}, {"kFlag", false}};
  description["tiling"] = {{"only", 77}};
  description["arguments"][2]["shape"] = {2};
  ASSERT_EQ(Run(plain_, description).status, 0);
  EXPECT_THAT(Saved<int64_t>("seen"), ElementsAre(4020, 77));
}

TEST_F(OperatorTest, HostRecordsKeepTheHostsLayout) {
  Write("tiling.bin", Bytes<uint16_t>({1, 2, 3, 0, 4, 0, 0, 0, 5, 0, 0, 0}));
  Json description = Json::parse(R"({
    "blocks": 1, "tiling_key": 7, "workspace": 0, "tiling": "tiling.bin",
    "arguments": [
      {"name": "var", "type": "bfloat16", "values": [1.00390625, 0, "-inf"], "output": true},
      null,
      {"name": "seen", "type": "int32", "expected": [24, 3, 4, 5, 8]}]})");
  const Outcome run = Run(records_, description);
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_THAT(Saved<float>("var"), ElementsAre(1, 1, -INFINITY));
  description.update({{"tiling_key", 8}, {"tiling", {{"number", 9}}}});
  description["arguments"][2]["expected"] = Json::array({9});
  EXPECT_EQ(Run(records_, description).status, 0);
  description["arguments"][0] = {{"type", "int8"}, {"values", {1}}};
  EXPECT_THAT(Run(records_, description).err, HasSubstr("for which the kernel has no tiling key"));
  description["arguments"][0] = {{"bytes", 6}, {"fill", 0}};
  EXPECT_THAT(Run(records_, description).err, HasSubstr("arguments[0] needs a \"type\""));
}

TEST_F(OperatorTest, AnyKernelTakesValuesAndSharedBlocks) {
  const Outcome run = Run(values_, Json::parse(R"({
    "kernel": "Sum<int16_t>", "blocks": 1, "define": ["LOOSE_LAUNCH"],
    "memory": [{"name": "pool", "type": "int16", "values": [1, 2, 3, 4]}],
    "arguments": [
      {"hex": "fb00"},
      {"value": {"count": 2, "scale": 0.5, "first": 0}, "pointers": [{"at": 8, "in": "pool"}]},
      {"in": "pool", "offset": 2},
      {"type": "int16", "shape": [1], "random": {"low": 7, "high": 7}},
      {"type": "float32", "expected": [0.5, 11]}]})"));
  EXPECT_EQ(run.status, 0) << run;
}

TEST_F(OperatorTest, ACapturedLaunchReplaysToTheSameOutputsAndFindings) {
  const Outcome real = Npusan({"run", "--format=json", "--capture-launch", "Sum", values_});
  const Outcome replay = Npusan({"run", "--format=json", values_, "--case", "capture/case.json"});
  EXPECT_THAT(Findings(real),
              ElementsAre(Pair("out-of-bounds", 19), Pair("uninitialized-read", 19)));
  EXPECT_EQ(Findings(replay), Findings(real)) << replay;
  EXPECT_THAT(Saved<float>("arg5"), ElementsAre(2.5, 0));
}

TEST_F(OperatorTest, ACapturedOperatorReplaysWithItsTilingAndWorkspace) {
  const Outcome real = Run(sample_, SampleCase(), {"-DFAULTY", "--capture-launch", "row_scale"});
  const std::vector<float> output = Saved<float>("y");
  // A launch does not tell the types.
  Json captured = Json::parse(Read("capture/case.json"));
  captured["arguments"][0]["type"] = "float32";
  Write("capture/case.json", captured.dump());
  const Outcome replay =
      Npusan({"run", "--format=json", sample_, "--case", "capture/case.json", "-DFAULTY"});
  EXPECT_EQ(Findings(real).size(), 2);
  EXPECT_EQ(Findings(replay), Findings(real)) << replay;
  EXPECT_EQ(Saved<float>("arg2"), output);
}

}  // namespace
}  // namespace npusan::testing
