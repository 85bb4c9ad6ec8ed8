// Times `npusan cc`, `record` and `check` as whole processes on tests/programs/workloads.
#include <benchmark/benchmark.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <chrono>

#include "analyzer/summary.h"
#include "tests/support/tools.h"

namespace npusan::testing {
namespace {

struct Cost {
  double cpu_seconds;
  double wall_seconds;
  double peak_mib;
};

// Children count towards the CPU time.
Cost Measure(const Words& command, int expected_status = 0) {
  const auto start = std::chrono::steady_clock::now();
  int status = 0;
  rusage usage{};
  wait4(Spawn({command}).value(), &status, 0, &usage);
  if (!WIFEXITED(status) || WEXITSTATUS(status) != expected_status) {
    throw std::runtime_error(command[0] + " " + command[1] + " did not end as expected");
  }
  const auto seconds = [](timeval time) { return time.tv_sec + time.tv_usec / 1e6; };
  return {seconds(usage.ru_utime) + seconds(usage.ru_stime),
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
          usage.ru_maxrss / 1024.0};
}

// The time is that of `check`, in CPU seconds.
void Workload(benchmark::State& state, const std::string& name, int verdict) {
  const ScratchFolder scratch = ScratchFolder::Make().value();
  const std::string npusan = BuildPath("bin/npusan"), size = std::to_string(state.range());
  const std::string program = scratch.path() / "program", trace = scratch.path() / "trace.npt";
  state.counters["cc_s"] =
      Measure({npusan, "cc", "--cce-auto-sync=off", "-I", SourcePath("tests/programs/cases"),
               SourcePath("tests/programs/workloads/" + name + ".asc"), "-o", program})
          .wall_seconds;
  state.counters["simulate_s"] = Measure({program, size}).wall_seconds;
  state.counters["record_s"] = Measure({npusan, "record", "-o", trace, program, size}).wall_seconds;
  double total = 0;
  while (state.KeepRunning()) {
    const Cost cost = Measure(
        {npusan, "check", "--format=json", "-o", scratch.path() / "report", trace}, verdict);
    state.SetIterationTime(cost.cpu_seconds);
    state.counters["peak_MiB"] = cost.peak_mib;
    total += cost.cpu_seconds;
  }
  const Summary summary = Summarize(*Trace::Open(trace).value());
  const double instructions = summary.kernels.begin()->second.instructions;
  state.counters["instructions"] = instructions;
  state.counters["per_s"] = instructions * state.iterations() / total;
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
        ->Arg(10)
        ->Arg(large)
        ->Iterations(5)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  return true;
}();

}  // namespace
}  // namespace npusan::testing
