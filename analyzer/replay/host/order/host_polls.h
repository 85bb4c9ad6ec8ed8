// Finds the copies with which the host polls a flag on the device.
//
// A trace has no values of the host, so a copy polls if its thread ever makes it twice in a row
// from the same few bytes, with no launch or other copy between. Its last read in such a row is a
// wait.
#pragma once

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "common/trace/host_call.h"

namespace npusan {

class HostPolls {
 public:
  enum class Poll : uint8_t { kNone, kInVain, kLast };

  // Takes each call of the trace, ahead of the replay.
  void Survey(const HostCall& call);
  bool any() const { return !sites_.empty(); }
  Poll Of(const HostCall& call) const;

 private:
  struct Read {
    const Site* site;
    uint64_t address;
    uint32_t call;
  };

  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, Read> latest_;  // By process and thread.
  absl::flat_hash_set<std::pair<const Site*, uint64_t>> sites_;      // With their addresses.
  absl::flat_hash_set<uint32_t> in_vain_;                            // Calls.
};

}  // namespace npusan
