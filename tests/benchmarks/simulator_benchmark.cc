// Times the simulator, the collector, and `npusan run` from source to verdict.
#include <benchmark/benchmark.h>

#include <ctime>

#include "analyzer/views/summary.h"
#include "common/system/files.h"
#include "tests/benchmarks/measure.h"

namespace npusan::testing {
namespace {

// What a process took itself, without its children.
double OwnCpuSeconds(const Words& command) {
  const pid_t child = Spawn({command}).value();
  siginfo_t info{};
  clockid_t clock{};
  timespec time{};
  waitid(P_PID, child, &info, WEXITED | WNOWAIT);
  const bool is_known = clock_getcpuclockid(child, &clock) == 0 && clock_gettime(clock, &time) == 0;
  if (WaitFor(child) != 0 || !is_known) throw std::runtime_error(command[1] + " was not timed");
  return time.tv_sec + time.tv_nsec / 1e9;
}

// The best of three.
Cost Least(const Words& command) {
  return std::ranges::min({Measure(command), Measure(command), Measure(command)}, {},
                          &Cost::wall_seconds);
}

// The time is that of `npusan run`, on the wall.
void Simulate(benchmark::State& state, const std::string& name) {
  const ScratchFolder scratch = ScratchFolder::Make().value();
  const std::string npusan = BuildPath("bin/npusan"), size = std::to_string(state.range());
  const std::string program = scratch.path() / "program", trace = scratch.path() / "trace.npt";
  const std::string source = SourcePath("tests/programs/workloads/" + name + ".asc");
  const std::string cases = SourcePath("tests/programs/cases");
  while (state.KeepRunning()) {
    const Cost cost = Measure({npusan, "run", "--cce-auto-sync=off", "-I", cases, "--trace", trace,
                               "-o", scratch.path() / "report", source, "--", size},
                              name.ends_with("racy") ? 1 : 0);
    state.SetIterationTime(cost.wall_seconds);
    state.counters["run_cpu_s"] = cost.cpu_seconds;
  }
  Measure({npusan, "cc", "--cce-auto-sync=off", "-I", cases, source, "-o", program});
  const Words record{npusan, "record", "-o", trace, program, size};
  const Cost plain = Least({program, size}), recorded = Least(record);
  state.counters["simulate_s"] = plain.wall_seconds;
  state.counters["one_thread_s"] =
      Least({"env", "NPUSAN_SIMULATOR_THREADS=1", program, size}).wall_seconds;
  state.counters["recording_x"] = recorded.wall_seconds / plain.wall_seconds;
  state.counters["recording_cpu_x"] = recorded.cpu_seconds / plain.cpu_seconds;
  const double collector_seconds = OwnCpuSeconds(record);
  const Summary summary = Summarize(*Trace::Open(trace).value());
  state.counters["collected_per_s"] =
      summary.kernels.begin()->second.instructions / collector_seconds;
}

// The time is that of `npusan cc` with the headers in the cache.
void CompileAscendc(benchmark::State& state) {
  if (std::getenv("ASCEND_HOME_PATH") == nullptr) {
    return state.SkipWithError("set ASCEND_HOME_PATH to CANN or to a checkout of asc-devkit");
  }
  const ScratchFolder scratch = ScratchFolder::Make().value();
  const std::string source = scratch.path() / "fill.asc";
  WriteFile(source, R"(
#include "kernel_operator.h"
__global__ __vector__ void Fill(__gm__ float* out) {
  AscendC::LocalTensor<float> local(AscendC::TPosition::VECCALC, 0, 64);
  AscendC::GlobalTensor<float> global;
  global.SetGlobalBuffer(out);
  AscendC::Duplicate(local, 1.0f, 64);
  AscendC::DataCopy(global, local, 64);
}
int main() {})")
      .IgnoreError();
  const auto compile = [&](const std::string& cache) {
    return Measure({"env", "NPUSAN_CACHE_DIR=" + cache, BuildPath("bin/npusan"), "cc", source, "-o",
                    scratch.path() / "program"});
  };
  state.counters["uncached_cpu_s"] = compile("off").cpu_seconds;
  state.counters["first_cpu_s"] = compile(scratch.path()).cpu_seconds;
  while (state.KeepRunning()) {
    const Cost cost = compile(scratch.path());
    state.SetIterationTime(cost.wall_seconds);
    state.counters["cached_cpu_s"] = cost.cpu_seconds;
  }
}
BENCHMARK(CompileAscendc)->Iterations(3)->UseManualTime()->Unit(benchmark::kMillisecond);

const bool kRegistered = [] {
  for (const auto& [name, size] : {std::pair<std::string, int>{"stream-add", 80},
                                   {"stream-add", 2000},
                                   {"strided", 1000},
                                   {"matmul", 400},
                                   {"scalar", 6400},
                                   {"scalar", 64000},
                                   {"launches", 4000},
                                   {"cross-core", 1500},
                                   {"stream-add-racy", 2000}}) {
    benchmark::RegisterBenchmark(("Simulate/" + name).c_str(), Simulate, name)
        ->Arg(size)
        ->Iterations(1)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  return true;
}();

}  // namespace
}  // namespace npusan::testing
