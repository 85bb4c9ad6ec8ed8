#include "analyzer/replay/host/crowded_barriers.h"

#include <bit>

#include "common/isa/core_flags.h"
#include "common/trace/instruction_walk.h"

namespace npusan {
namespace {

uint32_t PerBlock(const LaunchShape& shape, CoreKind kind) {
  return kind == CoreKind::kCube ? shape.cubes_per_block : shape.vectors_per_block;
}

uint32_t CoresOf(const Chip& chip, CoreKind kind) {
  return kind == CoreKind::kCube ? chip.cube_cores : chip.vector_cores;
}

// Where a core of the launch waits for all blocks, or null.
const Site* FindBarrier(const Trace& trace, const Launch& launch) {
  constexpr uint32_t kAllBlocks = 0;
  const Site* found = nullptr;
  uint32_t flags = 0;
  const auto look = [&](uint32_t, const Site& site, const Instruction& instruction) {
    if (found != nullptr || instruction.info == nullptr) return;
    if (instruction.op() == Op::ffts_cross_core_sync) {
      const CoreFlag flag = CoreFlag::Of(instruction.As<forms::CoreSignal>());
      if (flag.mode == kAllBlocks) flags |= 1U << flag.id;
    } else if (instruction.op() == Op::wait_flag_dev) {
      if ((flags >> instruction.As<forms::CoreWait>().flag % CoreFlag::kCount & 1) != 0) {
        found = &site;
      }
    } else if (instruction.op() == Op::npusan_core_barrier) {
      const auto barrier = instruction.As<forms::CoreBarrier>();
      const uint32_t members = std::popcount(barrier.low) + std::popcount(barrier.high);
      if (members == 0 || members >= std::max(launch.shape.vectors(), launch.shape.blocks)) {
        found = &site;
      }
    }
  };
  ForEachInstruction(trace, launch.records, look);
  return found;
}

}  // namespace

bool BarrierLaunches::HasBarrier(Candidate& candidate) {
  if (!candidate.barrier) {
    const Launch launch = context_.launches.At(candidate.launch);
    const std::tuple key(launch.site, launch.kernel.data(), launch.tiling_key.value_or(0),
                         launch.shape.blocks);
    candidate.barrier = plain_.contains(key) ? nullptr : FindBarrier(context_.trace, launch);
    if (*candidate.barrier == nullptr) plain_.insert(key);
  }
  return *candidate.barrier != nullptr;
}

std::optional<CoreKind> BarrierLaunches::Shortage(std::span<Candidate* const> launches) const {
  for (const CoreKind kind : {CoreKind::kVector, CoreKind::kCube}) {
    uint32_t held = 0, smallest_block = UINT32_MAX, users = 0;
    for (const Candidate* launch : launches) {
      const uint32_t per_block = PerBlock(launch->shape, kind);
      if (per_block == 0) continue;
      held += (launch->shape.blocks - 1) * per_block;
      smallest_block = std::min(smallest_block, per_block);
      ++users;
    }
    if (users > 1 && PerBlock(launches[0]->shape, kind) != 0 &&
        held + smallest_block > CoresOf(*context_.trace.chip, kind)) {
      return kind;
    }
  }
  return std::nullopt;
}

void BarrierLaunches::Note(const KernelTasks::Execution& execution, const Task& task,
                           const Agent& agent) {
  const LaunchCall& call = *execution.call;
  if (!has_barriers_ || !execution.is_checked || !call.kernel->probed || call.has_batch_mode ||
      call.shape.blocks < 2) {
    return;
  }
  Candidate& own = latest_[agent.id][call.site] = {execution.number, task.stream->device, agent.id,
                                                   agent.clock, call.shape};
  // Each other stream adds its widest launch that may run beside all those chosen so far.
  std::vector<Candidate*> launches{&own};
  for (auto& [other, candidates] : latest_) {
    if (other == agent.id) continue;
    Candidate* widest = nullptr;
    for (auto& [site, candidate] : candidates) {
      const auto may_overlap = [&](const Candidate* chosen) {
        return chosen->IsUnorderedWith(candidate);
      };
      if (candidate.device == own.device && std::ranges::all_of(launches, may_overlap) &&
          (widest == nullptr || candidate.shape.cores() > widest->shape.cores())) {
        if (!HasBarrier(own)) return;
        if (HasBarrier(candidate)) widest = &candidate;
      }
    }
    if (widest == nullptr) continue;
    launches.push_back(widest);
    if (const auto kind = Shortage(launches)) return Report(launches, *kind, task);
  }
}

void BarrierLaunches::Report(std::span<Candidate* const> launches, CoreKind kind,
                             const Task& task) {
  CrowdedBarriers crowd{.kind = kind, .available = CoresOf(*context_.trace.chip, kind)};
  for (const Candidate* launch : launches) {
    crowd.barriers.push_back({*launch->barrier, {&context_.launches.Keep(launch->launch)}});
    crowd.needed += launch->shape.blocks * PerBlock(launch->shape, kind);
  }
  const CallerScope scope(context_, task);
  context_.Tell(&Checker::OnCrowdedBarriers, crowd);
}

}  // namespace npusan
