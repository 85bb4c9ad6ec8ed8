// Runs SIMT launches to their end on the calling thread.
#pragma once

#include "probes/page_pool.h"
#include "simulator/core/launch_runner.h"

namespace npusan::simulator {

// Blocks take turns in a fixed order, so that a launch always does the same. As many are under way
// at once as the chip has vector cores.
LaunchRunner::Outcome RunSimt(const KernelFunction& function, uint32_t blocks,
                              std::span<const std::byte> arguments, probes::LaunchWords words,
                              const Chip& chip, const GlobalMemory& global);

}  // namespace npusan::simulator
