#include "simulator/core/launch_runner.h"

#include <algorithm>
#include <list>

#include "common/isa/footprint_builder.h"
#include "simulator/core/core.h"
#include "simulator/core/patience.h"
#include "simulator/core/simt_runner.h"

namespace npusan::simulator {

LaunchRunner::LaunchRunner(const GlobalMemory& global)
    : chip_(*FindChip(kSocName)), global_(global) {}

LaunchRunner::~LaunchRunner() = default;

std::unique_ptr<Core> LaunchRunner::TakeCore(CoreKind kind) {
  auto& idle = idle_[Index(kind)];
  if (idle.empty()) return std::make_unique<Core>(chip_, kind, global_);
  std::unique_ptr<Core> core = std::move(idle.back());
  idle.pop_back();
  return core;
}

LaunchRunner::Outcome LaunchRunner::Run(const KernelFunction& function, uint32_t blocks,
                                        std::vector<std::byte> arguments) {
  const LaunchShape shape{blocks, function.kernel.cubes_per_block,
                          function.kernel.vectors_per_block};
  const size_t words_at = RoundUp(function.kernel.argument_bytes, 8);
  arguments.resize(words_at + sizeof(probes::LaunchWords));
  LaunchState launch{
      function, shape, arguments.data(), {}, function.image->BlockLocalsOfThisThread()};
  std::memcpy(&launch.probe_words, &arguments[words_at], sizeof launch.probe_words);
  if (function.ub_arrays != nullptr) {
    return RunSimt(function, blocks, arguments, launch.probe_words, chip_, global_);
  }

  using Block = std::vector<std::unique_ptr<Core>>;
  std::list<Block> resident;
  uint32_t started = 0;
  const auto start_block = [&] {
    Block& block = resident.emplace_back();
    const auto start = [&](uint32_t number) {
      block.emplace_back(TakeCore(shape.KindOf(number)))->Start(launch, number);
    };
    if (shape.cubes_per_block != 0) start(shape.vectors() + started);
    for (uint32_t i = 0; i < shape.vectors_per_block; ++i) {
      start(started * shape.vectors_per_block + i);
    }
    ++started;
    ++launch.progress;
    return std::prev(resident.end());
  };
  const auto retire = [&](Block& block) {
    for (std::unique_ptr<Core>& core : block) {
      core->Retire();
      idle_[Index(core->kind())].push_back(std::move(core));
    }
  };

  const size_t room =
      shape.cubes_per_block != 0 ? chip_.cube_cores : chip_.vector_cores / shape.vectors_per_block;
  bool trapped = false;
  Patience patience;
  for (bool goes_on = true; goes_on;) {
    const uint64_t before = launch.progress;
    uint64_t polling = 0;
    for (auto block = resident.begin();;) {
      if (block == resident.end()) {
        if (started == blocks || resident.size() == room) break;
        block = start_block();
      }
      bool finished = true;
      for (const std::unique_ptr<Core>& core : *block) {
        if (core->state() <= Core::State::kPolling) core->Resume();
        polling += core->state() == Core::State::kPolling ? 1 : 0;
        trapped |= core->state() == Core::State::kTrapped;
        finished &= core->state() == Core::State::kFinished;
      }
      if (finished) retire(*block);
      block = finished ? resident.erase(block) : std::next(block);
    }
    // A core that leaves its circle may seem idle for one more period, and so may each that it
    // frees.
    goes_on = patience.GoesOn(launch.progress != before, 2 * polling * launch.longest_period);
  }
  std::ranges::for_each(resident, retire);
  return trapped ? Outcome::kTrapped : resident.empty() ? Outcome::kFinished : Outcome::kStuck;
}

}  // namespace npusan::simulator
