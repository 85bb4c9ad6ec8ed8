#include "gmock/gmock.h"
#include "simulator/compiler/launchers.h"
#include "simulator/compiler/options.h"

namespace npusan::compiler {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST(CompilerOptions, SortsTheVendorsFlags) {
  const auto options =
      ParseOptions({"-O3", "-xcce", "--cce-aicore-arch=dav-c220-cube", "-mllvm",
                    "-cce-aicore-stack-size=1", "-Xhost-start", "-DH", "-Xhost-end", "-D", "A",
                    "-MD", "-MF", "k.d", "k.cpp", "-Xlinker", "-z", "x.o"});
  ASSERT_TRUE(options.ok()) << options.status();
  EXPECT_THAT(options->compile_flags, ElementsAre("-DA"));
  EXPECT_THAT(options->host_flags, ElementsAre("-DH"));
  EXPECT_THAT(options->link_words, ElementsAre("-Wl,-z", "x.o"));
  EXPECT_EQ(options->dependency_file, "k.d");
  EXPECT_EQ(options->default_cubes, 1U);
  EXPECT_EQ(options->default_vectors, 0U);
  EXPECT_THAT(ParseOptions({"--kernel-type=both", "k.asc"}).status().ToString(), HasSubstr("both"));
}

TEST(CompilerOptions, TakesAChipAndACoreTypeInTheOlderSpelling) {
  const Options vector =
      ParseOptions({"--cce-soc-version=Ascend910B1", "--cce-soc-core-type=VecCore", "-mllvm",
                    "--cce-aicore-jump-expand=true", "k.asc"})
          .value();
  EXPECT_EQ(std::pair(vector.default_cubes, vector.default_vectors), std::pair(0U, 1U));
  EXPECT_THAT(vector.compile_flags, testing::IsEmpty());
  const Options cube =
      ParseOptions({"--cce-soc-version=Ascend910_93", "--cce-soc-core-type=CubeCore",
                    "--cce-aicore-input-parameter-size=4096", "k.asc"})
          .value();
  EXPECT_EQ(std::pair(cube.default_cubes, cube.default_vectors), std::pair(1U, 0U));
  EXPECT_FALSE(ParseOptions({"--cce-soc-version=Ascend310P3", "k.asc"}).ok());
  EXPECT_THAT(ParseOptions({"--cce-soc-core-type=AICore", "k.asc"}).status().ToString(),
              HasSubstr("VecCore and CubeCore"));
}

TEST(CompilerOptions, RefusesWhatWouldChangeAKernel) {
  for (const std::string word :
       {"--cce-pto-auto-enable", "--cce-no-dcache-flush", "--cce-never-heard-of", "--run-mode=cpu",
        "-mllvm=-cce-aicore-dcci-insert-for-scalar=true",
        "-mllvm=--cce-aicore-dcci-insert-for-scalar=true",
        "-mllvm=-cce-aicore-dcci-before-kernel-end=false"}) {
    EXPECT_THAT(ParseOptions({word, "k.asc"}).status().ToString(), HasSubstr(word));
  }
  EXPECT_FALSE(ParseOptions({"--npu-soc=Ascend310P3", "k.asc"}).ok());
  EXPECT_FALSE(ParseOptions({"-x", "aicpu", "k.aicpu"}).ok());
  EXPECT_TRUE(ParseOptions({"-mllvm", "-cce-aicore-dcci-insert-for-scalar=false",
                            "--cce-pto-enable", "--npu-soc=ascend910_9382", "k.asc"})
                  .ok());
}

TEST(CompilerOptions, TellsTheGoalAndEachLanguage) {
  const Options linked = ParseOptions({"a.c", "b.cpp", "-xc++", "c.c", "d.o", "-s"}).value();
  EXPECT_EQ(linked.goal, Goal::kLinked);
  EXPECT_THAT(linked.link_words, ElementsAre("d.o"));
  std::vector<Language> languages(linked.sources.size());
  std::ranges::transform(linked.sources, languages.begin(), &Source::language);
  EXPECT_THAT(languages, ElementsAre(Language::kC, Language::kByContents, Language::kCpp));
  EXPECT_EQ(ParseOptions({"-dc", "k.asc", "-o", "k.o"})->goal, Goal::kObjects);
  EXPECT_EQ(ParseOptions({"--cce-aicore-only", "-c", "k.asc"})->goal, Goal::kImage);
  EXPECT_EQ(ParseOptions({"-E", "-c", "k.asc"})->goal, Goal::kText);
  EXPECT_EQ(ParseOptions({"--version"})->goal, Goal::kAnswer);
}

TEST(Launchers, StandForEachKernelThatIsNoTemplate) {
  const std::string kernel = R"( __attribute__((annotate("npusan.kernel", 0, 0), noinline)) void )";
  const std::vector<Launcher> launchers = FindLaunchers(
      "struct Tiling { int n; }; using Address = char*;\n#pragma pack(8)\n" + kernel + "Early();" +
      "namespace ops { extern \"C\"" + kernel +
      "Add(const float* x, Address y, Tiling t, unsigned int, std::int8_t n = 1) { {} } }" +
      "template <int N>" + kernel + "Many() {}" + kernel + "None(void) {}");
  ASSERT_EQ(launchers.size(), 2U);
  EXPECT_THAT(launchers[0].header,
              HasSubstr("aclrtlaunch_Add(uint32_t npusan_blocks, void* npusan_stream, const void* "
                        "argument0, void* argument1, const void* argument2, unsigned int "
                        "argument3, std::int8_t argument4);"));
  EXPECT_THAT(launchers[0].definition, StartsWith("namespace ops {"));
  EXPECT_THAT(launchers[1].definition,
              AllOf(StartsWith("extern"), HasSubstr("(&None, npusan_blocks, npusan_stream)")));
}

}  // namespace
}  // namespace npusan::compiler
