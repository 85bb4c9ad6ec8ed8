// What a reader does with the trace of a newer writer, and with one that is past a limit.
#include "analyzer/report/detach.h"
#include "analyzer/report/formats.h"
#include "analyzer/views/summary.h"
#include "common/trace/frames.h"
#include "common/trace/limits.h"
#include "gmock/gmock.h"
#include "proto/trace.pb.h"
#include "tests/support/trace_builder.h"

namespace npusan::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// Field 99, with the bytes "x".
const std::string kNewField = "\x9a\x06\x01x";

// A racy trace as messages that a test can change.
class TraceFormat : public ::testing::Test {
 protected:
  TraceFormat() {
    TraceBuilder builder;
    const uint64_t data = builder.Zeroed(256);
    builder.Launch({1, 0, 1}, [&](CoreBuilder& core) {
      core.At(1).Load(0, data, 256).At(2).Double(256, 0).At(3).Barrier(Pipe::kAll);
    });
    std::string contents;
    const std::string file = builder.Finish();
    FrameReader::Open(file)->Next(contents);
    trace.ParseFromString(contents);
    trace.mutable_chunks()->RemoveLast();
    header.set_version(1);
    header.set_oldest_reader(1);
  }

  std::string File(const std::vector<std::string>& more_frames = {}) const {
    const std::string payload = "npusan\r\n" + CompressFrame(header.SerializeAsString());
    std::string file = "\x5e\x2a\x4d\x18" + std::string{char(payload.size()), 0, 0, 0} + payload;
    file += CompressFrame(trace.SerializeAsString());
    for (const std::string& contents : more_frames) file += CompressFrame(contents);
    proto::Trace last;
    last.add_chunks()->mutable_end()->set_frames(2 + more_frames.size());
    return file + skippable + CompressFrame(last.SerializeAsString()) + std::string(Trailer());
  }
  Report Check() const { return Analyze(Trace::Parse(File()).value(), ""); }
  std::string Refusal(const std::vector<std::string>& more_frames = {}) const {
    return std::string(Trace::Parse(File(more_frames)).status().message());
  }
  proto::Chunk& First(const std::function<bool(const proto::Chunk&)>& is_it) {
    return *std::ranges::find_if(*trace.mutable_chunks(), is_it);
  }

  proto::Header header;
  proto::Trace trace;
  std::string skippable;
};

TEST_F(TraceFormat, UnknownFieldsAndSkippableFramesChangeNoVerdictAndAreMentioned) {
  header.set_version(2);
  skippable = std::string("\x53\x2a\x4d\x18\x02\0\0\0ab", 10);
  trace.MergeFromString(kNewField);
  proto::Instructions& more = *trace.add_chunks()->mutable_instructions();
  more.set_launch(99);
  more.MergeFromString(kNewField);
  for (proto::Chunk& chunk : *trace.mutable_chunks()) {
    chunk.MergeFromString(kNewField);
    if (chunk.has_site()) chunk.mutable_site()->MergeFromString(kNewField);
    if (chunk.has_calls()) chunk.mutable_calls()->MergeFromString(kNewField);
    if (chunk.has_bundle()) chunk.mutable_bundle()->MergeFromString(kNewField);
  }
  const Report report = Check();
  EXPECT_THAT(Found(report), ElementsAre("race 1 2"));
  EXPECT_THAT(report.gaps, IsEmpty());
  const auto mentions_it = HasSubstr("note: the trace has format version 2, so fields");
  EXPECT_THAT(TextReport(Detach(report, {}), {}), mentions_it);
  EXPECT_THAT(TextSummary(Summarize(*report.trace)), mentions_it);
  header.set_version(1);
  EXPECT_THAT(TextReport(Detach(Check(), {}), {}), ::testing::Not(HasSubstr("note:")));
}

TEST_F(TraceFormat, UnknownChunksCallsAndInstructionsAreNamedAndTheRestIsChecked) {
  trace.add_chunks()->MergeFromString(kNewField);
  const auto has = [](Op op) {
    return [=](auto& c) { return c.site().instruction() == Index(op); };
  };
  First(has(Op::pipe_barrier)).mutable_site()->set_instruction(60000);
  First([](auto& chunk) { return chunk.site().has_call(); }).mutable_site()->set_call(60001);
  const Report report = Check();
  EXPECT_THAT(Found(report), ElementsAre("race 1 2"));
  EXPECT_THAT(report.gaps, Contains(HasSubstr("1 records of a newer npusan were skipped")));
  EXPECT_THAT(report.gaps,
              Contains(HasSubstr("instruction 60000 of a newer npusan at test.asc:3")));
  EXPECT_THAT(report.gaps, Contains(HasSubstr("call 60001 of a newer npusan")));
}

TEST_F(TraceFormat, OneThatNeedsANewerReaderNamesItsVersion) {
  header.set_version(9);
  header.set_oldest_reader(7);
  EXPECT_THAT(Refusal(), HasSubstr("needs an npusan that reads format version 7"));
}

TEST_F(TraceFormat, FramesThatDecompressToTooMuchAreRefused) {
  const std::string zeros(limits::kFrameBytes * 3 / 4, '\0');
  EXPECT_THAT(Refusal({zeros, zeros}), HasSubstr("decompresses to"));
  EXPECT_THAT(Refusal({zeros + zeros}), HasSubstr("bytes in one frame"));
}

TEST_F(TraceFormat, DeepStacksAndHugeChipsAreRefused) {
  const proto::Trace sound = trace;
  proto::Stack& stack = *First(&proto::Chunk::has_stack).mutable_stack();
  while (stack.frames_size() <= static_cast<int>(limits::kStackFrames)) stack.add_frames();
  EXPECT_THAT(Refusal(), HasSubstr("1025 frames in one call stack; the limit is 1024"));
  stack.mutable_frames(0)->set_file(std::string(limits::kDefinitionBytes, 'x'));
  EXPECT_THAT(Refusal(), HasSubstr("bytes in one definition"));
  trace = sound;
  First(&proto::Chunk::has_chip).mutable_chip()->set_capacity(2, limits::kCapacity + 1);
  EXPECT_THAT(Refusal(), HasSubstr("bytes in one on-chip memory"));
  First(&proto::Chunk::has_chip).mutable_chip()->set_cube_cores(limits::kCores + 1);
  EXPECT_THAT(Refusal(), HasSubstr("cores of one kind"));
}

TEST_F(TraceFormat, ChunksThatClaimTooMuchAreRefused) {
  const proto::Trace sound = trace;
  First(&proto::Chunk::has_bundle).mutable_bundle()->set_columns("\xff\xff\x0f");
  EXPECT_THAT(Refusal(), HasSubstr("items in one bundle"));
  trace = sound;
  trace.add_chunks()->mutable_instructions()->set_columns("\xff\xff\xff\x7f");
  EXPECT_THAT(Refusal(), HasSubstr("events in one chunk"));
  trace = sound;
  First(&proto::Chunk::has_calls).mutable_calls()->set_columns("\x01\xff\xff\xff\x7f");
  EXPECT_THAT(Refusal(), HasSubstr("list items in one chunk"));
}

TEST_F(TraceFormat, ABundleThatContradictsItselfIsNoPass) {
  proto::Bundle& bundle = *First(&proto::Chunk::has_bundle).mutable_bundle();
  bundle.mutable_columns()->resize(bundle.columns().size() / 2);
  EXPECT_THAT(Check().gaps, Contains(HasSubstr("the records of a launch end before")));
  ColumnEncoder index;
  index.Add(0, std::array<uint64_t, kBundleOperands>{7, 0, 1000});
  bundle.set_index(index.Finish());
  EXPECT_THAT(Check().gaps, Contains(HasSubstr("damaged")));
}

TEST_F(TraceFormat, MillionsOfCallsInAFewBytesAreRefused) {
  const proto::Site site = First([](auto& chunk) { return chunk.site().has_call(); }).site();
  ColumnEncoder calls;
  while (!calls.full()) calls.Add(site.id(), std::vector<uint64_t>(site.operands()));
  const std::string columns = calls.Finish();
  for (int i = 0; i < 1000; ++i) trace.add_chunks()->mutable_calls()->set_columns(columns);
  EXPECT_THAT(Refusal(), HasSubstr("bytes of calls, definitions and chunks"));
}

TEST(TraceLimits, AChunkGetsNoMemoryForSitesThatItOnlyClaims) {
  ColumnDecoder decoder;
  decoder.Start(std::string("\x01\x00\x80\x80\x04", 5));
  EXPECT_TRUE(decoder.malformed());
  EXPECT_LT(decoder.bytes_held(), 1000);
}

TEST(TraceLimits, TensOfThousandsOfWaitingCoresAreRefused) {
  TraceBuilder trace;
  trace.Launch({20000, 0, 1}, [](CoreBuilder& core) { core.WaitForCores(1); });
  EXPECT_THAT([&] { trace.Check(); },
              ::testing::ThrowsMessage<std::length_error>(HasSubstr("unfinished cores")));
}

TEST(TraceLimits, AnAccessOfAbsurdCountsOrStridesIsNoPass) {
  for (const auto& [repeats, stride] :
       {std::pair<uint64_t, uint64_t>{1 << 30, 0}, {8, 1UL << 57}}) {
    TraceBuilder trace;
    trace.Launch({1, 0, 1}, [&, repeats = repeats, stride = stride](CoreBuilder& core) {
      core.Issue(Op::vector_dup, {0, 0, repeats, 1, 1, stride, 0});
    });
    EXPECT_EQ(VerdictOf(trace.Check()), Verdict::kIncomplete) << repeats;
  }
  TraceBuilder trace;
  const uint64_t data = trace.Zeroed(256);
  trace.Add(Call::aclrtMemcpy2d, {data, 0, data + 64, 0, 32, 1UL << 50, 3});
  EXPECT_EQ(VerdictOf(trace.Check()), Verdict::kIncomplete);
}

}  // namespace
}  // namespace npusan::testing
