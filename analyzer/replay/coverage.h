// What a replay checked, and how.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "analyzer/event.h"

namespace npusan {

struct Coverage {
  uint64_t host_calls = 0;
  uint64_t launches = 0;
  uint64_t launches_without_probes = 0;
  uint64_t instructions = 0;
  // Hazards taken as ordered, because the vendor's compiler would have synchronized them.
  uint64_t assumed_syncs = 0;
  // How many launches had an access with each kind of bound.
  uint64_t launches_with_tensor_bounds = 0;
  uint64_t launches_with_region_bounds = 0;
  // Launches with an argument in a pool, bounded by nothing tighter than the pool's segment.
  uint64_t launches_with_segment_bounds = 0;
  uint64_t launches_left_out = 0;     // By a filter.
  uint64_t launches_with_stores = 0;  // To GM, within their bounds.
  // Accesses to memory that the trace knows too little of, such as a peer's window.
  uint64_t unchecked_accesses = 0;
  uint64_t profiler_only_tasks = 0;  // The hooks did not see them.
  uint64_t skipped_reports = 0;      // Of the profiler: short or unknown.
  uint64_t snapshots = 0;

  // `used` has a bit for each Placement::Bound that one launch had.
  void CountBounds(uint32_t used) {
    launches_with_tensor_bounds += used >> Index(Placement::Bound::kTensor) & 1;
    launches_with_region_bounds += used >> Index(Placement::Bound::kRegion) & 1;
  }
};

// How many launches took the speculative replay, under "speculative", and how many fell back to
// the full one, under each cause of launch/fallback.h.
using ReplayCounts = std::map<std::string, uint64_t>;

}  // namespace npusan
