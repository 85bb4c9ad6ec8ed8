// Replays launches. It keeps a cursor for each core and follows their synchronization, never the
// order of the file.
#pragma once

#include <memory>
#include <vector>

#include "analyzer/replay/simd/core_replay.h"

namespace npusan {

class Speculation;

inline LaunchShape ShapeOf(const HostCall& launch, const KernelInfo& kernel) {
  constexpr uint64_t kMostBlocks = 65535;
  const uint64_t blocks = launch.As<calls::aclrtLaunchKernelWithHostArgs>()->blocks;
  return {static_cast<uint32_t>(std::min(blocks, kMostBlocks)), kernel.cubes_per_block,
          kernel.vectors_per_block};
}

struct BlockRange {
  uint32_t first = 0;
  uint32_t end = 0;
};

class LaunchReplay {
 public:
  explicit LaunchReplay(ReplayContext& context, Speculation* speculation = nullptr)
      : context_(context), speculation_(speculation), sites_(context.trace), history_(context) {}

  // Returns whether every core ran to its end.
  bool Run(const Launch& launch, const KernelInfo& kernel, std::span<const InstructionChunk> chunks,
           Placer& placer);
  // The same for some blocks of a launch, as if the others did nothing.
  bool RunBlocks(const Launch& launch, const KernelInfo& kernel,
                 std::span<const InstructionChunk> chunks, Placer& placer, BlockRange blocks);

  // The GM accesses of the last launch.
  const LaunchHistory& history() const { return history_; }

 private:
  void StartCore(LaunchState& state, uint32_t core, std::span<const InstructionChunk> chunks);
  void ReportUnfinished(const LaunchState& state) const;
  void Advance(LaunchState& state, uint32_t core);
  void AdvanceWoken(LaunchState& state, bool more_will_start = false);
  void ReportOverflows(const LaunchState& state) const;
  // Returns whether there is one.
  bool ReportDeadlock(const LaunchState& state) const;
  void ReportLeftoverSignals(const LaunchState& state) const;
  bool HasRoomForMoreBlocks(const LaunchShape& shape) const;

  ReplayContext& context_;
  Speculation* speculation_;
  bool has_polls_ = context_.info.Has(Op::npusan_poll);
  SiteStates sites_;
  LaunchHistory history_;
  std::vector<std::unique_ptr<CoreReplay>> cores_;  // Null before its start and after its end.
  std::vector<std::unique_ptr<CoreReplay>> spare_;
  std::unique_ptr<SimtReplay> simt_;  // Null until a core of the launch reaches a stretch.
  size_t spare_bytes_ = 0;
  std::vector<CoreReplay::Remains> finished_;
  size_t held_bytes_ = 0;  // By the cores that have started and not finished.
};

}  // namespace npusan
