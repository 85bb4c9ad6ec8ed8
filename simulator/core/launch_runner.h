// Runs launches to their end.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "common/isa/chip.h"
#include "simulator/core/kernel_image.h"
#include "simulator/core/memory/global_memory.h"

namespace npusan::simulator {

class Core;

// An Ascend 950 in a program that has SIMT code, and otherwise an Ascend 910B1.
extern const char* const kSocName;

// Cores take turns in a fixed order, so that a launch always does the same. Those that have
// much to do take their turns side by side, as core_turns.cc describes. As many blocks are
// under way at once as the chip has cores for.
class LaunchRunner {
 public:
  enum class Outcome { kFinished, kStuck, kTrapped };

  explicit LaunchRunner(const GlobalMemory& global);
  ~LaunchRunner();

  // `arguments` may end with the recorder's probes::LaunchWords.
  Outcome Run(const KernelFunction& function, uint32_t blocks, std::vector<std::byte> arguments);

 private:
  std::unique_ptr<Core> TakeCore(CoreKind kind);

  Chip chip_;
  const GlobalMemory& global_;
  std::array<std::vector<std::unique_ptr<Core>>, 2> idle_;  // By kind.
};

}  // namespace npusan::simulator
