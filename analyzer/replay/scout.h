// Replays some blocks of a launch by themselves, with the built-in checkers, as if all of GM were
// one allocation that holds defined data. So it needs nothing that earlier calls did, and can run
// ahead on any thread. It only finds out whether the blocks are clean, and what they touch.
#pragma once

#include <memory>
#include <vector>

#include "analyzer/replay/launch_replay.h"

namespace npusan {

struct LaunchPart {
  const KernelInfo* kernel = nullptr;
  LaunchShape shape;
  BlockRange blocks;
  std::span<const InstructionChunk> chunks;  // Of the whole launch.
};

// What is left to check of a clean part.
struct ScoutReport {
  struct Track {
    LaunchHistory::Origin origin;  // Has no block.
    RunIndex runs;
    bool needs_input = false;  // It reads bytes that the part had not written.
  };

  // No checker reported, every core ended, and no undefined byte was left in GM.
  bool is_clean = false;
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
  std::unique_ptr<Replay> replay_;  // Made anew after a part that was not clean.
};

}  // namespace npusan
