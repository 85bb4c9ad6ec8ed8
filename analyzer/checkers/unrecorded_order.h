// Where a launch with the vendor's probes may have an order that its records cannot show: they lack
// the values that a poll read, and the members of a barrier.
#pragma once

#include <map>
#include <utility>

#include "analyzer/event.h"

namespace npusan {

class UnrecordedOrder {
 public:
  // The poll or barrier that may order the two accesses, or null. The first question about a launch
  // reads it again, so that only launches with a race pay for this.
  const Site* Find(const Conflict& conflict);

 private:
  struct Doubt {
    const Site* cause = nullptr;
    bool is_poll = false;  // The site itself reads a location that is read again.
  };
  using Doubts = std::map<std::pair<uint32_t, uint32_t>, Doubt>;  // By site and core.

  static Doubts Survey(const Launch& launch);

  std::map<uint32_t, Doubts> launches_;  // By number.
};

}  // namespace npusan
