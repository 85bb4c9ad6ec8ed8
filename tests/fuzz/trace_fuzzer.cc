// The trace's reader, `info` and `dump`. Inputs are trace files, and most mutations change what is
// inside a frame and give it a right checksum.
#include <sstream>

#include "analyzer/views/summary.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/fuzz/loose_trace.h"
#include "tests/support/all_calls.h"

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  using namespace npusan;
  std::vector<std::string> frames = fuzz::FramesOf({reinterpret_cast<char*>(data), size});
  if (frames.empty() || seed % 8 == 0) return LLVMFuzzerMutate(data, size, most);
  fuzz::MutateBytes(frames[seed / 8 % frames.size()]);
  return fuzz::Replace(data, size, most, fuzz::FileOf(frames));
}

NPUSAN_FUZZ_TARGET(file) {
  using namespace npusan;
  const auto trace = Trace::Parse(std::string(file));
  if (!trace.ok()) return;
  // A few bytes may rightly hold a million events, which take their time.
  constexpr uint64_t kMostEvents = 4096;
  uint64_t events = (*trace)->call_log.calls;
  for (const IndexEntry& entry : (*trace)->index) events += entry.events;
  if (events > kMostEvents) return;
  for (const HostCall& call : testing::AllCalls(**trace)) events += call.list.size();
  ChunkReader reader;
  for (const InstructionChunk& chunk : ChunksIn((*trace)->index)) {
    reader.Start(chunk);
    for (ColumnDecoder::Event event; events <= kMostEvents && reader.Next(event);) {
      events += event.list.size();
    }
  }
  if (events > kMostEvents) return;
  const Summary summary = Summarize(**trace);
  fuzz::Require((*trace)->exit_status || !summary.gaps.empty(), "a file with no end has a gap");
  std::ostringstream out;
  out << TextSummary(summary) << JsonSummary(summary);
  Dump(**trace, out);
  fuzz::Require(out.view().find('\x1b') == std::string::npos, "text from a trace stays text");
}
