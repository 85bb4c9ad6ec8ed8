// Draws the races and deadlocks among streams and the host. Every arrow is an edge that replay
// used.
#pragma once

#include <deque>
#include <map>
#include <span>

#include "analyzer/host_event.h"
#include "analyzer/report/lanes.h"

namespace npusan {

class StreamLog {
 public:
  void Follow(const HostEvent& event);

  Lanes DrawRace(const Conflict& conflict) const;
  Lanes DrawDeadlock(std::span<const BlockedWait> waits) const;

 private:
  // A task, or a call that synchronizes.
  struct Entry {
    uint32_t call;
    bool synchronizes;
    uint64_t entry_number;
    const Site* site;
    std::pair<uint32_t, uint32_t> thread;  // With its process.
    const StreamState* stream = nullptr;   // Null for the host's own.
  };

  Entry& EntryOf(const HostCall& call);
  // The latest entry at `site` among the calls up to `last`, or null.
  const Entry* Find(const Site* site, uint32_t last) const;
  // Draws the calls at fault, which have a text each, and the synchronization around them. Returns
  // the step of each call.
  std::map<uint32_t, uint32_t> Draw(const std::map<uint32_t, std::string>& faults,
                                    Lanes& lanes) const;

  std::deque<Entry> entries_;                                          // By call.
  std::map<std::pair<uint32_t, uint32_t>, const StreamState*> edges_;  // By wait and Waited::after.
};

}  // namespace npusan
