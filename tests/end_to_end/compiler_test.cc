// `npusan cc` and its CMake package, used as a project would use them.
#include "absl/strings/str_split.h"
#include "common/system/files.h"
#include "gmock/gmock.h"
#include "tests/support/tools.h"

namespace npusan::testing {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr int kLibraryAnswer = 42;
constexpr char kMain[] = R"(
#include "acl/acl.h"
int main() {
  aclrtSetDevice(0);
  Kernel<<<1, 0, nullptr>>>();
  return aclrtSynchronizeDevice();
}
)";

std::string Library(const std::string& name) {
  return SourcePath("tests/projects/library/" + name);
}

size_t Count(const std::string& text, const std::string& part) {
  return Words(absl::StrSplit(text, part)).size() - 1;
}

class CompilerTest : public ToolTest {
 protected:
  Outcome BuildAndRun(Words arguments) const {
    arguments.insert(arguments.begin(), {"cc", "-o", "program"});
    const Outcome build = Npusan(arguments);
    EXPECT_EQ(build.status, 0) << build;
    return Shell({Path("program")});
  }
};

TEST_F(CompilerTest, SuppliesTheDeviceLanguage) {
  const Outcome run = BuildAndRun({"-g", SourcePath("tests/projects/language/kernels.asc")});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_THAT(run.out, StartsWith(*ReadFile(SourcePath("tests/projects/language/expected.txt"))));
  EXPECT_THAT(run.out, EndsWith("Assertion `number == 1' failed.\nhost 507015 2.5\n"));
}

TEST_F(CompilerTest, TakesOddFilesAndAKernelType) {
  std::filesystem::create_directory(Path("my 'files'"));
  Write("my 'files'/a kernel.h",
        "\xef\xbb\xbf__forceinline__ [aicore] void Say() { printf(\"hi\\n\"); }\r\n");
  Write("my 'files'/a kernel.cpp",
        "\xef\xbb\xbf#include \"a kernel.h\"\r\n__global__ void Kernel() { Say(); }\r\n" +
            std::string(kMain) + "// No line break follows.");
  const Outcome run = BuildAndRun({"--kernel-type=cube", "-MMD", "my 'files'/a kernel.cpp"});
  EXPECT_EQ(run.out, "[AIC Block 0/1] hi\n");
  EXPECT_THAT(Read("program.d"), AllOf(StartsWith("program: "), HasSubstr("a\\ kernel.h")));
}

TEST_F(CompilerTest, ShowsEachMessageOnceAtItsLine) {
  const std::string start = "__global__ __mix__(1, 2) void K() {}\nvoid F() { K<<<1,\n0>>>(); }\n";
  Write("warns.asc", start + "#warning careful\n");
  const Outcome warns = Npusan({"cc", "-c", "warns.asc"});
  EXPECT_EQ(warns.status, 0);
  EXPECT_EQ(Count(warns.err, "warns.asc:4:2: warning"), 1U) << warns;
  Write("fails.asc", start + "int n = undeclared;\n");
  const Outcome fails = Npusan({"cc", "-c", "fails.asc"});
  EXPECT_EQ(fails.status, 1);
  EXPECT_EQ(Count(fails.err, "fails.asc:4:9: error"), 1U) << fails;
}

TEST_F(CompilerTest, TakesWhatTheVendorsCompilerTakes) {
  Write("k.asc", R"(
namespace tiles {
template <class A, class B>
__forceinline__[host, aicore] auto min(const A& a, const B& b) { return a < b ? a : b; }
}
using namespace tiles;
enum class Relu : uint8_t { kOff };
__global__ __cube__ void Drain(uint32_t rows) {
  copy_matrix_cc_to_cbuf((__cbuf__ half*)0, (__cc__ float*)0, 0, 16, min(rows, 16u), 16, 16, 0,
                         QuantMode_t::F322F16, Relu::kOff, false, false);
}
#ifdef __DAV_CUBE__
int only_on_cubes;
#endif
)");
  Write("words", "-fsyntax-only \"k.asc\"");
  const Outcome build = Npusan({"cc", "@words"});
  EXPECT_EQ(build.status, 0) << build;
  EXPECT_THAT(Npusan({"cc", "-E", "k.asc"}).out, HasSubstr("only_on_cubes"));
  EXPECT_THAT(Npusan({"cc", "--version"}).out, AllOf(HasSubstr("bisheng"), HasSubstr("clang")));
}

TEST_F(CompilerTest, TakesAKernelsTypeFromAnAttribute) {
  Write("k.asc", R"(
#include "acl/acl.h"
__global__ __attribute__((aic)) void Cube() { printf("cube\n"); }
__global__ __attribute__((noinline, aiv)) void Vector() { printf("vector\n"); }
template <int> [[bisheng::core_ratio(1, 1)]] __global__ void Pair() { printf("pair\n"); }
int main() {
  aclrtSetDevice(0);
  Cube<<<1>>>();
  Vector<<<1>>>();
  Pair<0><<<1>>>();
  return aclrtSynchronizeDevice();
}
)");
  EXPECT_EQ(BuildAndRun({"--kernel-type=mix", "k.asc"}).out,
            "[AIC Block 0/1] cube\n[AIV Block 0/1] vector\n"
            "[AIC Block 0/1] pair\n[AIV Block 0/1] pair\n");
}

// The entry signals the Matmul library's flag only if the vector cores wait for that very flag.
TEST_F(CompilerTest, LeavesAComputedFlagToTheKernel) {
  Write("k.asc", R"(
#include "acl/acl.h"
namespace AscendC {
void clearWorkspace(uint8_t*) { printf("cleared\n"), ffts_cross_core_sync(PIPE_FIX, 0xf21); }
}
__attribute__((noinline)) void Wait(uint16_t flag) { wait_flag_dev(flag); }
template <bool kUsesLibrary>
__global__ __mix__(1, 2) void Meet(uint16_t flag, __kfc_workspace__ __gm__ uint8_t*) {
#ifdef __DAV_CUBE__
  ffts_cross_core_sync(PIPE_FIX, flag << 8 | 0x21);
#else
  if (kUsesLibrary) Wait(15);
  Wait(flag);
#endif
}
int main() {
  void* workspace;
  aclrtSetDevice(0);
  aclrtMalloc(&workspace, 32, ACL_MEM_MALLOC_HUGE_FIRST);
  Meet<false><<<1>>>(3, workspace);
  Meet<true><<<1>>>(3, workspace);
  return aclrtSynchronizeDevice();
}
)");
  const Outcome run = BuildAndRun({"k.asc"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(Count(run.out, "cleared"), 1U) << run;
}

TEST_F(CompilerTest, AsksForSeparateCompilation) {
  const Outcome build = Npusan({"cc", "-c", "-I", Library("include"), Library("kernel.asc")});
  EXPECT_EQ(build.status, 1);
  EXPECT_THAT(build.err, AllOf(HasSubstr("Scale"), HasSubstr("-dc")));
}

TEST_F(CompilerTest, MakesObjectsForAnotherLinker) {
  ASSERT_EQ(
      Npusan({"cc", "-c", "-I", Library("include"), Library("whole.asc"), Library("main.cpp")})
          .status,
      0);
  Words link{"c++", "main.o", "whole.o", "-o", "program"};
  const Words flags = absl::StrSplit(Npusan({"cc", "--print-link-flags"}).out,
                                     absl::ByAnyChar(" \n"), absl::SkipEmpty());
  link.insert(link.end(), flags.begin(), flags.end());
  const Outcome linked = Shell(link);
  ASSERT_EQ(linked.status, 0) << linked;
  EXPECT_EQ(Shell({Path("program")}).status, kLibraryAnswer);
}

TEST_F(CompilerTest, LaunchesAKernelOfASharedLibrary) {
  Write("kernel.asc", R"(__global__ __vector__ void Kernel() { printf("shared\n"); })");
  ASSERT_EQ(Npusan({"cc", "-shared", "kernel.asc", "-o", Path("libkernel.so")}).status, 0);
  Write("main.asc", "__global__ __vector__ void Kernel();" + std::string(kMain));
  EXPECT_EQ(BuildAndRun({"main.asc", Path("libkernel.so")}).out, "[AIV Block 0/1] shared\n");
}

TEST_F(CompilerTest, AddsWhatACheckoutOfAscendCLacks) {
  for (const char* folder : {"kit/include/adv_api/math", "kit/impl/utils/debug"}) {
    std::filesystem::create_directories(Path(folder));
  }
  Write("kit/include/kernel_operator.h", "#include \"kernel_tiling/kernel_tiling.h\"\n");
  Write("kit/include/adv_api/math/sum_tilingdata.h",
        "BEGIN_TILING_DATA_DEF(SumTiling)\nTILING_DATA_FIELD_DEF_ARR(int, 3, sizes);\n"
        "END_TILING_DATA_DEF;\n");
  Write("kit/include/adv_api/math/sum.h",
        "#include \"../../../impl/utils/debug/asc_aicore_printf_impl.h\"\n");
  Write("kit/impl/utils/debug/asc_aicore_printf_impl.h",
        "namespace __asc_aicore {\n__aicore__ inline void printf_impl(const char*, int) {}\n}\n");
  Write("sum.asc", R"(
#include "lib/math/sum.h"
#include "kernel_operator.h"
#include "securec.h"
__global__ __vector__ void Kernel() { printf_impl("%d\n", int(sizeof(SumTiling))); }
)" + std::string(kMain));
  EXPECT_EQ(BuildAndRun({"--ascendc", "kit", "-MD", "sum.asc", "-lregister"}).out,
            "[AIV Block 0/1] 12\n");
  EXPECT_THAT(Read("program.d"),
              AllOf(HasSubstr("adv_api/math/sum.h"), Not(HasSubstr("kernel_tiling.h"))));
}

TEST_F(CompilerTest, BuildsLibrariesThroughCMake) {
  const Outcome configure = Shell({"cmake", "-GNinja", "-S", Library(""), "-B", "build",
                                   "-DCMAKE_PREFIX_PATH=" + BuildPath("").string()});
  ASSERT_EQ(configure.status, 0) << configure;
  const Outcome build = Shell({"ninja", "-C", "build"});
  ASSERT_EQ(build.status, 0) << build;
  EXPECT_EQ(Shell({Path("build/from_archive")}).status, kLibraryAnswer);
  EXPECT_EQ(Shell({Path("build/from_shared")}).status, kLibraryAnswer);
  EXPECT_THAT(Shell({"ninja", "-C", "build"}).out, HasSubstr("no work to do"));
}

}  // namespace
}  // namespace npusan::testing
