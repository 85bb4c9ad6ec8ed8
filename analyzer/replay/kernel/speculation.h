// The speculative replay, which lets threads check launches ahead of the host's calls.
//
// A launch is cut into slices of blocks (slice_pool.h). Each slice is replayed by itself on the
// assumption that GM holds no surprise (slice_replay.h). When the host's replay reaches the launch,
// this class validates the assumption: each GM access is within its bounds and allowed, what it
// reads is defined, and no two slices conflict. Then it commits the slices' findings, and the
// defined and undefined bytes that they left in GM.
//
// The invariant is that a committed launch leaves the state and the findings that the full replay
// would. Any doubt commits nothing and falls back to the full replay, so every finding in GM or
// between slices comes from there.
#pragma once

#include "analyzer/replay/kernel/slice_pool.h"

namespace npusan {

class Speculation {
 public:
  explicit Speculation(ReplayContext& context) : context_(context), pool_(context) {}

  void Expect(const HostCall& launch) { pool_.Expect(launch); }
  // Fills `history`. If it returns the cause of a fallback, nothing else has changed.
  const char* TryRun(const Launch& launch, const KernelInfo& kernel, Placer& placer,
                     LaunchHistory& history);

 private:
  void LeaveUndefined(SliceEffects& left, const LaunchHistory& history);

  ReplayContext& context_;
  SlicePool pool_;
};

}  // namespace npusan
