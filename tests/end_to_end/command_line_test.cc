// What the commands print, and their exit statuses, on good and bad input.
#include "gmock/gmock.h"
#include "tests/support/tools.h"
#include "tests/support/trace_builder.h"

namespace npusan::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class CommandLine : public ToolTest {
 protected:
  static void ExpectOneLine(const Outcome& outcome, int status, const std::string& cause) {
    EXPECT_EQ(outcome.status, status) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome;
  }

  static std::string SmallTrace(bool has_race, uint32_t exit_status = 0) {
    TraceBuilder trace;
    const uint64_t data = trace.Zeroed(256);
    trace.Launch({2, 0, 1}, [&](CoreBuilder& core) {
      core.At(17).Load(0, data, 256);
      if (!has_race) core.Sync(Pipe::kMte2, Pipe::kVector);
      core.At(22).Double(256, 0);
    });
    return trace.Finish(exit_status);
  }
};

TEST_F(CommandLine, RunReportsTheFaultySampleAndPassesItsTwin) {
  const Outcome faulty = Npusan({"run", SourcePath("samples/scale/faulty.asc")});
  EXPECT_EQ(faulty.status, 1) << faulty;
  EXPECT_THAT(
      faulty.out,
      AllOf(::testing::StartsWith("32768 of 32768 results are right\nerror[race]: "),
            HasSubstr("4096 bytes at offset 0 of UB"),
            HasSubstr("vector cores 0-7; launch 1 (Scale)"), HasSubstr("10 | vmuls(tile, tile"),
            HasSubstr("fix: add set_flag(PIPE_MTE2, PIPE_V, id) and wait_flag(PIPE_MTE2, PIPE_V, "
                      "id) just before "),
            HasSubstr("1 launch (0 without probes), 160 instructions"), Not(HasSubstr("\x1b")),
            ::testing::EndsWith("FAILED: 1 error, 0 warnings\n")));
  EXPECT_THAT(faulty.err, HasSubstr("faulty.npt"));
  EXPECT_THAT(Npusan({"info", "faulty.npt"}).out,
              HasSubstr("Scale: 1 launch (0 without probes), 160 instructions"));
  EXPECT_THAT(Npusan({"dump", "faulty.npt"}).out,
              HasSubstr("core 7: vmuls.f32(dst=0, src=0, scalar=0x40000000, repeats=16"));
  const Outcome correct =
      Npusan({"run", SourcePath("samples/scale/correct.asc"), "--trace", "a.npt", "--", "-o"});
  EXPECT_EQ(correct.status, 0);
  EXPECT_EQ(correct.err, "npusan: the trace is in a.npt\n");
}

TEST_F(CommandLine, ATraceIsZstandardFramesOfProtobuf) {
  Write("trace.npt", SmallTrace(false));
  const Outcome decoded = Shell(
      {"sh", "-c", R"(zstd -dc trace.npt | protoc -I "$0" --decode=npusan.proto.Trace trace.proto)",
       SourcePath("proto")});
  EXPECT_THAT(decoded.out, AllOf(HasSubstr("Ascend910B1"), HasSubstr("bundle {"))) << decoded;
}

TEST_F(CommandLine, AFileThatIsNoTraceIsNamed) {
  Write("notes.txt", "not a trace at all");
  Write("empty.npt", "");
  for (const char* command : {"check", "info", "dump"}) {
    ExpectOneLine(Npusan({command, "missing.npt"}), 2, "missing.npt: No such file");
    ExpectOneLine(Npusan({command, "notes.txt"}), 2, "notes.txt is not an npusan trace");
    ExpectOneLine(Npusan({command, "empty.npt"}), 2, "empty.npt is empty");
  }
}

TEST_F(CommandLine, BadUsageIsNamed) {
  ExpectOneLine(Npusan({"chek"}), 2, "chek");
  ExpectOneLine(Npusan({"check", "-t", "nocheck", "a.npt"}), 2, "nocheck");
  ExpectOneLine(Npusan({"record"}), 2, "program");
  ExpectOneLine(Npusan({"run", "add.asc", "--size=1"}), 2, "the program's arguments go after --");
  ExpectOneLine(Npusan({"run", "add", "--fromat=json", "--"}), 2, "put --fromat=json before add");
  Write("add.asc", "int main() {}");
  ExpectOneLine(Npusan({"record", "-o", "add.asc", "true"}), 2,
                "add.asc exists and is not a trace");
  ExpectOneLine(Npusan({"cc", "add.asc", "-o", "./add.asc"}), 2, "overwrite the source add.asc");
  ExpectOneLine(Npusan({"record", "add.asc"}), 2, "the file in this folder is ./add.asc");
  ExpectOneLine(Npusan({"cc", "missing.asc"}), 2, "missing.asc: No such file");
  ExpectOneLine(Npusan({"record", "-o", "no/folder.npt", "true"}), 2,
                "no/folder.npt: No such file");
}

TEST_F(CommandLine, AProgramWithoutNpuCallsIsNoPass) {
  const Outcome recorded = Npusan({"record", "sh", "-c", "echo out"});
  ExpectOneLine(recorded, 0, "nothing was recorded");
  EXPECT_EQ(recorded.out, "out\n");
  const Outcome checked = Npusan({"check", "trace.npt"});
  EXPECT_EQ(checked.status, 3);
  EXPECT_THAT(checked.out, HasSubstr("nothing was recorded"));
  Write("report.xml", "an earlier pass");
  ExpectOneLine(Npusan({"run", "-o", "report.xml", "true"}), 3, "nothing was recorded");
  EXPECT_THAT(Read("report.xml"), HasSubstr("nothing was recorded"));
}

TEST_F(CommandLine, RecordTurnsOffTheTaskQueueOfPyTorch) {
  EXPECT_EQ(Npusan({"record", "sh", "-c", "echo $TASK_QUEUE_ENABLE"}).out, "0\n");
  const auto with_queue = [&](const std::string& option) {
    return Shell({"env", "TASK_QUEUE_ENABLE=2", BuildPath("bin/npusan"), "record", option, "env"});
  };
  EXPECT_THAT(with_queue("--").err, HasSubstr("TASK_QUEUE_ENABLE is 0 for this run"));
  EXPECT_THAT(with_queue("--keep-task-queue").out, HasSubstr("TASK_QUEUE_ENABLE=2\n"));
}

TEST_F(CommandLine, AnEarlierTraceIsNeitherLostNorTakenForANewOne) {
  const std::string good = SmallTrace(false);
  Write("trace.npt", good);
  ExpectOneLine(Npusan({"record", "./missing"}), 2, "cannot start ./missing: No such file");
  EXPECT_EQ(Npusan({"check", "trace.npt"}).status, 2);
  EXPECT_EQ(Read("trace.npt.previous"), good);
  Write("trace.npt", good);
  ExpectOneLine(Npusan({"record", "true"}), 0, "the earlier trace is now trace.npt.previous");
  EXPECT_EQ(Npusan({"check", "trace.npt"}).status, 3);
  ExpectOneLine(Npusan({"record", "sh", "-c", "exit 7"}), 7, "nothing was recorded");
  ExpectOneLine(Npusan({"run", "--trace", "trace.npt", "true"}), 3, "nothing was recorded");
  EXPECT_EQ(Read("trace.npt.previous"), good);
  EXPECT_EQ(Shell({"ls"}).out, "trace.npt\ntrace.npt.previous\n");
}

TEST_F(CommandLine, ADeadlockInTheBaselineIsNoPass) {
  TraceBuilder trace;
  trace.Launch({1, 0, 1},
               [](CoreBuilder& core) { core.At(1).Wait(Pipe::kMte2, Pipe::kVector).Fill(0); });
  Write("stuck.npt", trace.Finish());
  EXPECT_EQ(Npusan({"check", "stuck.npt", "-o", "known.json"}).status, 1);
  EXPECT_EQ(Npusan({"check", "stuck.npt", "--baseline", "known.json"}).status, 3);
}

TEST_F(CommandLine, StatusFollowsTheVerdict) {
  Write("clean.npt", SmallTrace(false));
  Write("racy.npt", SmallTrace(true));
  Write("failed.npt", SmallTrace(false, 5));
  Write("cut.npt", SmallTrace(false).substr(0, SmallTrace(false).size() - 1));
  EXPECT_EQ(Npusan({"check", "clean.npt"}).status, 0);
  EXPECT_EQ(Npusan({"check", "racy.npt"}).status, 1);
  EXPECT_EQ(Npusan({"check", "-t", "memcheck", "--tool=syncheck", "racy.npt"}).status, 0);
  EXPECT_EQ(Npusan({"check", "failed.npt"}).status, 3);
  EXPECT_EQ(Npusan({"check", "cut.npt"}).status, 3);
}

TEST_F(CommandLine, AnInstructionThatTheSimulatorLacksStopsItByName) {
  Write("lacks.asc", R"(#include "case.h"
NPUSAN_UNSUPPORTED(vfuture)
__global__ __vector__ void Kernel() {
  vfuture(UB_FLOATS(0));
}
int main() {
  Device device;
  Kernel<<<1, nullptr, device.stream>>>();
}
)");
  ASSERT_EQ(Compile("lacks.asc").status, 0);
  const Outcome recorded = Record();
  EXPECT_NE(recorded.status, 0);
  EXPECT_THAT(recorded.err, AllOf(HasSubstr("vfuture"), HasSubstr("lacks.asc:4")));
  EXPECT_EQ(Npusan({"check", "trace.npt"}).status, 3);
}

}  // namespace
}  // namespace npusan::testing
