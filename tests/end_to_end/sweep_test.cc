// Cases of shapes, sweeps and aclnn pairs. They run an operator's host code, which needs the
// libraries of a CANN installation.
#include <nlohmann/json.hpp>

#include "absl/strings/str_replace.h"
#include "common/system/files.h"
#include "gmock/gmock.h"
#include "simulator/cases/library.h"
#include "tests/support/tools.h"

namespace npusan::testing {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using ::testing::AllOf;
using ::testing::HasSubstr;

class SampleOperatorTest : public ToolTest {
 protected:
  SampleOperatorTest() {
    fs::copy(SourcePath("samples/row_sum"), Path("row_sum"), fs::copy_options::recursive);
  }

  void Edit(const std::string& file, const std::string& from, const std::string& to) const {
    ASSERT_THAT(Read("row_sum/" + file), HasSubstr(from));
    Write("row_sum/" + file, absl::StrReplaceAll(Read("row_sum/" + file), {{from, to}}));
  }

  Outcome Run() const { return Npusan({"run", "row_sum", "--case", "row_sum/case.json"}); }

  Outcome Sweep(const Words& more) const {
    Words words{"sweep", "row_sum", "--case", "row_sum/sweep.json"};
    words.insert(words.end(), more.begin(), more.end());
    return Npusan(words);
  }
};

TEST_F(SampleOperatorTest, WithoutAnInstallationASweepFailsInItsReportToo) {
  const Outcome run = Shell({"env", "-u", "ASCEND_HOME_PATH", BuildPath("bin/npusan"), "sweep",
                             "row_sum", "-o", "shard.json"});
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("needs the libraries of a CANN installation"));
  EXPECT_EQ(Npusan({"merge", "shard.json"}).status, 2);
}

class HostCodeTest : public SampleOperatorTest {
 protected:
  void SetUp() override {
    if (!fs::exists(operators::InstallationOf({}) / "lib64/libopp_registry.so")) {
      GTEST_SKIP() << "set ASCEND_HOME_PATH to a CANN installation to run operators' host code";
    }
  }
};

TEST_F(HostCodeTest, ACaseOfShapesRunsOrIsRefusedInTheOperatorsWords) {
  const Outcome run = Run();
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_THAT(run.err, HasSubstr("chose the key 2, 3 blocks"));
  EXPECT_THAT(Read("case.outputs/y.npy"), HasSubstr("(3,"));
  EXPECT_THAT(Npusan({"case", "row_sum"}).out,
              HasSubstr(R"({"name": "x", "type": "float32", "shape": null})"));
  Edit("case.json", "[3, 100]", "[3, 100, 2]");
  const Outcome refused = Run();
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("RowSum: x must be a matrix, and has 3 dimensions"));
}

TEST_F(HostCodeTest, UnderAPairWrittenByHandTheCoreCountFollowsTheKernel) {
  Edit("op_host/row_sum.cpp", "GetCoreNumAiv", "GetCoreNum");
  Edit("op_kernel/row_sum.cpp", "KERNEL_TYPE_AIV_ONLY);", "KERNEL_TYPE_MIX_AIC_1_2); return;");
  Edit("case.json", "[3, 100]", "[100, 3]");
  EXPECT_THAT(Run().err, HasSubstr("48 blocks"));
  Write("row_sum/CMakeLists.txt", "add_modules_sources(OPTYPE row_sum ACLNNTYPE aclnn_exclude)");
  EXPECT_THAT(Run().err, HasSubstr("24 blocks"));
}

TEST_F(HostCodeTest, ASweepFindsATailAndSavesItsSmallestCase) {
  const Outcome correct = Sweep({"-o", "correct.json"});
  EXPECT_EQ(correct.status, 0) << correct;
  EXPECT_THAT(Read("correct.json"),
              HasSubstr("ran 100 shapes with seed 1, over 2 tiling keys and 2"));
  const Outcome faulty = Sweep({"-DFAULTY", "-o", "faulty.json"});
  EXPECT_EQ(faulty.status, 1) << faulty;
  const Json findings = Json::parse(Read("faulty.json"))["findings"];
  ASSERT_EQ(findings.size(), 1);
  const std::string saved = findings[0]["locations"].back()["frames"][0]["file"];
  EXPECT_THAT(Read(saved), HasSubstr("rows = 1, columns = 65"));
  const Outcome again = Npusan({"run", "row_sum", "--case", saved, "--format=json"});
  EXPECT_EQ(Json::parse(again.out)["findings"].at(0)["fingerprint"], findings[0]["fingerprint"]);
  EXPECT_EQ(Npusan({"merge", "correct.json", "faulty.json"}).status, 1);
}

TEST_F(HostCodeTest, ASweepSaysWhatItDidNotReachAndWhatItCouldNotCheck) {
  Edit("sweep.json", "{\"to\": 1000}", "{\"to\": 64}");
  Edit("op_kernel/row_sum.cpp", "  if (TILING_KEY_IS(1))",
       "  if (data.rows > 999) pipe_barrier(PIPE_V);\n  if (TILING_KEY_IS(1))");
  const Outcome partial = Sweep({"--shapes", "10"});
  EXPECT_EQ(partial.status, 0) << partial;
  EXPECT_THAT(partial.out, AllOf(HasSubstr("no shape reached the tiling key 2"),
                                 HasSubstr("no shape reached 1 of the")));
  Edit("op_host/row_sum.cpp", "  tiling.set_rows",
       "  if (shape[0] == 200) abort();\n  tiling.set_rows");
  const Outcome crash = Sweep({"--shapes", "10"});
  EXPECT_EQ(crash.status, 3) << crash;
  EXPECT_THAT(crash.out, HasSubstr("the host code failed for rows = 200"));
}

TEST_F(HostCodeTest, WithNoCaseTheShapesComeFromTheTilingTests) {
  fs::create_directories(Path("row_sum/tests/ut/op_host"));
  Write("row_sum/tests/ut/op_host/test_tiling.cpp", R"(#include <gtest/gtest.h>
#include "base/context_builder/op_tiling_context_builder.h"
#include "base/registry/op_impl_space_registry_v2.h"
#include "platform/platform_infos_def.h"
TEST(RowSum, Tiles) {
  gert::Tensor x({{9, 27}, {9, 27}}, {ge::FORMAT_ND, ge::FORMAT_ND, {}}, ge::DT_FLOAT), y({{9}, {9}}, x.GetFormat(), ge::DT_FLOAT);
  fe::PlatFormInfos platform;
  platform.Init();
  const auto sizes = gert::ContinuousVector::Create<size_t>(1);
  gert::OpTilingContextBuilder builder;
  builder.OpType("RowSum").OpName("RowSum").IONum(1, 1).AppendAttr(0.25F).InputTensors({&x});
  builder.OutputTensors({&y}).CompileInfo(&x).PlatformInfo(&platform).TilingDataSize(64);
  auto holder = builder.Workspace((gert::ContinuousVector*)sizes.get()).Build();
  const auto registry = gert::DefaultOpImplSpaceRegistryV2::GetInstance().GetSpaceRegistry();
  EXPECT_EQ(registry->GetOpImpl("RowSum")->tiling(holder.GetContext()), ge::GRAPH_SUCCESS);
})");
  const Outcome run =
      Npusan({"sweep", "row_sum", "--shapes", "40", "-DFAULTY", "--max-elements", "9000"});
  EXPECT_THAT(Read("row_sum.sweep/guess.json"),
              AllOf(HasSubstr(R"(["d0", "3 * d0"])"), HasSubstr("0.25")))
      << run;
  EXPECT_NE(run.status, 1) << run;
  fs::remove_all(Path("row_sum/tests"));
  const Outcome usual = Npusan({"sweep", "row_sum", "-DFAULTY", "--max-elements", "9000"});
  EXPECT_EQ(usual.status, 3) << usual;
  EXPECT_THAT(usual.out, HasSubstr("warning[out-of-bounds]"));
}

TEST_F(HostCodeTest, AnAclnnExampleRunsUnedited) {
  const Outcome run = Npusan({"run", "row_sum/examples/test_aclnn_row_sum.cpp"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_THAT(run.out, HasSubstr("sums: 130 130"));
  fs::rename(Path("row_sum/examples/test_aclnn_row_sum.cpp"), Path("main.cpp"));
  EXPECT_THAT(Npusan({"run", "main.cpp", "--operator", "row_sum", "-DFAULTY"}).out,
              HasSubstr("error[out-of-bounds]"));
  Write("main.cpp", absl::StrReplaceAll(Read("main.cpp"), {{"{kRows, kColumns}", "{kRows}"},
                                                           {"return 1", "return 0"}}));
  const Outcome refused = Npusan({"run", "main.cpp", "--operator", "row_sum"});
  EXPECT_EQ(refused.status, 3) << refused;
  EXPECT_THAT(refused.out, HasSubstr("aclnnRowSum did not run: x must be a matrix"));
}

}  // namespace
}  // namespace npusan::testing
