// Well-formed traces with absurd contents, through every checker and into every format. Inputs are
// trace files.
#include "analyzer/check_traces.h"
#include "analyzer/report/formats.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/fuzz/trace_mutator.h"

namespace npusan::fuzz {
namespace {

LooseTrace Loosen(const uint8_t* data, size_t size) {
  return LooseTrace::FromFile({reinterpret_cast<const char*>(data), size});
}

void Write(const Results& results) {
  const std::string json = JsonReport(results);
  const auto again = ReadJsonReport(AsFile(json));
  Require(again.ok() && again->exit_status() == results.exit_status(),
          "the JSON report reads back with the same verdict");
  for (const std::string& report :
       {TextReport(results, {.full_backtrace = true}), json, SarifReport(results),
        JunitReport(results), HtmlReport(results)}) {
    Require(report.find('\x1b') == std::string::npos, "text from a trace stays text");
  }
}

void Check(std::string_view file) {
  static const CheckPlan plan = [] {
    CheckPlan all{.draws = true};
    Require(all.checkers.Set("memcheck.unused-memory=yes").ok(), "the option exists");
    return all;
  }();
  const Results results = CheckTraces({AsFile(file)}, plan);
  // Writing costs more than checking, and what is written varies less.
  if (file.size() % 4 == 0) Write(results);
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

NPUSAN_FUZZ_TARGET(file) { npusan::fuzz::Check(file); }
