// How the commands' time and memory grow with the trace, and shrink with threads.
#include <benchmark/benchmark.h>

#include "absl/strings/str_join.h"
#include "tests/benchmarks/measure.h"
#include "tests/benchmarks/written_workloads.h"

namespace npusan::testing {
namespace {

// The best of a few runs in each respect.
Cost Best(int runs, Words command, int verdict) {
  command.insert(command.begin(), BuildPath("bin/npusan"));
  Cost best = Measure(command, verdict);
  while (--runs > 0) {
    const Cost cost = Measure(command, verdict);
    best = {std::min(best.cpu_seconds, cost.cpu_seconds),
            std::min(best.wall_seconds, cost.wall_seconds), std::min(best.peak_mib, cost.peak_mib)};
  }
  return best;
}

std::string Written(const ScratchFolder& scratch, const std::string& name, uint64_t size) {
  const std::string path = scratch.path() / (std::to_string(size) + ".npt");
  return WriteFile(path, WriteWorkload(name, size)).ok() ? path : "";
}

// The time is the CPU time of one thread at the larger size.
void Scale(benchmark::State& state, const std::string& name) {
  const ScratchFolder scratch = ScratchFolder::Make().value();
  const int verdict = name.ends_with("racy") ? 1 : 0, runs = state.range(1) > 10 ? 1 : 5;
  const std::string trace = Written(scratch, name, state.range(0) * state.range(1));
  const Cost small =
      Best(5, {"check", "--jobs=1", Written(scratch, name, state.range(0))}, verdict);
  while (state.KeepRunning()) {
    const Cost large = Best(runs, {"check", "--jobs=1", trace}, verdict);
    const Cost shared = Best(runs, {"check", "--jobs=2", trace}, verdict);
    state.SetIterationTime(large.cpu_seconds);
    state.counters["time_growth"] = large.cpu_seconds / small.cpu_seconds;
    state.counters["memory_growth"] = large.peak_mib / small.peak_mib;
    state.counters["peak_MiB"] = large.peak_mib;
    state.counters["peak_MiB_2_jobs"] = shared.peak_mib;
    state.counters["speedup_2_jobs"] = large.wall_seconds / shared.wall_seconds;
  }
}

// The time is the wall time on the racy workload, so that reports have findings.
void Command(benchmark::State& state, Words words) {
  const ScratchFolder scratch = ScratchFolder::Make().value();
  const std::string trace = Written(scratch, "stream-add-racy", state.range());
  const std::string report = scratch.path() / "report.json";
  const int verdict = words[0] == "check" || words[0] == "merge" ? 1 : 0;
  if (words[0] == "merge") Best(1, {"check", "-o", report, trace}, 1);
  if (words[0] == "diff") words.push_back(trace);
  words.push_back(words[0] == "merge" ? report : trace);
  while (state.KeepRunning()) state.SetIterationTime(Best(3, words, verdict).wall_seconds);
}

const bool kRegistered = [] {
  const auto once = [](benchmark::internal::Benchmark* added) {
    return added->Iterations(1)->UseManualTime()->Unit(benchmark::kMillisecond);
  };
  for (const auto& [name, size] : {std::pair<std::string, int>{"stream-add", 2000},
                                   {"strided", 1000},
                                   {"matmul", 400},
                                   {"scalar", 6400},
                                   {"launches", 4000},
                                   {"cross-core", 1500},
                                   {"stream-add-racy", 2000}}) {
    once(benchmark::RegisterBenchmark(("Scale/" + name).c_str(), Scale, name))->Args({size, 10});
  }
  once(benchmark::RegisterBenchmark("Billion", Scale, "stream-add"))->Args({2000, 1042});
  for (const Words& words : std::vector<Words>{{"check"},
                                               {"check", "--format=json"},
                                               {"check", "--format=sarif"},
                                               {"check", "--format=junit"},
                                               {"check", "--format=html"},
                                               {"merge"},
                                               {"info"},
                                               {"dump"},
                                               {"memory"},
                                               {"memory", "--format=html"},
                                               {"diff"},
                                               {"export"},
                                               {"export", "--launch=1"}}) {
    const std::string name = "Command/" + absl::StrJoin(words, " ");
    once(benchmark::RegisterBenchmark(name.c_str(), Command, words))->Arg(20)->Arg(2000);
  }
  return true;
}();

}  // namespace
}  // namespace npusan::testing
