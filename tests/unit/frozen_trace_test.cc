// A trace of a released format must open, whole, in every later release. The files under
// tests/frozen are never written again: a new format version adds a folder of its own.
#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "analyzer/driver/analyze.h"
#include "common/system/files.h"
#include "common/trace/frames.h"
#include "gmock/gmock.h"
#include "proto/trace.pb.h"
#include "tests/support/tools.h"
#include "tests/support/trace_text.h"

namespace npusan::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::IsSubsetOf;

std::set<fs::path> Frozen(const std::string& extension) {
  std::set<fs::path> paths;
  for (const auto& entry : fs::recursive_directory_iterator(SourcePath("tests/frozen"))) {
    if (entry.path().extension() == extension) paths.insert(entry.path());
  }
  EXPECT_FALSE(paths.empty());
  return paths;
}

Words Lines(const std::string& text) { return absl::StrSplit(text, '\n', absl::SkipEmpty()); }

// The text of a site has its id's name and the names of its operands, and every-event.trace has a
// site for each id. So this fails if one of them changes its meaning.
TEST(FrozenTrace, EachGivesItsEventsAndFindings) {
  for (fs::path path : Frozen(".trace")) {
    SCOPED_TRACE(path);
    const std::shared_ptr<const Trace> trace = Trace::Open(path).value();
    EXPECT_EQ(EventsText(*trace), ReadFile(path.replace_extension(".events")).value());
    Report report = Analyze(trace, "");
    // The stored findings are those of the other checkers.
    const auto is_watch = [](const Finding& finding) { return finding.kind->checker == "watch"; };
    EXPECT_EQ(std::erase_if(report.findings, is_watch), path.stem() == "watched_training" ? 1 : 0);
    EXPECT_EQ(FindingsText(report) + (report.complete() ? "complete\n" : "incomplete\n"),
              ReadFile(path.replace_extension(".findings")).value());
  }
}

// Each field or enumerator with its type and number, after the name of its message.
std::set<std::string> FieldsOf(const fs::path& schema) {
  std::set<std::string> fields;
  std::string message;
  for (const std::string& line : Lines(ReadFile(schema).value())) {
    const std::string code(absl::StripAsciiWhitespace(line.substr(0, line.find("//"))));
    if (code.starts_with("message ")) message = code;
    if (!message.empty() && code.ends_with(';')) fields.insert(message + code);
  }
  return fields;
}

TEST(FrozenTrace, FieldNumbersKeepTheirMeaning) {
  for (const fs::path& schema : Frozen(".proto")) {
    EXPECT_THAT(FieldsOf(schema), IsSubsetOf(FieldsOf(SourcePath("proto/trace.proto"))));
  }
}

std::string FrameOf(const proto::Chunk& chunk) {
  proto::Trace frame;
  *frame.add_chunks() = chunk;
  return CompressFrame(frame.SerializeAsString());
}

// Calls visit(columns) with the events of `reader` in runs of two.
template <typename Reader, typename Visit>
void Split(Reader& reader, Visit&& visit) {
  ColumnEncoder encoder;
  for (ColumnDecoder::Event event;;) {
    for (int i = 0; i < 2 && reader.Next(event); ++i) {
      encoder.Add(event.site, {event.operands, event.operand_count}, event.list);
    }
    if (encoder.empty()) return;
    visit(encoder.Finish());
  }
}

Words FramesOfCalls(const Trace& trace) {
  Words frames;
  for (const CallLog::Run& run : trace.call_log.runs) {
    proto::Chunk chunk;
    chunk.mutable_calls()->set_process(run.process);
    chunk.mutable_calls()->set_thread(run.thread);
    ColumnDecoder decoder;
    decoder.Start(run.columns);
    Split(decoder, [&](const std::string& columns) {
      chunk.mutable_calls()->set_columns(columns);
      frames.push_back(FrameOf(chunk));
    });
  }
  return frames;
}

Words FramesOfInstructions(const Trace& trace) {
  Words frames;
  uint32_t number = 0;
  for (const InstructionChunk& whole : ChunksIn(trace.index)) {
    if (whole.number == 0) number = 0;
    proto::Chunk chunk;
    proto::Instructions& part = *chunk.mutable_instructions();
    part.set_launch(whole.launch);
    part.set_core(whole.core);
    ChunkReader reader;
    reader.Start(whole);
    Split(reader, [&](const std::string& columns) {
      part.set_number(number++);
      part.set_columns(columns);
      frames.push_back(FrameOf(chunk));
    });
  }
  return frames;
}

// If a cut takes the write of a race, its read is still at fault: no write came before it.
Words FindingsOrTheirStarts(const Report& report) {
  Words findings;
  for (const std::string& line : Lines(FindingsText(report))) {
    findings.push_back(line);
    const Words words = absl::StrSplit(line, ' ');
    for (size_t i = 2; i < words.size() && line.starts_with("error race"); ++i) {
      findings.push_back("error uninitialized-read " + words[i]);
    }
  }
  return findings;
}

// A real file has few frames, so most cuts lose everything. This gives it a frame for every two
// events, with either the calls or the instructions ahead, and tries a cut after each.
TEST(FrozenTrace, NoCutCausesAFindingOrPasses) {
  for (const fs::path& path : Frozen(".trace")) {
    if (path.stem() == "every-event") continue;
    const std::string file = ReadFile(path).value();
    const Report sound = Analyze(Trace::Parse(file).value(), "");
    const Words all = FindingsOrTheirStarts(sound);
    proto::Trace whole, definitions;
    FrameReader reader = FrameReader::Open(file).value();
    for (std::string contents; reader.Next(contents);) whole.MergeFromString(contents);
    for (const proto::Chunk& chunk : whole.chunks()) {
      if (chunk.has_calls() || chunk.has_instructions() || chunk.has_bundle()) continue;
      if (!chunk.has_end()) *definitions.add_chunks() = chunk;
    }
    const std::array frames{FramesOfCalls(*sound.trace), FramesOfInstructions(*sound.trace)};
    for (const size_t first : {0, 1}) {
      std::string start = MakeHeader() + CompressFrame(definitions.SerializeAsString());
      for (const std::string& frame : frames[first]) start += frame;
      for (const std::string& frame : frames[1 - first]) {
        const Report report = Analyze(Trace::Parse(start).value(), "");
        ASSERT_FALSE(report.complete());
        ASSERT_THAT(Lines(FindingsText(report)), IsSubsetOf(all)) << path << start.size();
        start += frame;
      }
    }
  }
}

}  // namespace
}  // namespace npusan::testing
