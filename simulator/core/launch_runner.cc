#include "simulator/core/launch_runner.h"

#include <algorithm>
#include <list>

#include "common/geometry/multiples.h"
#include "simulator/chip/chip_choice.h"
#include "simulator/core/core.h"
#include "simulator/core/progress/wait.h"
#include "simulator/core/simt/simt_runner.h"
#include "simulator/core/workers.h"

// A program that has SIMT code defines this.
extern "C" [[gnu::weak]] const char __npusan_simt_soc[];

namespace npusan::simulator {

const char* const kSocName = __npusan_simt_soc != nullptr ? __npusan_simt_soc : ChosenModel();

namespace {

// Whether the cores' deferred writes are worth sharing out, and their order makes no difference.
bool CanCommitTogether(const std::vector<Core*>& cores) {
  size_t bytes = 0, writes = 0;
  for (Core* core : cores) {
    bytes += core->memory().deferred().bytes();
    writes += core->memory().deferred().writes().size();
  }
  if (bytes < std::max<size_t>(256 << 10, writes << 10)) return false;
  std::vector<std::pair<Range, Core*>> hulls;
  for (Core* core : cores) {
    for (const auto& write : core->memory().deferred().writes()) {
      hulls.emplace_back(write.access.hull, core);
    }
  }
  std::ranges::sort(hulls, {}, [](const auto& hull) { return hull.first.begin; });
  uint64_t end = 0;
  const Core* last = nullptr;
  for (const auto& [hull, core] : hulls) {
    if (hull.begin < end && core != last) return false;
    end = std::max(end, hull.end);
    last = core;
  }
  return true;
}

// Runs busy cores until each has finished or has to wait.
void RunSideBySide(std::vector<Core*>& cores) {
  while (!cores.empty()) {
    if (cores.size() == 1) {
      cores[0]->Resume();
    } else {
      ForEachInParallel(cores.size(), [&](size_t i) { cores[i]->ResumeApart(); });
      if (CanCommitTogether(cores)) {
        ForEachInParallel(cores.size(), [&](size_t i) { cores[i]->Commit(); });
      }
      for (Core* core : cores) {
        core->Commit();
        core->Announce();
      }
      for (Core* core : cores) {
        if (core->state() == Core::State::kRejoining) core->Resume();
      }
    }
    std::erase_if(cores, [](const Core* core) { return core->state() != Core::State::kBusy; });
  }
}

}  // namespace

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
  LaunchState launch{function, shape, arguments.data()};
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
  Patience patience;
  const auto retire = [&](Block& block) {
    for (std::unique_ptr<Core>& core : block) {
      core->Retire(patience.limit());
      idle_[Index(core->kind())].push_back(std::move(core));
    }
  };

  const size_t room =
      shape.cubes_per_block != 0 ? chip_.cube_cores : chip_.vector_cores / shape.vectors_per_block;
  const auto count = [&](Core::State state) {
    uint64_t cores = 0;
    for (const Block& block : resident) cores += std::ranges::count(block, state, &Core::state);
    return cores;
  };
  std::vector<Core*> busy;
  for (bool goes_on = true; goes_on;) {
    const uint64_t before = launch.progress;
    for (auto block = resident.begin();;) {
      if (block == resident.end()) {
        if (started == blocks || resident.size() == room) break;
        block = start_block();
      }
      bool finished = true;
      for (const std::unique_ptr<Core>& core : *block) {
        if (core->state() <= Core::State::kPolling) core->Resume();
        if (core->state() == Core::State::kBusy) busy.push_back(core.get());
        finished &= core->state() == Core::State::kFinished;
      }
      if (finished) retire(*block);
      block = finished ? resident.erase(block) : std::next(block);
    }
    RunSideBySide(busy);
    if (launch.progress != before) {
      patience.Progressed();
      continue;
    }
    std::set<uint64_t> watched;
    for (const Block& block : resident) {
      for (const std::unique_ptr<Core>& core : block) core->ListWatched(watched);
    }
    goes_on = count(Core::State::kPolling) != 0 && count(Core::State::kTrapped) == 0 &&
              patience.LookedInVain(std::move(watched));
  }
  const bool trapped = count(Core::State::kTrapped) != 0;
  std::ranges::for_each(resident, retire);
  return trapped ? Outcome::kTrapped : resident.empty() ? Outcome::kFinished : Outcome::kStuck;
}

}  // namespace npusan::simulator
