// Times what a hook adds to a call: the same program with and without `npusan record`.
#include <benchmark/benchmark.h>

#include <fstream>

#include "tests/support/tools.h"

namespace npusan::testing {
namespace {

void Run(const Words& command) {
  if (WaitFor(Spawn({command, {}, "/dev/null"}).value()) != 0) {
    throw std::runtime_error(command[0] + " " + command[1] + " failed");
  }
}

// The time is the calling thread's CPU time. The argument counts the frames below main.
void HookCost(benchmark::State& state) {
  const ScratchFolder scratch = ScratchFolder::Make().value();
  const std::string npusan = BuildPath("bin/npusan"), frames = std::to_string(state.range());
  const std::string program = scratch.path() / "program", result = scratch.path() / "result";
  Run({npusan, "cc", "-O2", SourcePath("tests/programs/recorder/hook_cost.asc"), "-o", program});
  const auto measure = [&](Words command) {
    command.insert(command.end(), {program, frames, result});
    Run(command);
    std::pair<double, double> nanoseconds;
    std::ifstream(result) >> nanoseconds.first >> nanoseconds.second;
    return nanoseconds;
  };
  for ([[maybe_unused]] auto iteration : state) {
    const auto [bare_cpu, bare_wall] = measure({});
    const auto [cpu, wall] = measure({npusan, "record", "-o", scratch.path() / "trace.npt"});
    state.SetIterationTime((cpu - bare_cpu) / 1e9);
    state.counters["wall_ns"] = wall - bare_wall;
  }
}

BENCHMARK(HookCost)->Arg(1)->Arg(16)->Arg(40)->UseManualTime()->Iterations(3);

}  // namespace
}  // namespace npusan::testing
