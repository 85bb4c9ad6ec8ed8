// Times the commands that read a trace on long runs with an mstx pool, and takes their peak memory.
#include "analyzer/text.h"
#include "common/system/files.h"
#include "tests/benchmarks/measure.h"
#include "tests/support/trace_builder.h"

namespace npusan::testing {
namespace {

// Steps of 500 operators. Each is an mstx range that takes its output from a pool, launches a
// kernel and gives back an earlier output. Every tenth hands over to the other stream by an event.
std::string TrainingTrace(uint64_t calls) {
  constexpr uint64_t kOperators = 500, kSlots = 64, kSlotBytes = 1 << 20, kEvent = 7;
  TraceBuilder trace;
  const uint64_t pool = trace.Zeroed(kSlots * kSlotBytes);
  trace.Add(Call::mstxDomainCreateA, {1, trace.Text("ptaCaching")});
  trace.Add(Call::mstxMemHeapRegister, {1, pool});
  trace.Add(Call::aclrtCreateEventExWithFlag, {kEvent});
  const auto slot = [&](uint64_t op) { return pool + op % kSlots * kSlotBytes; };
  uint64_t stream = 0x10;
  for (uint64_t op = 0, made = 0; made < calls; ++op) {
    const uint64_t step = 2 * (op / kOperators) + 1;
    if (op % kOperators == 0)
      trace.Add(Call::mstxDomainRangeStartA, {0, trace.Text("step"), 0, step});
    trace.At(1 + op % 50).kernel_name = Cat("Kernel", op % 50);
    trace.Add(Call::mstxDomainRangeStartA,
              {0, trace.Text(Cat("layer ", op % kOperators)), 0, 2 * op + 2});
    trace.Add(Call::mstxMemRegionsRegister, {1}, 0,
              std::array{slot(op), 4096 * (1 + op % 50), uint64_t{0}});
    trace.Launch({.blocks = 8, .vectors_per_block = 1}, nullptr, stream,
                 {.arguments = {{slot(op), 0}, {slot(op == 0 ? 0 : op - 1), 1}}});
    if (op >= 32) trace.Add(Call::mstxMemRegionsUnregister, {1}, 0, std::array{slot(op - 32)});
    if (op % 10 == 9) {
      trace.Add(Call::aclrtRecordEvent, {kEvent, stream});
      trace.Add(Call::aclrtStreamWaitEvent, {stream ^= 0x30, kEvent});
    }
    made = trace.Add(Call::mstxDomainRangeEnd, {0, 2 * op + 2}) / 2;
    if (op % kOperators != kOperators - 1) continue;
    trace.Synchronize(stream);
    trace.Add(Call::mstxDomainRangeEnd, {0, step});
  }
  return trace.Finish();
}

// A million launches in steps of 500, in ranges of 10. Each takes its output from a pool, stores to
// it, and gives back an earlier output.
std::string PoolTrace() {
  constexpr uint64_t kLaunches = 1'000'000, kPerStep = 500, kPerRange = 10, kSlots = 64,
                     kBytes = 256;
  TraceBuilder trace;
  const uint64_t pool = trace.Zeroed(kSlots * kBytes), step = trace.Text("step");
  trace.Add(Call::mstxDomainCreateA, {1, trace.Text("ptaCaching")});
  trace.Add(Call::mstxMemHeapRegister, {1, pool});
  const auto slot = [&](uint64_t op) { return pool + op % kSlots * kBytes; };
  for (uint64_t op = 0; op < kLaunches; ++op) {
    if (op % kPerStep == 0) trace.Add(Call::mstxDomainMarkA, {0, step});
    trace.At(1 + op % 50).kernel_name = Cat("Kernel", op % 50);
    if (op % kPerRange == 0) {
      trace.Add(Call::mstxDomainRangeStartA, {0, trace.Text(Cat("layer ", op % kPerStep)), 0, 1});
    }
    trace.Add(Call::mstxMemRegionsRegister, {1}, 0, std::array{slot(op), kBytes, uint64_t{0}});
    const auto store = [&](CoreBuilder& core) {
      core.Fill(0).Sync(Pipe::kVector, Pipe::kMte3).Store(slot(op), 0, kBytes);
    };
    trace.Launch({.blocks = 1, .vectors_per_block = 1}, store, 0,
                 {.arguments = {{slot(op), 0}, {slot(op == 0 ? 0 : op - 1), 1}}});
    if (op >= 32) trace.Add(Call::mstxMemRegionsUnregister, {1}, 0, std::array{slot(op - 32)});
    if (op % kPerRange == kPerRange - 1) trace.Add(Call::mstxDomainRangeEnd, {0, 1});
    if (op % kPerStep == kPerStep - 1) trace.Synchronize();
  }
  return trace.Finish();
}

// The time is the command's CPU time, on all threads. What it prints is dropped.
void MeasureOn(const std::string& file, benchmark::State& state, Words command) {
  const ScratchFolder scratch = ScratchFolder::Make().value();
  const std::string trace = scratch.path() / "trace.npt";
  if (!WriteFile(trace, file).ok()) return state.SkipWithError("cannot write the trace");
  if (command[0] == "diff") command.push_back(trace);
  command.insert(command.begin(), BuildPath("bin/npusan"));
  command.push_back(trace);
  while (state.KeepRunning()) {
    const Cost cost = Measure(command);
    state.SetIterationTime(cost.cpu_seconds);
    state.counters["wall_s"] = cost.wall_seconds;
    state.counters["peak_MiB"] = cost.peak_mib;
  }
}

void MillionCalls(benchmark::State& state, Words command) {
  static const std::string file = TrainingTrace(1'000'000);
  MeasureOn(file, state, std::move(command));
}

void MillionPoolLaunches(benchmark::State& state, Words command) {
  static const std::string file = PoolTrace();
  MeasureOn(file, state, std::move(command));
}

#define NPUSAN_LONG_RUN(function, name, ...)            \
  BENCHMARK_CAPTURE(function, name, Words{__VA_ARGS__}) \
      ->UseManualTime()                                 \
      ->Iterations(3)                                   \
      ->Unit(benchmark::kMillisecond)
NPUSAN_LONG_RUN(MillionCalls, memory, "memory", "--format=html");
NPUSAN_LONG_RUN(MillionCalls, export, "export", "-o", "-");
NPUSAN_LONG_RUN(MillionCalls, export_without_findings, "export", "--no-findings", "-o", "-");
NPUSAN_LONG_RUN(MillionCalls, diff, "diff");
NPUSAN_LONG_RUN(MillionPoolLaunches, check, "check");
NPUSAN_LONG_RUN(MillionPoolLaunches, info, "info");
NPUSAN_LONG_RUN(MillionPoolLaunches, dump, "dump");
NPUSAN_LONG_RUN(MillionPoolLaunches, memory, "memory");
NPUSAN_LONG_RUN(MillionPoolLaunches, diff, "diff");
NPUSAN_LONG_RUN(MillionPoolLaunches, export, "export", "-o", "-");

}  // namespace
}  // namespace npusan::testing
