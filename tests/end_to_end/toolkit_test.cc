// `npusan toolkit`, with a project in each of the styles that real ones have.
#include "gmock/gmock.h"
#include "tests/support/tools.h"

namespace npusan::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class ToolkitTest : public ToolTest {
 protected:
  Outcome Make(const Words& options = {}) const {
    Words words{"env", "-u", "ASCEND_HOME_PATH", BuildPath("bin/npusan"), "toolkit", "my kit"};
    words.insert(words.end(), options.begin(), options.end());
    return Shell(words);
  }

  // $0 is the folder of the projects.
  Outcome Sourced(const std::string& script) const {
    return Shell(
        {"sh", "-euc", ". './my kit/set_env.sh'; " + script, SourcePath("tests/projects/toolkit")});
  }

  // Builds it, expects a pass and the overrun of its faulty twin, and returns what it printed.
  std::string Check(const std::string& project) const {
    EXPECT_EQ(Make({"--chip", "910b3"}).status, 0);
    const Outcome build = Sourced("cmake -GNinja -S \"$0/" + project + "\" -B b && ninja -C b");
    EXPECT_EQ(build.status, 0) << build;
    const Outcome faulty = Sourced("npusan run b/program -- bug");
    EXPECT_THAT(faulty.out, AllOf(HasSubstr("error[out-of-bounds]"), HasSubstr("fill.cpp:4")));
    const Outcome correct = Sourced("npusan run b/program");
    EXPECT_EQ(correct.status, 0) << correct;
    EXPECT_THAT(correct.out, HasSubstr("filled on Ascend910B3"));
    EXPECT_THAT(Sourced("ninja -C b").out, HasSubstr("no work to do"));
    return correct.out;
  }
};

TEST_F(ToolkitTest, BuildsLibrariesWithLaunchers) { Check("launchers"); }

TEST_F(ToolkitTest, BuildsLibrariesThatLaunchTheirKernels) { Check("direct"); }

TEST_F(ToolkitTest, IsCMakesCompiler) { Check("compiler"); }

TEST_F(ToolkitTest, ServesTheLanguageAscAndHostHeaders) {
  EXPECT_THAT(Check("language"),
              HasSubstr("20 cores, 196352 bytes\n"
                        "2048 2048, 2052 2048, -1.19209e-07 -1.00117e-07, inf 65536, 2048\n"));
}

TEST_F(ToolkitTest, CompilesWhileAProgramRuns) {
  ASSERT_EQ(Make().status, 0);
  Write("jit.py", R"(
import ctypes, subprocess, sys
subprocess.run(["ccec", "-fPIC", "--shared", "-xcce", "--cce-aicore-arch=dav-c220-vec",
                sys.argv[1], "-o", "fill.so"], check=True)
library, out = ctypes.CDLL("./fill.so"), ctypes.c_void_p()
library.aclrtSetDevice(0)
library.aclrtMalloc(ctypes.byref(out), ctypes.c_size_t(32), 0)
library.LaunchFill(None, out, ctypes.c_int64(9))
library.aclrtSynchronizeDevice()
)");
  EXPECT_THAT(Sourced("npusan run -- python3 jit.py \"$0/common/fill.cpp\"").out,
              HasSubstr("error[out-of-bounds]"));
}

TEST_F(ToolkitTest, CompilesWhileAProgramRunsWithAclrtc) {
  EXPECT_THAT(Check("rtc"), AllOf(HasSubstr("status 176003"), HasSubstr("identifier 'STEP'"),
                                  HasSubstr("status 0: \n")));
}

TEST_F(ToolkitTest, HasTheNamesThatProjectsExpectWithoutAnInclude) {
  ASSERT_EQ(Make().status, 0);
  Write("names.asc", R"(#include "opdev/bfloat16.h"
struct Tiling { int16_t rows, columns; };
constexpr uint8_t kBytes[] = {2, 1, 7, 0};
constexpr Tiling kTiling = convert_from_bytes<Tiling>(kBytes);
static_assert(kTiling.rows == 258 && kTiling.columns == 7);
__global__ __vector__ void warm() { icache_preload(1); }
void Halve(op::fp16_t* x) { std::transform(x, x + 2, x, [](float v) { return v / 2; }); }
)");
  const Outcome build = Sourced("bisheng -c names.asc");
  EXPECT_EQ(build.status, 0) << build;
}

TEST_F(ToolkitTest, ScansTextIntoBuffersOfAGivenCapacity) {
  ASSERT_EQ(Make().status, 0);
  Write("scan.c", R"(#include "securec.h"
int main(void) {
  char version[8], cut[3], letter;
  long number;
  int count = sscanf_s("cann-9.1/x 12% 34 long", "cann-%99[^/]/%c %*d%% %ld %s", version, 8,
                       &letter, 1, &number, cut, 3);
  printf("%d %s %c %ld %s %d", count, version, letter, number, cut, sscanf_s("x", "%ld", &number));
})");
  EXPECT_EQ(Sourced(R"(cc -Wall -Werror -I"my kit/include" scan.c && ./a.out)").out,
            "4 9.1 x 34 lo -1");
}

TEST_F(ToolkitTest, RefusesStandInClassesWithTheVendorsTilingLibrary) {
  ASSERT_EQ(Make().status, 0);
  Write("tiling.cpp",
        "namespace optiling { struct TilingDef { ~TilingDef(); }; "
        "TilingDef::~TilingDef() {} }");
  Write("plain.cpp", "int main() {}");
  Write("mixed.cpp", "#include \"register/tilingdata_base.h\"\nint main() {}");
  const Outcome fine = Sourced(R"(
    c++ -c tiling.cpp && ar qc libtiling_api.a tiling.o
    bisheng plain.cpp -L. -ltiling_api
    c++ -Wall -Werror -I"my kit/include" -c mixed.cpp
    bisheng mixed.o -ltiling_api)");
  EXPECT_EQ(fine.status, 0) << fine;
  EXPECT_THAT(Sourced("bisheng mixed.cpp -L. -ltiling_api -o mixed").err,
              HasSubstr("give --ascendc the installation"));
  EXPECT_FALSE(fs::exists(Path("mixed")));
}

TEST_F(ToolkitTest, MakesAnImageAndAnArchive) {
  ASSERT_EQ(Make().status, 0);
  Write("load.c", R"(#include "acl/acl.h"
int main(void) {
  void *binary, *function;
  return aclrtSetDevice(0) || aclrtBinaryLoadFromFile("image.o", 0, &binary) ||
         aclrtBinaryGetFunction(binary, "fill", &function);
})");
  const Outcome run = Sourced(R"(
    bisheng --aicore-only -c "$0/common/fill.cpp" -o image.o
    bisheng -lib load.c -o libload.a
    bisheng libload.a -o load
    ./load)");
  EXPECT_EQ(run.status, 0) << run;
}

TEST_F(ToolkitTest, ACallThatTheSimulatorLacksIsNamedAndIsNoPass) {
  ASSERT_EQ(Make().status, 0);
  Write("lacks.c", R"(#include "acl/acl.h"
int main(int argc, char** argv) {
  void* memory;
  aclrtSetDevice(0);
  aclrtMalloc(&memory, 32, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtFree(memory);
  if (argc == 2) aclrtCreateLabel(&memory);
  if (argc == 3) aclrtGetSymbolAddress(argv, &memory);
})");
  ASSERT_EQ(Sourced(R"(cd "my kit"; cc ../lacks.c -Iinclude -Llib64 -lacl_rt -o ../lacks)").status,
            0);
  EXPECT_EQ(Sourced("./lacks").status, 0);
  for (const auto& [arguments, name] :
       {std::pair<std::string, std::string>{"1", "aclrtCreateLabel"},
        {"1 2", "aclrtGetSymbolAddress"}}) {
    const Outcome run = Sourced("npusan run -- sh -c './lacks " + arguments + " || true'");
    EXPECT_EQ(run.status, 3) << run;
    EXPECT_THAT(run.out, HasSubstr("the simulator lacks " + name));
  }
}

TEST_F(ToolkitTest, TakesAnInstallationsHostLibrariesButNotItsRuntime) {
  const std::string host = "cann/x86_64-linux/";
  Write(host + "asc/include/kernel_operator.h", "");
  Write(host + "include/acl/acl.h", "#error This is the real runtime's.\n");
  Write(host + "include/tiling/tiling_api.h", "void PrintChip(void);\n");
  Write(host + "include/version/asc_devkit_version.h", "#define ASC_DEVKIT_MAJOR 9\n");
  Write("cann/compiler/version.info", "Version=9.1.0\n");
  Write(host + "lib64/libruntime.so", "the real runtime");
  // The vendor's platform queries find the chip this way.
  Write("tiling.c", R"(#include <dlfcn.h>
#include <stdio.h>
void PrintChip(void) {
  char name[50];
  ((int (*)(char*, unsigned))dlsym(dlopen("libruntime.so", RTLD_LAZY), "rtGetSocVersion"))(name, 50);
  puts(name);
})");
  Write("main.c", R"(#include "acl/acl.h"
#include "tiling/tiling_api.h"
int main(void) { PrintChip(); })");
  ASSERT_EQ(
      Shell({"sh", "-c", "cc -c tiling.c && ar qc " + host + "lib64/libtiling_api.a tiling.o"})
          .status,
      0);
  const auto list = [&] { return Shell({"ls", "-lR", "--full-time", "cann"}).out; };
  const std::string before = list();
  const Outcome made = Make({"--ascendc", "cann", "--chip", "Ascend910_9382"});
  EXPECT_THAT(made.out, Not(HasSubstr("only the platform"))) << made;
  const Outcome run = Sourced(R"(
    npusan toolkit "my kit" >/dev/null
    cc main.c -I"my kit/include" -L"my kit/lib64" -ltiling_api -lregister -o plain && ./plain
    npusan cc main.c -o simulated && LD_LIBRARY_PATH= ./simulated)");
  EXPECT_EQ(run.out, "Ascend910_9382\nAscend910_9382\n") << run;
  EXPECT_EQ(Read("my kit/compiler/version.info"), "Version=9.1.0\n");
  Write("project/kernel.cpp", "static_assert(ASC_DEVKIT_MAJOR == 9);\n");
  Write("project/CMakeLists.txt", R"(project(versions CXX)
include($ENV{ASCEND_HOME_PATH}/tools/tikcpp/ascendc_kernel_cmake/ascendc.cmake)
ascendc_library(kernel STATIC kernel.cpp))");
  const Outcome build = Sourced("cmake -GNinja -S project -B b && ninja -C b");
  EXPECT_EQ(build.status, 0) << build;
  EXPECT_EQ(list(), before);
}

TEST_F(ToolkitTest, SaysWhatIsMissingAndKeepsOtherFiles) {
  EXPECT_THAT(Make({"--chip", "Ascend310P3"}).err, HasSubstr("it has Ascend910B1"));
  EXPECT_THAT(Make({"--ascendc", "."}).err, HasSubstr("kernel_operator.h"));
  EXPECT_FALSE(fs::exists(Path("my kit")));
  EXPECT_THAT(Make().out, AllOf(HasSubstr("asc-devkit"), HasSubstr("only the platform queries")));
  Write("my kit/notes.txt", "mine");
  EXPECT_EQ(Make().status, 0);
  EXPECT_EQ(Read("my kit/notes.txt"), "mine");
  Write("work/set_env.sh", "mine");
  EXPECT_EQ(Npusan({"toolkit", "work"}).status, 2);
  EXPECT_EQ(Read("work/set_env.sh"), "mine");
}

}  // namespace
}  // namespace npusan::testing
