// Replays a SIMT launch, block by block in the turns that the blocks took.
#pragma once

#include <span>

#include "analyzer/replay/launch/launch_state.h"

namespace npusan {

bool IsSimtLaunch(const Trace& trace, std::span<const InstructionChunk> chunks);

// Returns whether every thread ran to its end.
bool ReplaySimt(LaunchState& launch, std::span<const InstructionChunk> chunks);

}  // namespace npusan
