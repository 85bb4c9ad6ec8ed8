// The part of an instruction that is within its bounds, which can race like any other access.
#pragma once

#include <vector>

#include "analyzer/event.h"

namespace npusan {

class PartInside {
 public:
  // Returns `event` itself unless one of its accesses leaves its bounds. The result is valid until
  // the next call.
  const Event& Of(const Event& event) {
    for (const Placement& placement : event.placements) {
      if (Strays(placement)) return Clip(event);
    }
    return event;
  }
  const Event& Of(Event&&) = delete;

 private:
  static bool Strays(const Placement& placement) {
    return placement.fault == Placement::Fault::kOutOfBounds ||
           placement.fault == Placement::Fault::kReadsTail;
  }
  const Event& Clip(const Event& event);
  void Add(const Box& box, Range bounds, Content content);

  Event event_;
  Footprint footprint_;
  std::vector<Placement> placements_;
  size_t steps_left_ = 0;
};

}  // namespace npusan
