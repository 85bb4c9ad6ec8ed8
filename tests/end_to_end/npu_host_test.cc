// Recording kernels that have the vendor's probes, on the mock runtime of tests/npu_host.
#include "common/image/device_image.h"
#include "common/symbols/symbolizer.h"
#include "common/system/files.h"
#include "tests/end_to_end/npu_host_fixture.h"

namespace npusan::testing {
namespace {

namespace fs = std::filesystem;

Words Split(const std::string& text, char separator = ' ') {
  return absl::StrSplit(text, separator, absl::SkipEmpty());
}

// "FILE:LINE" for the line of a mock's source that ends with this comment.
std::string At(const std::string& file, const std::string& comment) {
  const std::string text = ReadFile(SourcePath("tests/npu_host/" + file)).value();
  const std::string before = text.substr(0, text.find("// " + comment + "\n"));
  return absl::StrCat(file, ":", std::ranges::count(before, '\n') + 1);
}
std::string InKernel(const std::string& comment) { return At("mock_kernels.cc", comment); }

constexpr char kPlain[] = "memory ddccbbaa00000000 buffer";
constexpr char kInert[] = "memory ddccbbaa00000000 inert";

TEST_F(NpuHost, EachLaunchFormPassesTheBuffer) {
  const auto received = [&](const std::string& steps, const std::string& options = "") {
    const Outcome outcome = Run(steps, options, "MOCK_PRINT=1");
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(outcome.err, "");
    return Split(outcome.out, '\n');
  };
  // Host arguments for a vector and a mixed kernel, <<<>>> in two ways, an array, and two stubs.
  EXPECT_THAT(received("host wait free reset"), ElementsAre(kPlain, kPlain, kPlain, kPlain, kPlain,
                                                            kPlain, kPlain, "status 0", "0 left"));
  EXPECT_THAT(Info(), AllOf(HasSubstr("plain: 6 launches (0 without probes), 60 instructions"),
                            HasSubstr("mixed: 1 launch (0 without probes), 30 instructions")));
  // The kernels read their arguments, their constants, the overflow flags and an L2 alias.
  Check(0);

  constexpr char kTiled[] = "memory @32 buffer ff00000000000000 0102030405060708";
  constexpr char kTable[] = "memory @36 ddccbbaa00000000 buffer 0000000001020304";
  EXPECT_THAT(
      received("inline wait free reset"),
      ElementsAre(kTiled, kTiled, kTable, kTable,
                  "memory @32 ddccbbaa00000000 buffer 0102030405060708", "status 0", "0 left"));
  EXPECT_THAT(Info(), Not(::testing::ContainsRegex("[1-9] without")));
  Check(0);

  EXPECT_THAT(received("device wait free reset"),
              ElementsAre(kPlain, kPlain, kPlain, "status 0", "2 left"));
  EXPECT_THAT(Info(), HasSubstr("plain: 3 launches (0 without probes), 30 instructions"));

  // The mock's probes abort on null, where the vendor's would read through it.
  EXPECT_THAT(received("host wait", "--kernel-name mixed"),
              ElementsAre(kInert, kPlain, kInert, kInert, kInert, kInert, kInert, "status 0"));
  for (const auto& [steps, options] :
       {std::pair("host inline device wait", "--launch-count 0"),
        {"capture host inline device graph wait", "--kernel-name none"}}) {
    Words lines = received(steps, options);
    EXPECT_EQ(
        std::erase_if(lines, [](const auto& line) { return line.find("inert") != line.npos; }), 15);
    EXPECT_THAT(lines, ElementsAre("status 0"));
  }
  EXPECT_THAT(
      Run("loop:1 wait orphan host inline device wait 2>&1 | cat").out,
      AllOf(HasSubstr("the recording has stopped"), ::testing::ContainsRegex("0\n.*status 0")));
}

TEST_F(NpuHost, ProbesEachExecutionOfAGraph) {
  // The gate keeps the first execution from ending before the second is submitted.
  for (const char* steps : {"capture loop:3 graph wait replay wait replay wait",
                            "gate:0 capture loop:3 graph replay replay open wait"}) {
    const Outcome outcome = Run(steps);
    EXPECT_EQ(outcome.err, "");
    EXPECT_THAT(Info(), HasSubstr("18 instructions"));
    Check(0);
  }
  Run("capture plain:1 overrun:64 graph replay wait");
  EXPECT_THAT(Check(1), AllOf(HasSubstr("out-of-bounds"), HasSubstr("4 times")));

  Run("capture stuck:1 graph wait", "--launch-timeout 1");
  EXPECT_THAT(Kinds(), ElementsAre("deadlock"));

  Run("capture loop:1 loop:1 graph wait", "--buffer-budget 3");
  EXPECT_THAT(Check(3), HasSubstr("launches in graphs held all of --buffer-budget"));
}

TEST_F(NpuHost, FindsAKernelByTheKeyInItsMetadata) {
  Run("keyed wait");
  EXPECT_THAT(Check(1), HasSubstr("kernels checked: overrun"));
}

TEST_F(NpuHost, TurnsOnTheTablesOfSizesUnlessTheUserChose) {
  const std::string record = " ./npusan record printenv ASCEND_DUMP_SCENE";
  EXPECT_EQ(Script("env -u ASCEND_DUMP_SCENE" + record).out, "aic_err_brief\n");
  EXPECT_EQ(Script("ASCEND_DUMP_SCENE=aic_err_norm" + record).out, "aic_err_norm\n");
}

TEST_F(NpuHost, PassesAnInertBlockWhenUnsure) {
  // Each execution of a graph reads its arguments on the device anew.
  EXPECT_THAT(Split(Run("capture device graph wait", "", "MOCK_PRINT=1").out, '\n'),
              ElementsAre(kInert, kInert, kInert, "status 0"));
  EXPECT_THAT(Info(), HasSubstr("plain: 3 launches (3 without probes)"));
  EXPECT_THAT(Check(3), HasSubstr("none of them had probes"));

  // The overflow address is a parameter on this chip.
  EXPECT_THAT(Run("inline wait", "", "MOCK_PRINT=1 MOCK_CHIP=Ascend310P3").out,
              ::testing::StartsWith("memory @32 ff00000000000000 inert 0102030405060708\n"));
  EXPECT_THAT(Check(3), HasSubstr("this chip is 'Ascend310P3'"));

  SetToolkit("27.0.0");
  const Outcome unknown = Run("plain:2864434397 wait", "", "MOCK_PRINT=1");
  EXPECT_THAT(unknown.out, HasSubstr(kInert));
  EXPECT_THAT(unknown.err, AllOf(HasSubstr("msSanitizer 27.0.0"), HasSubstr("--probe-layout")));
  EXPECT_THAT(Check(3), HasSubstr("msSanitizer 27.0.0"));

  MakeUnprobed();
  EXPECT_THAT(Run("plain:1 wait", "", "MOCK_PRINT=1", "unprobed.o").out,
              ::testing::StartsWith("memory 01000000\n"));
}

TEST_F(NpuHost, TakesTheLayoutFromTheToolkitOrTheUser) {
  SetToolkit("26.1.0");
  Run("plain:1 wait", "", "MOCK_LAYOUT=26.1.0");
  EXPECT_THAT(Check(0), AllOf(HasSubstr("vendor's probes, in layout 26.1.0"),
                              HasSubstr("st_atomic"), HasSubstr("nor dcci")));
  Npusan({"check", "trace.npt", "-o", "report.json"});
  EXPECT_THAT(nlohmann::json::parse(Read("report.json"))["caveats"].dump(), HasSubstr("26.1.0"));
  EXPECT_THAT(Npusan({"merge", "report.json"}).out, HasSubstr("in layout 26.1.0"));
  Run("plain:1 wait", "--probe-layout master", "MOCK_LAYOUT=master");
  EXPECT_THAT(Check(0), AllOf(HasSubstr("in layout master"), Not(HasSubstr("dcci"))));
  Run("plain:1 wait", "", "MOCK_LAYOUT=26.0.0");
  EXPECT_THAT(Check(3), AllOf(HasSubstr("layout 26.1.0"), HasSubstr("--probe-layout")));
  const Outcome refused = Run("", "--probe-layout 25");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("no probe layout '25'"));
}

TEST_F(NpuHost, FindsAnOverrunWithOrWithoutDebugInformation) {
  Run("overrun:63 wait free");
  Check(0);
  Run("overrun:64 wait free");
  EXPECT_THAT(Check(1), AllOf(HasSubstr("out-of-bounds"), HasSubstr(InKernel("inner")),
                              HasSubstr(InKernel("outer"))));
  ASSERT_EQ(Shell({"objcopy", "--strip-debug", "probed.o", "bare.o"}).status, 0);
  Run("overrun:64 wait free", "", "", "bare.o");
  EXPECT_THAT(Check(1), HasSubstr(InKernel("inner").substr(std::strlen("mock_"))));
}

TEST_F(NpuHost, AKernelThatBypassesTheCacheNeitherPassesNorFailsForIt) {
  Run("free unwritten relay:0 wait free");
  EXPECT_THAT(Check(3),
              AllOf(HasSubstr("bypasses the data cache"), HasSubstr(InKernel("bypasses"))));
  EXPECT_THAT(Kinds(), ElementsAre("race"));
  Run("careless:0 wait free");
  EXPECT_THAT(Check(0), Not(HasSubstr("bypasses the data cache")));
  EXPECT_THAT(Kinds(), ElementsAre("race"));
}

TEST_F(NpuHost, SymbolizesAnImageThatStartsAtAddressZero) {
  Write("k.c",
        "static inline void inner(volatile int* p) { *p = 1; }\n"
        "void kernel(int* p) { inner(p); }\n");
  ASSERT_EQ(Shell({"cc", "-g", "-O1", "-fcf-protection=none", "-nostdlib", "-static",
                   "-Wl,-Ttext=0,-ekernel,--build-id=none", "k.c", "-o", "k.o"})
                .status,
            0);
  EXPECT_EQ(ParseDeviceImage(Read("k.o")).kernels.at("kernel").entry, 0);
  Words frames;
  for (const SourceFrame& frame : Symbolizer::ForImage(Read("k.o")).Resolve(1)) {
    frames.push_back(absl::StrCat(frame.function, ":", frame.line));
  }
  EXPECT_THAT(frames, ElementsAre("inner:1", "kernel:2"));
}

TEST_F(NpuHost, ReadsBackAtEveryKindOfWaitAndAddsNoOrder) {
  for (const std::string end : {"wait crash", "event crash", "reset crash", ""}) {
    Run("overrun:64 " + end);
    EXPECT_THAT(Check(1), HasSubstr("out-of-bounds")) << end;
  }
  // One buffer fills the budget, so the recorder waits for each launch. The program does not.
  Run("loop:9 loop:9 loop:9 free wait", "--buffer-budget 3");
  EXPECT_THAT(Info(), HasSubstr("3 launches (0 without probes), 54 instructions"));
  EXPECT_THAT(Kinds(), ElementsAre("use-after-free"));
}

TEST_F(NpuHost, AKernelMayWaitForWhatTheHostDoesLater) {
  EXPECT_EQ(Run("gate:0 loop:1 loop:1 open wait free").status, 0);
  EXPECT_THAT(Info(), HasSubstr("loop: 2 launches (0 without probes)"));
  EXPECT_EQ(Run("gate:0 loop:1 loop:1 open wait loop:1 wait", "--buffer-budget 3").status, 0);
  EXPECT_THAT(Info(), AllOf(HasSubstr("loop: 3 launches (2 without probes)"),
                            HasSubstr("--buffer-budget")));
}

TEST_F(NpuHost, NamesTheBufferSizeThatWouldDo) {
  EXPECT_THAT(Run("loop:40000 wait free").err, HasSubstr("--buffer-size 3"));
  EXPECT_THAT(Check(3), HasSubstr("--buffer-size 3"));
  Script("./npusan record --buffer-size 3 ./program probed.o loop:40000 wait free");
  Check(0);
  EXPECT_EQ(Run("loop:1 wait free", "", "MOCK_MIB=1").status, 0);
  EXPECT_THAT(Check(3), HasSubstr("no room for a buffer of 3 MiB"));
}

TEST_F(NpuHost, ReadsBackAfterAFault) {
  EXPECT_EQ(Run("fault:64 wait free").out, "status 507015\n");
  EXPECT_THAT(Check(1), AllOf(HasSubstr(InKernel("faults")), Not(HasSubstr("unpaired-set"))));
  Run("fault:0 wait free");
  EXPECT_THAT(Check(3), HasSubstr("507015"));
  // The first launch is read early to make room, or the program never waits.
  for (const std::string rest : {"loop:1 loop:1 wait free", "free", "loop:1 reset"}) {
    Run("loop:1 wait fault:0 " + rest, "--buffer-budget 3");
    EXPECT_THAT(Kinds(), Not(::testing::Contains("unpaired-set"))) << rest;
    EXPECT_THAT(Info(), HasSubstr("507015")) << rest;
  }
  Run("loop:9 loop:9 loop:9 wait free", "--buffer-budget 3");
  Check(0);
}

TEST_F(NpuHost, ReadsEveryPendingBufferOfAContextThatHasStopped) {
  // The first launch holds the stream until all are in flight.
  const Outcome stopped = Run("gate:0 loop:1 fault:64 loop:1 open wait", "", "MOCK_STOPS=507036");
  EXPECT_EQ(stopped.out, "status 507036\n");
  EXPECT_THAT(stopped.err, Not(::testing::ContainsRegex("query failed.*query failed")));
  EXPECT_THAT(Check(1), HasSubstr(InKernel("faults")));
  // A timeout of a vector core leaves it at rest.
  Run("stuck:1 wait free", "", "MOCK_STOPS=507034");
  EXPECT_THAT(Kinds(), ElementsAre("deadlock"));
}

TEST_F(NpuHost, AKernelThatIsStillRunningAtExitNamesTheLimit) {
  EXPECT_THAT(Run("loop:1 gate:0").err, HasSubstr("no progress for 3 s"));
  Check(3);
}

TEST_F(NpuHost, KeepsAddressesAndNoScalars) {
  Run("free scalars wait");
  const std::string dump = Npusan({"dump", "trace.npt"}).out;
  EXPECT_THAT(dump, ::testing::ContainsRegex(" 0x[0-9a-f]+000 0x[0-9a-f]+fc0 0 0 4"));
  EXPECT_THAT(dump, Not(HasSubstr("40490fdb")));
}

TEST_F(NpuHost, ATimeoutSaysWhereEachRankIs) {
  Run("stuck:2 wait free", "--launch-timeout 60");
  Check(0);
  MakeUnprobed();
  Write("ranks.sh", R"(RANK=0 ./program probed.o stuck:2 stuck:1 loop:1 wait &
                       RANK=1 ./program unprobed.o loop:1 stuck:0 loop:1 wait &
                       RANK=2 ./program probed.o spin:0 wait &
                       RANK=3 ./program probed.o sleep; wait)");
  EXPECT_THAT(Script("./npusan record --buffer-size 1 --launch-timeout 2 bash ranks.sh").err,
              HasSubstr("--launch-timeout stopped the program"));
  const std::string blocked =
      " was blocked in aclrtSynchronizeStream at " + At("mock_program.cc", "blocks");
  const auto rank = [&](int number, const std::string& rest) {
    return ::testing::ContainsRegex(
        absl::StrCat("rank ", number, blocked, ", with launch [0-9] of ", rest));
  };
  EXPECT_THAT(Check(1),
              AllOf(rank(0, "stuck from [^ ]* .last records: vector core 0 and 1 other at " +
                                InKernel("waits")),
                    rank(1, "stuck from [^ ]* .no records. pending"),
                    rank(2, "spin from [^ ]* .last records: vector core 0 at " + InKernel("polls")),
                    HasSubstr("rank 3 was in no wait, and had last called aclrtBinaryLoadFromData"),
                    HasSubstr("waits forever"), HasSubstr("polls GM forever")));
}

class Interrupted
    : public NpuHost,
      public ::testing::WithParamInterface<std::tuple<std::string, std::string, int>> {};

TEST_P(Interrupted, StillSaysWhereTheKernelIsStuck) {
  const auto& [kill, step, status] = GetParam();
  const Outcome outcome = Script(
      absl::StrCat("set -m; RANK=0 ./npusan record --buffer-size 1 ./program probed.o ", step,
                   " stuck:1 ready wait & until [ -e ready0 ]; do sleep 0.01; done; sleep 0.3; ",
                   kill, "; wait $!"));
  EXPECT_EQ(outcome.status, status) << outcome;
  EXPECT_THAT(Kinds(), ElementsAre("deadlock"));
  EXPECT_THAT(Check(1), AllOf(HasSubstr(InKernel("waits")), HasSubstr("rank 0 was blocked in")));
}

// As by a terminal, to the collector alone, to the program alone, and with a handler that cannot
// end the program.
INSTANTIATE_TEST_SUITE_P(
    NpuHost, Interrupted,
    ::testing::Values(std::tuple("kill -INT -- -$!", "", 130), std::tuple("kill -TERM $!", "", 143),
                      std::tuple("kill -TERM $(< /proc/$!/task/$!/children)", "", 143),
                      std::tuple("kill -TERM -- -$!", "handle", 137)));

TEST_F(NpuHost, CapturesALaunchProbedOrNot) {
  MakeUnprobed();
  const auto ints = [](std::vector<int> values) {
    return std::string(reinterpret_cast<const char*>(values.data()), 4 * values.size());
  };
  for (const std::string image : {"probed.o", "unprobed.o"}) {
    fs::remove_all(Path("capture"));
    EXPECT_THAT(Run("twice wait", "--capture-launch twi", "", image).err,
                HasSubstr("capture/case.json\n"));
    EXPECT_EQ(nlohmann::json::parse(Read("capture/case.json")), R"({
        "symbol": "twice", "blocks": 2, "kernel_type": "vector",
        "arguments": [
          {"name": "arg0", "file": "arg0.bin"},
          {"name": "arg1", "file": "arg1.bin", "unwritten": [[0, 16]], "expected": "arg1.expected.bin"},
          {"name": "arg2", "file": "arg2.bin", "pointers": [{"at": 8, "in": "block3", "offset": 32}]}],
        "memory": [{"name": "block3", "file": "block3.bin"}]})"_json);
    EXPECT_EQ(Read("capture/arg0.bin"), ints({1, 2, 3, 4}));
    EXPECT_EQ(Read("capture/arg1.expected.bin"), ints({2, 4, 6, 8}));
  }
  EXPECT_THAT(Run("twice", "--capture-launch twi").err, HasSubstr("capture is in the way"));

  Run("inline wait", "--capture-launch tiled --launch-skip 1 --capture-to tiled");
  EXPECT_EQ(nlohmann::json::parse(Read("tiled/case.json")), R"({
      "symbol": "tiled_7", "blocks": 2, "tiling_key": 7, "kernel_type": "vector",
      "arguments": [{"name": "arg0", "file": "arg0.bin"}], "tiling": "tiling.bin"})"_json);
  EXPECT_EQ(Read("tiled/tiling.bin"), "\1\2\3\4\5\6\7\10");
  EXPECT_THAT(Run("plain:1", "--capture-launch other --capture-to other").err,
              HasSubstr("no launch was captured"));
}

TEST_F(NpuHost, DoctorSaysWhatItFindsAndWhatToDo) {
  Write("cann/x86_64-linux/ascend_toolkit_install.info", "package_name=toolkit\nversion=9.1.0\n");
  fs::create_symlink(BuildPath("lib/npusan/simulator/cann-9.1"), Path("cann/lib64"));
  const Outcome well = Script("./npusan doctor --buffer-size 1 -- ./program probed.o plain:1 wait");
  EXPECT_EQ(well.status, 0) << well;
  EXPECT_THAT(well.out, AllOf(HasSubstr("9.1.0 in cann"), HasSubstr("26.0.0, from the toolkit"),
                              HasSubstr("aclrtXImpl in libacl_rt_impl.so"), HasSubstr("Ascend910B"),
                              HasSubstr("the hooks saw"), HasSubstr("found the overrun"),
                              HasSubstr("plain has records in 1 of 1 launch")));
  SetToolkit("27.0.0");
  const Outcome ill = Script("./npusan doctor --runtime missing.so -- ./program probed.o plain:1");
  EXPECT_EQ(ill.status, 1);
  EXPECT_THAT(ill.out, AllOf(HasSubstr("FAILED  probe layout"), HasSubstr("--probe-layout (26.0.0"),
                             HasSubstr("FAILED  runtime"), HasSubstr("-> install the NPU's driver"),
                             HasSubstr("--cce-enable-sanitizer")));
}

// The collector, the hooks and the program are all aarch64 code.
TEST_F(NpuHost, ARecordingOnAarch64GivesTheSameReport) {
  const char* cross = std::getenv("NPUSAN_CROSS_BUILD");
  if (cross == nullptr) GTEST_SKIP() << "./dev test-aarch64 builds for aarch64 and runs this";
  const std::string built = absl::StrCat(cross, "/test");
  const std::string qemu = absl::StrCat("qemu-aarch64 -L '", cross, "/sysroot' ");
  const auto expect_the_same = [&](const std::string& steps, int status) {
    const Outcome native = Run(steps);
    const std::string report = Check(status);
    fs::remove(Path("trace.npt"));
    // Without binfmt_misc the program needs a qemu of its own, which has to pass the hooks on.
    const Outcome emulated = Script(absl::StrCat(
        qemu, "'", built, "/bin/record_only' record --buffer-size 1 ", qemu, "-E LD_PRELOAD='",
        built, "/lib/libnpusan_recorder.so' '", built, "/tests/npu_host/mock_program' '", built,
        "/tests/npu_host/libmock_kernels.so' ", steps));
    EXPECT_EQ(emulated.status, 0) << emulated;
    EXPECT_EQ(emulated.err, native.err);
    EXPECT_EQ(Check(status), report);
  };
  expect_the_same("host inline loop:9 wait free reset", 0);
  expect_the_same("host inline overrun:64 loop:9 free event stuck:2 fault:0 wait", 1);
  EXPECT_THAT(Kinds(), ::testing::IsSupersetOf({"out-of-bounds", "use-after-free"}));
}

}  // namespace
}  // namespace npusan::testing
