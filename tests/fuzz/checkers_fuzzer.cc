// Well-formed traces with absurd contents, through every checker, `memory`, `diff` and `export`,
// and into every format. Inputs are trace files.
#include <sstream>

#include "analyzer/driver/check_traces.h"
#include "analyzer/report/formats.h"
#include "analyzer/views/diff/diff.h"
#include "analyzer/views/memory/memory_report.h"
#include "analyzer/views/snapshot_files.h"
#include "analyzer/views/timeline/timeline.h"
#include "common/process/process.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/fuzz/trace_mutator.h"
#include "tests/support/timeline_reader.h"

namespace npusan::fuzz {
namespace {

LooseTrace Loosen(const uint8_t* data, size_t size) {
  return LooseTrace::FromFile({reinterpret_cast<const char*>(data), size});
}

void RequireText(std::initializer_list<std::string> outputs) {
  for (const std::string& output : outputs) {
    Require(output.find('\x1b') == std::string::npos, "text from a trace stays text");
  }
}

void WriteReports(const Results& results) {
  const std::string json = JsonReport(results);
  const auto again = ReadJsonReport(AsFile(json));
  Require(again.ok() && again->exit_status() == results.exit_status(),
          "the JSON report reads back with the same verdict");
  RequireText({TextReport(results, {.full_backtrace = true}), json, SarifReport(results),
               JunitReport(results), HtmlReport(results)});
}

// A run that parts from this one: it lacks a call, and its later snapshots differ.
std::string OtherRun(std::string_view file) {
  LooseTrace trace = LooseTrace::FromFile(file);
  for (LooseTrace::Run& run : trace.runs) {
    if (!run.chunk.has_calls() || run.events.size() < 2) continue;
    const auto rest = run.events.erase(run.events.begin() + file.size() / 4 % run.events.size());
    for (LooseTrace::Event& event : std::span(rest, run.events.end())) {
      constexpr size_t kChecksum = kFirstArgument + 4;
      if (event.site.call() == Index(Call::SnapshotNote) && event.operands.size() > kChecksum) {
        ++event.operands[kChecksum];
      }
    }
  }
  return trace.ToFile();
}

void CompareRuns(const Trace& trace, std::string_view file) {
  Require(!Compare(trace, trace, {}).differs(), "a run equals itself");
  const auto other = Trace::Parse(OtherRun(file));
  if (!other.ok()) return;
  const Diff diff = Compare(trace, **other, {});
  RequireText({TextOf(diff), JsonOf(diff)});
}

void ExportSnapshots(const Trace& trace) {
  if (!HasCall(trace.sites, Call::SnapshotNote)) return;
  const ScratchFolder folder = ScratchFolder::Make().value();
  Require(WriteSnapshots(trace, folder.path()).ok(), "any name can be a file's");
}

// ReadTimeline throws at what the viewer would not accept.
void Export(const std::shared_ptr<const Trace>& trace, bool with_findings) {
  std::ostringstream out;
  WriteTimeline(trace, with_findings, out);
  testing::ReadTimeline(out.str());
}

void ExportLaunch(const std::shared_ptr<const Trace>& trace, uint64_t number) {
  std::ostringstream out;
  if (WriteLaunchTimeline(trace, number, out).ok()) testing::ReadTimeline(out.str());
}

// What is costly and varies little takes turns, by the size of the file.
void RunCommands(std::string_view file) {
  static const CheckPlan plan = [] {
    CheckPlan all{.draws = true};
    Require(all.options.registry.Set("memcheck.unused-memory=yes").ok(), "the option exists");
    return all;
  }();
  const size_t turn = file.size() % 4;
  const Results results = CheckTraces({AsFile(file)}, plan);
  if (turn == 0) WriteReports(results);
  auto parsed = Trace::Parse(std::string(file));
  if (!parsed.ok() || !results.traces[0].readable) return;
  const std::shared_ptr<const Trace> trace = *std::move(parsed);
  const MemoryReport memory = ReportMemory(*trace, "", {.idle_launches = 0});
  RequireText({TextOf(memory, 3), JsonOf(memory), HtmlOf(memory, 3)});
  Export(trace, turn == 1);
  if (turn == 2) CompareRuns(*trace, file);
  if (turn == 2) ExportSnapshots(*trace);
  if (turn == 3) ExportLaunch(trace, 1 + file.size() / 4 % 3 / 2);
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  LooseTrace trace = Loosen(data, size);
  if (trace.runs.empty()) return size;
  TraceMutator mutator(trace, seed);
  for (unsigned i = 0; i <= seed % 3; ++i) mutator.Mutate();
  return Replace(data, size, most, trace.ToFile());
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t first_size,
                                            const uint8_t* second, size_t second_size, uint8_t* out,
                                            size_t most, unsigned seed) {
  LooseTrace trace = Loosen(first, first_size);
  if (trace.runs.empty() || seed % 4 != 0) return 0;
  TraceMutator(trace, seed).Splice(Loosen(second, second_size));
  return Replace(out, 0, most, trace.ToFile());
}

}  // namespace npusan::fuzz

NPUSAN_FUZZ_TARGET(file) { npusan::fuzz::RunCommands(file); }
