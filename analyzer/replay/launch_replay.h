// Replays launches. It keeps a cursor for each core and follows their synchronization, never the
// order of the file.
#pragma once

#include <memory>
#include <vector>

#include "analyzer/replay/core_replay.h"

namespace npusan {

class LaunchReplay {
 public:
  explicit LaunchReplay(ReplayContext& context)
      : context_(context), sites_(context.trace.sites.size()), history_(context) {}

  // Returns whether every core ran to its end.
  bool Run(const Launch& launch, const KernelInfo& kernel, std::span<const InstructionChunk> chunks,
           Placer& placer);

  // The GM accesses of the last launch.
  const LaunchHistory& history() const { return history_; }

 private:
  void Advance(uint32_t core);
  void AdvanceWoken(LaunchState& state);
  void ReportOverflows(const LaunchState& state) const;
  // Returns whether there is one.
  bool ReportDeadlock(const LaunchState& state) const;
  void ReportLeftoverSignals(const LaunchState& state) const;
  bool HasRoomForMoreBlocks(const LaunchShape& shape) const;
  bool TraceHas(Op op) const {
    return std::ranges::any_of(context_.trace.sites, [op](const Site* site) {
      return site != nullptr && site->instruction != nullptr && site->instruction->op == op;
    });
  }

  ReplayContext& context_;
  bool has_polls_ = TraceHas(Op::npusan_poll);
  bool has_simt_ = TraceHas(Op::npusan_simt_begin);
  SiteStates sites_;
  LaunchHistory history_;
  std::vector<std::unique_ptr<CoreReplay>> cores_;  // Null before its start and after its end.
  std::vector<std::unique_ptr<CoreReplay>> spare_;
  std::vector<CoreReplay::Remains> finished_;
  size_t chunks_done_ = 0;
};

}  // namespace npusan
