// A few scattered accesses form a run by chance. Its hull spans much that it never touches, so it
// would be in every search of an index, and its own search would visit everything.
#pragma once

#include "analyzer/replay/run.h"

namespace npusan {

// Calls visit(part) for the run itself, or if it is scattered for each of its accesses.
template <typename Visit>
void ForEachDensePart(const Run& run, Visit&& visit) {
  constexpr uint32_t kMostByChance = 16;
  if (run.count > kMostByChance || run.hull.size() <= 2 * run.count * run.box.hull().size()) {
    return visit(run);
  }
  for (uint32_t i = 0; i < run.count; ++i) {
    visit(Run(run.box.Shifted(i * run.step), run.first + i * run.pace));
  }
}

}  // namespace npusan
