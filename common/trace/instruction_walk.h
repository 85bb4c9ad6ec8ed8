// Reads the instructions of a launch without regard to their synchronization.
#pragma once

#include "common/trace/trace.h"

namespace npusan {

// Calls visit(core, site, instruction) for the instructions filed under `launch`, core by core.
template <typename Visit>
void ForEachInstruction(const Trace& trace, uint64_t launch, Visit&& visit) {
  InstructionCursor cursor;
  const std::vector<InstructionChunk> chunks = trace.ChunksOf(launch);
  for (std::span rest = chunks; !rest.empty();) {
    const uint32_t core = rest[0].core;
    cursor.Start(trace.sites, TakeCore(rest));
    for (Instruction instruction; const Site* site = cursor.Next(instruction);)
      visit(core, *site, instruction);
  }
}

}  // namespace npusan
