#include "simulator/core/simt/simt_runner.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <list>

#include "common/geometry/multiples.h"
#include "simulator/chip/unsupported.h"
#include "simulator/core/memory/origin_map.h"
#include "simulator/core/progress/wait.h"
#include "simulator/core/simt/simt_block.h"

namespace npusan::simulator {
namespace {

// The SIMT data cache takes at least this much of UB.
constexpr uint64_t kLeastCacheBytes = 32 << 10;
// A loop may end for a reason that we cannot see, such as a clock.
constexpr uint64_t kQuickIdlePolls = 1 << 18;

void LayOutUb(SimtLaunch& launch) {
  const auto add = [&](uint64_t slot, uint64_t bytes) {
    launch.arrays.resize(std::max<size_t>(launch.arrays.size(), slot + 1));
    launch.arrays[slot] = {RoundUp(launch.ub_bytes, 8), bytes};
    launch.ub_bytes = launch.arrays[slot].offset + bytes;
  };
  const uint64_t* table = launch.function.ub_arrays;
  for (uint64_t i = 0; i < table[0]; ++i) add(table[1 + 2 * i], table[2 + 2 * i]);
  add(0, std::min<uint64_t>(launch.shape.dynamic_ub_bytes, UINT32_MAX));
}

bool CanStart(const SimtLaunch& launch, uint32_t blocks, const Chip& chip) {
  const auto volume = [](dim3 size) { return 1.0 * size.x * size.y * size.z; };
  const char* name = launch.function.kernel.name.c_str();
  const uint64_t room = chip.capacity[Index(Space::kUb)] - kLeastCacheBytes;
  const double threads = volume(launch.shape.block);
  if (volume(launch.shape.grid) != blocks || threads < 1 || threads > kMostThreads) {
    std::fprintf(stderr, "npusan: the SIMT kernel %s must be launched with <<<>>>\n", name);
    return false;
  }
  if (launch.ub_bytes > room) {
    std::fprintf(stderr, "npusan: %s needs %" PRIu64 " bytes of UB, and a block has %" PRIu64 "\n",
                 name, launch.ub_bytes, room);
  }
  return launch.ub_bytes <= room;
}

}  // namespace

LaunchRunner::Outcome RunSimt(const KernelFunction& function, uint32_t blocks,
                              std::span<const std::byte> arguments, probes::LaunchWords words,
                              const Chip& chip, const GlobalMemory& global) {
  using Outcome = LaunchRunner::Outcome;
  if (ChecksNan()) {
    ExitForLackOf("--check-nan for SIMT kernels, such as " + function.kernel.name);
  }
  thread_local SimtStacks stacks;
  thread_local std::list<SimtBlock> spare;
  SimtLaunch launch{function, global, stacks, arguments.data(), {}, words};
  std::memcpy(static_cast<void*>(&launch.shape),
              &arguments[function.kernel.argument_bytes - sizeof launch.shape],
              sizeof launch.shape);
  LayOutUb(launch);
  if (!CanStart(launch, blocks, chip)) return Outcome::kTrapped;

  std::list<SimtBlock> resident;
  Patience patience;
  const auto retire = [&](auto block) {
    block->Retire(patience.limit());
    spare.splice(spare.begin(), resident, block);
  };
  uint32_t started = 0;
  bool trapped = false, progressed = true;
  for (bool goes_on = true; goes_on;) {
    const uint64_t before = launch.progress;
    for (auto next = resident.begin();;) {
      if (next == resident.end()) {
        if (started == blocks || resident.size() == chip.vector_cores) break;
        if (spare.empty()) spare.emplace_back();
        resident.splice(next, spare, spare.begin());
        (--next)->Start(launch, started++);
      }
      const auto block = next++;
      block->Resume(!progressed);
      trapped |= block->state() == SimtBlock::State::kTrapped;
      if (block->state() != SimtBlock::State::kRunning) retire(block);
    }
    progressed = launch.progress != before;
    if (progressed) {
      launch.idle_polls = 0;
      patience.Progressed();
      continue;
    }
    std::set<uint64_t> watched;
    for (const SimtBlock& block : resident) block.ListWatched(watched);
    goes_on = !watched.empty() && (launch.idle_polls < kQuickIdlePolls ||
                                   (!trapped && patience.LookedInVain(std::move(watched))));
  }
  const bool stuck = !resident.empty();
  while (!resident.empty()) retire(resident.begin());
  return trapped ? Outcome::kTrapped : stuck ? Outcome::kStuck : Outcome::kFinished;
}

}  // namespace npusan::simulator
