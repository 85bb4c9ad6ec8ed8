// Times `npusan cc`, `record` and `check` as whole processes on tests/programs/workloads.
#include <benchmark/benchmark.h>

#include <ctime>

#include "common/trace/instruction_walk.h"
#include "tests/benchmarks/measure.h"
#include "tests/support/all_calls.h"

namespace npusan::testing {
namespace {

struct Program {
  std::string name;
  int size;
  // What its random numbers put into the operands of one instruction, on average.
  double entropy_bits = 0;
};

// Opens and decodes a trace, which no check can beat. Returns the number of its instructions.
double Decode(const std::filesystem::path& path, benchmark::State& state) {
  const std::clock_t start = std::clock();
  const auto trace = Trace::Open(path).value();
  uint64_t instructions = 0;
  for (const HostCall& call : AllCalls(*trace)) {
    if (!call.is_launch()) continue;
    ForEachInstruction(*trace, call.entry_number(), [&](uint32_t, const Site& site, const auto&) {
      instructions += site.instruction->effect != Effect::kNote ? 1 : 0;
    });
  }
  state.counters["decode_ms"] = 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  return static_cast<double>(instructions);
}

// The time is that of `check`, in CPU seconds.
void Workload(benchmark::State& state, const Program& program) {
  const ScratchFolder scratch = ScratchFolder::Make().value();
  const int verdict = program.name.find("rac") != std::string::npos ? 1 : 0;
  const double seconds =
      MeasureWorkload(state, program.name, "--cce-auto-sync=off", verdict, scratch);
  const std::filesystem::path trace = scratch.path() / "trace.npt";
  const double instructions = Decode(trace, state);
  state.counters["instructions"] = instructions;
  state.counters["per_s"] = instructions / seconds;
  state.counters["bytes_each"] = std::filesystem::file_size(trace) / instructions;
  state.counters["entropy_bytes"] = program.entropy_bits / 8;
}

const bool kRegistered = [] {
  for (const Program& program : {Program{"stream-add", 2000},
                                 {"strided", 1000},
                                 {"matmul", 400},
                                 {"scalar", 6400},
                                 {"launches", 4000},
                                 {"cross-core", 1500},
                                 {"stream-add-racy", 2000},
                                 {"irregular", 4000, 21.3 / 6},
                                 {"ragged", 2400, 38.0 / 11},
                                 {"gather", 3000, 64 * 12.0 / 9},
                                 {"lookup", 12800, 20.0 / 2},
                                 {"allocations", 3600, 16.0 / 7},
                                 {"streams", 4600, 398.0 / 216},
                                 {"races", 26000, 12.0 / 6},
                                 {"only-races", 25000, 10}}) {
    benchmark::RegisterBenchmark(("Workload/" + program.name).c_str(), Workload, program)
        ->Arg(program.size)
        ->Iterations(5)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  return true;
}();

}  // namespace
}  // namespace npusan::testing
