// Replays the SIMT stretches of a launch's cores, in the turns that they took.
//
// A stretch runs from npusan_simt_begin to npusan_simt_end in a core's stream, and is the work of
// one block of threads. It is the whole stream of a pure SIMT kernel. The threads of all blocks are
// ordered among themselves by barriers, fences and flags, which needs the order in which the blocks
// took turns. So a stretch pauses at each change of turn, and the lowest turn always runs next.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "analyzer/replay/launch/launch_state.h"

namespace npusan {

class SimtReplay {
 public:
  // What a core lends to its stretch.
  struct Stretch {
    uint32_t core;
    const Instruction* begin;
    InstructionCursor* cursor;
    std::span<const std::unique_ptr<Shard>> shards;
    // Enters an access into the order of the core's pipes. Null if the stretch is all that it runs.
    std::function<void(const Event&)> share;
  };
  enum class State : uint8_t { kPaused, kFinished, kStuck, kCutOff };
  struct Ending {
    uint32_t core;
    State state;
  };

  // Surveys all stretches of the launch.
  static std::unique_ptr<SimtReplay> Make(LaunchState& launch);
  virtual ~SimtReplay() = default;

  // False if its records make no sense, or follow those of a block that has none.
  virtual bool Begin(Stretch stretch) = 0;
  // Runs turns until a stretch ends. While more blocks are to start, it stops after the first turn
  // of the latest one, since theirs may come next.
  virtual std::optional<Ending> RunTurns(bool more_will_start) = 0;
  // Reports the threads that wait in vain, and returns whether there are any.
  virtual bool ReportStuck(bool lacks_records) const = 0;
};

}  // namespace npusan
