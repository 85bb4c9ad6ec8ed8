// Replays a slice of a launch's blocks by itself, with copies of the checkers, as if all of GM were
// one allocation that holds defined data. So it needs nothing that earlier calls did, and can run
// ahead on any thread. It finds what the blocks touch, and those of their faults that no other
// block and nothing in GM has a part in. speculation.h describes the whole algorithm.
#pragma once

#include <exception>
#include <memory>
#include <vector>

#include "analyzer/finding_set.h"
#include "analyzer/replay/definedness/origins.h"
#include "analyzer/replay/kernel/launch_replay.h"

namespace npusan {

struct Slice {
  const KernelInfo* kernel = nullptr;
  LaunchShape shape;
  BlockRange blocks;
  std::span<const IndexEntry> index;  // Of the whole launch.
};

// What a slice leaves behind, other than defined bytes.
struct SliceEffects {
  // Null if empty. They are apart because a launch reports `at_end` after all its blocks have run.
  std::unique_ptr<FindingSet> while_running;
  std::unique_ptr<FindingSet> at_end;
  std::vector<Tagged> undefined;  // In GM, in order.
  Origins origins;                // Of those.
};

// What is left to check of a slice.
struct SliceResult {
  struct Track {
    LaunchHistory::Origin origin;  // Has no block.
    RunIndex runs;
    bool needs_input = false;  // It reads bytes that the slice had not written.
  };

  // If either is set, the rest means nothing.
  const char* fallback = nullptr;         // Why the launch needs the full replay. See fallback.h.
  std::exception_ptr error;               // To be thrown again on the main thread.
  std::unique_ptr<SliceEffects> effects;  // Mostly null.
  std::vector<Track> tracks;
  // The hulls of accesses with several pieces, since each must lie within one buffer.
  RunIndex spans;
  uint64_t instructions = 0;
  uint64_t assumed_syncs = 0;
  uint32_t bounds_used = 0;
};

class SliceReplay {
 public:
  // Only reads what never changes in `main`.
  explicit SliceReplay(const ReplayContext& main);
  ~SliceReplay();

  // Replaces what `result` held, and uses its memory.
  void Run(const Slice& slice, SliceResult& result);

 private:
  class Replay;

  const ReplayContext& main_;
  std::unique_ptr<Replay> replay_;  // Made anew after a slice that fell back.
};

}  // namespace npusan
