// The trace's reader, `info` and `dump`. Inputs are trace files, and most mutations change what is
// inside a frame and give it a right checksum.
#include <sstream>

#include "analyzer/summary.h"
#include "common/trace/frames.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/fuzz/loose_trace.h"

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  using namespace npusan;
  std::vector<std::string> frames = fuzz::FramesOf({reinterpret_cast<char*>(data), size});
  if (frames.empty() || seed % 8 == 0) return LLVMFuzzerMutate(data, size, most);
  fuzz::MutateBytes(frames[seed / 8 % frames.size()]);
  std::string file = MakeHeader();
  for (const std::string& contents : frames) file += CompressFrame(contents);
  return fuzz::Replace(data, size, most, file);
}

NPUSAN_FUZZ_TARGET(file) {
  using namespace npusan;
  const auto trace = Trace::Parse(file);
  if (!trace.ok()) return;
  const Summary summary = Summarize(**trace);
  fuzz::Require((*trace)->exit_status || !summary.gaps.empty(), "a file with no end has a gap");
  std::ostringstream out;
  out << TextSummary(summary) << JsonSummary(summary);
  Dump(**trace, out);
  fuzz::Require(out.view().find('\x1b') == std::string::npos, "text from a trace stays text");
}
