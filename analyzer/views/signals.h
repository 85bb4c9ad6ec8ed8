// The records of events and notifies, and the waits for them, as the drawings of a run show them.
#pragma once

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "common/trace/trace.h"

namespace npusan {

struct Signal {
  enum Role : uint8_t { kNone, kRecord, kStreamWait, kHostWait };

  // Has no role for a call that failed, or that concerns no event or notify.
  static Signal Of(const HostCall& call);

  Role role = kNone;
  uint64_t handle = 0;
  bool is_notify = false;
};

// Pairs each wait with its record: the latest of an event, the next of a latch that is not set, and
// for a notify the first that no other wait took. Both are indexes of calls.
struct SignalPairs {
  explicit SignalPairs(const Trace& trace);

  absl::flat_hash_map<uint32_t, uint32_t> record_of_wait;
  absl::flat_hash_map<uint32_t, std::vector<uint32_t>> waits_of_record;
};

}  // namespace npusan
