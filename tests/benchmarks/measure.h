// Times `npusan cc`, `record` and `check` as whole processes.
#pragma once

#include <benchmark/benchmark.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <chrono>

#include "common/system/files.h"
#include "tests/support/tools.h"

namespace npusan::testing {

struct Cost {
  double cpu_seconds;
  double wall_seconds;
  double peak_mib;
};

// Children count towards the CPU time. A child inherits its parent's peak memory, so a small
// program stands in between. What the command prints is dropped.
inline Cost Measure(const Words& command, int expected_status = 0) {
  const ScratchFolder scratch = ScratchFolder::Make().value();
  const std::string peak = scratch.path() / "peak";
  Words timed{"sh", "-c", "exec \"$@\" >/dev/null", "sh", "time", "-q", "-f", "%M", "-o", peak};
  timed.insert(timed.end(), command.begin(), command.end());
  const auto start = std::chrono::steady_clock::now();
  int status = 0;
  rusage usage{};
  wait4(Spawn({timed}).value(), &status, 0, &usage);
  if (!WIFEXITED(status) || WEXITSTATUS(status) != expected_status) {
    throw std::runtime_error(command[0] + " " + command[1] + " did not end as expected");
  }
  const auto seconds = [](timeval time) { return time.tv_sec + time.tv_usec / 1e6; };
  return {seconds(usage.ru_utime) + seconds(usage.ru_stime),
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
          std::stod(ReadFile(peak).value()) / 1024};
}

// Builds a program of tests/programs/workloads with `flag`, records it into trace.npt in `scratch`,
// and checks that in each iteration. Returns the CPU seconds of one check.
inline double MeasureWorkload(benchmark::State& state, const std::string& name,
                              const std::string& flag, int verdict, const ScratchFolder& scratch) {
  const std::string npusan = BuildPath("bin/npusan"), size = std::to_string(state.range());
  const std::string program = scratch.path() / "program", trace = scratch.path() / "trace.npt";
  state.counters["cc_s"] =
      Measure({npusan, "cc", flag, "-I", SourcePath("tests/programs/cases"),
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
  return total / state.iterations();
}

}  // namespace npusan::testing
