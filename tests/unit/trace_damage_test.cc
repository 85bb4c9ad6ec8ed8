// A cut or damaged trace never passes as clean, and never causes a finding.
#include "analyzer/driver/analyze.h"
#include "analyzer/driver/check_traces.h"
#include "common/process/process.h"
#include "common/system/files.h"
#include "common/trace/frames.h"
#include "gmock/gmock.h"
#include "proto/trace.pb.h"
#include "tests/support/trace_builder.h"
#include "tests/support/trace_text.h"

namespace npusan::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSubsetOf;
using ::testing::Not;

// Each chunk has a frame of its own, so that damage leaves some of them.
std::string SmallTrace(bool is_faulty) {
  TraceBuilder builder;
  const uint64_t data = builder.Unwritten(256);
  for (uint32_t line = 1; line <= 2; ++line) {
    builder.In(1).Launch({2, 0, 1}, [&](CoreBuilder& core) {
      if (is_faulty) core.At(line).Fill(1 << 20).At(0);
      if (core.number == 0) core.Fill(0).Sync(Pipe::kVector, Pipe::kMte3).Store(data, 0, 256);
      core.Signal(Pipe::kMte3, 0, 1).WaitForCores(1).Load(512, data, 256);
    });
    builder.Flush();
  }
  builder.In(1).Synchronize();
  builder.ReadBack(data, 256);
  std::string file = MakeHeader();
  const std::string packed = builder.Finish();
  FrameReader reader = FrameReader::Open(packed).value();
  proto::Trace whole;
  for (std::string contents; reader.Next(contents);) whole.MergeFromString(contents);
  whole.mutable_chunks()->rbegin()->mutable_end()->set_frames(whole.chunks_size());
  for (const proto::Chunk& chunk : whole.chunks()) {
    proto::Trace frame;
    *frame.add_chunks() = chunk;
    file += CompressFrame(frame.SerializeAsString());
  }
  return file + std::string(Trailer());
}

// Returns how many findings survive.
size_t ExpectRefusedIncompleteOrAlike(const std::string& file, const Report& sound,
                                      const std::string& cause, const std::string& other_cause) {
  auto trace = Trace::Parse(file);
  std::string said(trace.status().message());
  size_t survivors = 0;
  if (trace.ok()) {
    const Report report = Analyze(*std::move(trace), "");
    EXPECT_THAT(Found(report), IsSubsetOf(Found(sound)));
    if (report.complete()) {
      EXPECT_EQ(EventsText(*report.trace), EventsText(*sound.trace));
      EXPECT_EQ(cause, "damaged");
      return 0;
    }
    said = report.gaps[0];
    survivors = report.findings.size();
  }
  EXPECT_THAT(said, AllOf(HasSubstr(cause), Not(HasSubstr(other_cause))));
  return survivors;
}

TEST(TraceDamage, EveryCutAndEveryChangedByteIsNamedAndCausesNoFinding) {
  for (const bool is_faulty : {false, true}) {
    const std::string file = SmallTrace(is_faulty);
    const Report sound = Analyze(Trace::Parse(file).value(), "");
    ASSERT_TRUE(sound.complete());
    std::set<size_t> survivors;
    for (size_t at = 0; at < file.size() && !HasFailure(); ++at) {
      SCOPED_TRACE(at);
      if (at != 0) {
        survivors.insert(
            ExpectRefusedIncompleteOrAlike(file.substr(0, at), sound, "cut", "damaged"));
      }
      for (const int bits : {0x01, 0x24, 0xff}) {
        std::string changed = file;
        changed[at] = static_cast<char>(changed[at] ^ bits);
        survivors.insert(ExpectRefusedIncompleteOrAlike(changed, sound, "damaged", "cut"));
      }
    }
    EXPECT_EQ(survivors.size(), is_faulty ? 3 : 1);
  }
}

TEST(Verdict, HidingADeadlockLeavesNoPass) {
  TraceBuilder trace;
  trace.Launch({1, 0, 1},
               [](CoreBuilder& core) { core.Wait(Pipe::kMte2, Pipe::kVector).Fill(1 << 20); });
  const Report report =
      Analyze(Trace::Parse(trace.Finish()).value(), "", {.checkers = {"memcheck"}});
  EXPECT_EQ(VerdictOf(report), Verdict::kIncomplete);
}

TEST(Verdict, HidingADeadlockOfAnotherBlockLeavesNoPass) {
  const ScratchFolder scratch = ScratchFolder::Make().value();
  const std::string path = scratch.path() / "trace.npt";
  for (const bool is_stuck : {false, true}) {
    TraceBuilder trace;
    trace.Launch({2, 0, 1}, [&](CoreBuilder& core) {
      if (is_stuck && core.number == 1) core.Wait(Pipe::kMte2, Pipe::kVector);
      core.Fill(0);
    });
    ASSERT_TRUE(WriteFile(path, trace.Finish()).ok());
    CheckPlan plan;
    plan.block = 0;
    EXPECT_EQ(CheckTraces({path}, plan).verdict(),
              is_stuck ? Verdict::kIncomplete : Verdict::kPassed);
  }
}

TEST(Verdict, ADeadlockExcusesOnlyWhatItsLaunchCouldHaveWritten) {
  for (const bool is_argument : {true, false}) {
    TraceBuilder trace;
    const uint64_t other = trace.Zeroed(8), data = trace.Unwritten(256);
    trace.Launch({1, 0, 1}, [](CoreBuilder& core) { core.Wait(Pipe::kMte2, Pipe::kVector); }, 0,
                 {0, {{is_argument ? data : other, 0}}, {}});
    trace.Synchronize();
    trace.ReadBack(data, 256);
    EXPECT_EQ(trace.Check().findings.size(), is_argument ? 1 : 2);
  }
}

TEST(Verdict, ARefusedLaunchIsNoPass) {
  // Only a bad parameter is surely the program's fault.
  for (const auto& [status, verdict] :
       {std::pair{107000, Verdict::kFailed}, {207001, Verdict::kIncomplete}}) {
    TraceBuilder trace;
    trace.Zeroed(256);
    trace.Add(Call::aclrtLaunchKernelWithHostArgs, {1, 0, 0}, status);
    EXPECT_EQ(VerdictOf(trace.Check()), verdict);
  }
}

TEST(TraceDamage, ALaunchWhoseRecordsStopMayHaveWrittenThroughAPointerThatItLoaded) {
  for (const bool is_cut : {true, false}) {
    TraceBuilder trace;
    const uint64_t table = trace.Zeroed(8), data = trace.Unwritten(256);
    // The second launch leaves undefined bytes behind those that the first is taken to define.
    for (const bool stops : {is_cut, false, is_cut}) {
      const auto body = [&](CoreBuilder& core) {
        core.is_cut = stops;
        if (!stops) core.Fill(0).Barrier(Pipe::kAll).Store(data, 128, 256);
      };
      trace.Launch({1, 0, 1}, body, 0, {0, {{table, 0}}, {}});
    }
    trace.Synchronize();
    trace.ReadBack(data + 128, 128);
    EXPECT_EQ(trace.Check().findings.size(), is_cut ? 0 : 1);
  }
}

TEST(TraceDamage, ACoreWhoseRecordsStopIsNoDeadlockOfTheOthers) {
  TraceBuilder trace;
  const uint64_t data = trace.Unwritten(256);
  trace.Launch({2, 0, 1}, [&](CoreBuilder& core) {
    core.Fill(0);
    core.is_cut = core.number == 1;
    if (!core.is_cut) core.Signal(Pipe::kMte3, 0, 1).WaitForCores(1);
  });
  trace.Synchronize();
  trace.ReadBack(data, 256);
  const Report report = trace.Check();
  EXPECT_THAT(Found(report), IsEmpty());
  EXPECT_EQ(VerdictOf(report), Verdict::kIncomplete);
}

}  // namespace
}  // namespace npusan::testing
