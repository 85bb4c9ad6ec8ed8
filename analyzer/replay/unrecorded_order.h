// Where a launch with the vendor's probes may have an order that its records cannot show: they lack
// the values that a poll read, the members of a barrier, and accesses that bypass the data cache.
#pragma once

#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "analyzer/event.h"
#include "common/trace/trace.h"

namespace npusan {

class UnrecordedOrder {
 public:
  explicit UnrecordedOrder(const Trace& trace) : trace_(trace) {}

  // What may order the two accesses, or null. The first question about a kernel reads its launches
  // again, so that only kernels with a race pay for this.
  const Site* Find(const Conflict& conflict);

 private:
  struct Doubt {
    const Site* cause = nullptr;
    bool is_poll = false;  // The site itself reads a location that is read again.
  };
  using Doubts = std::map<std::pair<uint32_t, uint32_t>, Doubt>;  // By site and core.

  Doubts Survey(const Launch& launch);

  const Trace& trace_;
  std::map<uint32_t, Doubts> launches_;                      // By number.
  std::map<std::string_view, std::set<const Site*>> polls_;  // By kernel.
};

}  // namespace npusan
