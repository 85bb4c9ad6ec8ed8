// Times `npusan sweep` on the sample operator, changed to have 10 tiling keys.
#include <benchmark/benchmark.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/benchmarks/measure.h"

namespace npusan::testing {
namespace {

namespace fs = std::filesystem;

// The time is the CPU time of the whole sweep, compiling included.
void Sweep(benchmark::State& state) {
  const char* home = std::getenv("ASCEND_HOME_PATH");
  if (home == nullptr || !fs::exists(fs::path(home) / "lib64/libopp_registry.so")) {
    return state.SkipWithError("set ASCEND_HOME_PATH to a CANN installation");
  }
  const ScratchFolder scratch = ScratchFolder::Make().value();
  const fs::path folder = scratch.path() / "row_sum";
  fs::copy(SourcePath("samples/row_sum"), folder, fs::copy_options::recursive);
  const auto edit = [&](const char* file, const char* from, const char* to) {
    WriteFile(folder / file, absl::StrReplaceAll(ReadFile(folder / file).value(), {{from, to}}))
        .IgnoreError();
  };
  edit("op_host/row_sum.cpp", "? 1 : 2", "? 1 : 2 + shape[1] % 9");
  edit("op_kernel/row_sum.cpp", "TILING_KEY_IS(2)", "TILING_KEY_IS(TILING_KEY_VAR)");
  const auto sweep = [&](int64_t shapes) {
    return Measure({BuildPath("bin/npusan"), "sweep", folder, "--case", folder / "sweep.json",
                    "--shapes", absl::StrCat(shapes), "--save-to", scratch.path()});
  };
  // These shapes need all the images, and the first sweep fills the cache of host objects.
  constexpr int64_t kFew = 200;
  sweep(kFew);
  const Cost few = sweep(kFew);
  while (state.KeepRunning()) {
    const Cost all = sweep(state.range());
    state.SetIterationTime(all.cpu_seconds);
    state.counters["further_shape_cpu_s"] =
        (all.cpu_seconds - few.cpu_seconds) / (state.range() - kFew);
  }
}
BENCHMARK(Sweep)->Arg(1000)->Iterations(1)->UseManualTime()->Unit(benchmark::kSecond);

}  // namespace
}  // namespace npusan::testing
