// Times `npusan cc`, `record` and `check` as whole processes on tests/programs/workloads.
#include <benchmark/benchmark.h>

#include "analyzer/summary.h"
#include "tests/benchmarks/measure.h"

namespace npusan::testing {
namespace {

// The time is that of `check`, in CPU seconds.
void Workload(benchmark::State& state, const std::string& name, int verdict) {
  const ScratchFolder scratch = ScratchFolder::Make().value();
  const double seconds = MeasureWorkload(state, name, "--cce-auto-sync=off", verdict, scratch);
  const Summary summary = Summarize(*Trace::Open(scratch.path() / "trace.npt").value());
  const double instructions = summary.kernels.begin()->second.instructions;
  state.counters["instructions"] = instructions;
  state.counters["per_s"] = instructions / seconds;
  state.counters["bytes_each"] = summary.bytes / instructions;
}

const bool kRegistered = [] {
  for (const auto& [name, large] : {std::pair<std::string, int>{"stream-add", 2000},
                                    {"strided", 1000},
                                    {"matmul", 400},
                                    {"scalar", 6400},
                                    {"launches", 4000},
                                    {"cross-core", 1500},
                                    {"stream-add-racy", 2000},
                                    {"irregular", 4000}}) {
    benchmark::RegisterBenchmark(("Workload/" + name).c_str(), Workload, name,
                                 name.ends_with("racy") ? 1 : 0)
        ->Arg(80)  // Whole tiles for the strided add, and whole cache lines for the scalar loop.
        ->Arg(large)
        ->Iterations(5)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  return true;
}();

}  // namespace
}  // namespace npusan::testing
