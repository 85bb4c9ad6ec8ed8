// Replays some blocks of a launch by themselves, with the built-in checkers, as if all of GM were
// one allocation that holds defined data. So it needs nothing that earlier calls did, and can run
// ahead on any thread. It finds what the blocks touch, and those of their faults that no other
// block and nothing in GM has a part in.
#pragma once

#include <memory>
#include <vector>

#include "analyzer/checkers/initcheck/block_shadows.h"
#include "analyzer/finding_set.h"
#include "analyzer/replay/kernel/launch_replay.h"

namespace npusan {

struct LaunchPart {
  const KernelInfo* kernel = nullptr;
  LaunchShape shape;
  BlockRange blocks;
  std::span<const IndexEntry> index;  // Of the whole launch.
};

// What a part leaves behind, other than defined bytes.
struct Handover {
  // Null if empty. They are apart because a launch reports `at_end` after all its blocks have run.
  std::unique_ptr<FindingSet> while_running;
  std::unique_ptr<FindingSet> at_end;
  std::vector<Tagged> undefined;  // In GM, in order.
  Origins origins;                // Of those.
};

// What is left to check of a part.
struct ScoutReport {
  struct Track {
    LaunchHistory::Origin origin;  // Has no block.
    RunIndex runs;
    bool needs_input = false;  // It reads bytes that the part had not written.
  };

  // Every core ended, and no fault needs the full replay. Otherwise the rest means nothing.
  bool is_usable = false;
  std::unique_ptr<Handover> handover;  // Mostly null.
  std::vector<Track> tracks;
  // The hulls of accesses with several pieces, since each must lie within one buffer.
  RunIndex spans;
  uint64_t instructions = 0;
  uint64_t assumed_syncs = 0;
  uint32_t bounds_used = 0;
};

class Scout {
 public:
  // Only reads what never changes in `main`.
  explicit Scout(const ReplayContext& main);
  ~Scout();

  // Replaces what `report` held, and uses its memory.
  void Run(const LaunchPart& part, ScoutReport& report);

 private:
  class Replay;

  const ReplayContext& main_;
  std::unique_ptr<Replay> replay_;  // Made anew after a part that was not usable.
};

}  // namespace npusan
