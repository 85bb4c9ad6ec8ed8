// What replay tells the checkers about undefined bytes. Standard types only, because plug-ins
// include this.
#pragma once

#include "analyzer/finding.h"

namespace npusan {

// Where undefined bytes entered the data.
struct UndefinedSource {
  Reading reading;
  Extent extent;
  const Site* allocated = nullptr;
  bool is_filler = false;       // The site did not read them, but wrote them as filler.
  const Site* mixed = nullptr;  // The reduction, product or sort that combined them with others.
  // Set if the site read an operand of which no byte was ever written. That is then the fault.
  std::optional<Touch> blank;
};

// Undefined bytes have reached a place where they matter. Valid only during the call that gets it.
struct UndefinedUse {
  // For a SIMT warp, its actor has only the lanes that use them. At the end of a launch that has no
  // output, it has only a site and an actor.
  const Event& event;
  size_t access;  // Its index in the event's footprint.
  Range bytes;    // From the first undefined byte, and as long as all of them together.
  bool reaches_host;
  const UndefinedSource& source;
};

}  // namespace npusan
