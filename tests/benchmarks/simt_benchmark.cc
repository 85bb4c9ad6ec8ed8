// Times the recording and checking of SIMT kernels that make 16 million thread accesses.
#include <benchmark/benchmark.h>

#include "tests/benchmarks/measure.h"

namespace npusan::testing {
namespace {

// Those of the main loop. The histogram makes 0.3% more to clear and add up its bins.
constexpr double kAccesses = 1 << 24;

// The time is that of `check`, in CPU seconds.
void Simt(benchmark::State& state, const std::string& name) {
  const ScratchFolder scratch = ScratchFolder::Make().value();
  const double seconds = MeasureWorkload(state, "simt-" + name, "--npu-arch=dav-3510", 0, scratch);
  state.counters["accesses_per_s"] = kAccesses / seconds;
  state.counters["bytes_each"] =
      std::filesystem::file_size(scratch.path() / "trace.npt") / kAccesses;
}

const bool kRegistered = [] {
  for (const auto& [name, size] :
       {std::pair<std::string, int>{"transpose", 2048}, {"histogram", 1 << 23}}) {
    benchmark::RegisterBenchmark(("Simt/" + name).c_str(), Simt, name)
        ->Arg(size)
        ->Iterations(5)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  return true;
}();

}  // namespace
}  // namespace npusan::testing
