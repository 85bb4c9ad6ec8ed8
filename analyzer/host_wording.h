// The words of findings between streams, devices, processes and the host.
#pragma once

#include <string>

#include "analyzer/finding.h"

namespace npusan {

// " on device 1" or " in rank 2", if that tells a side of the conflict from the other.
std::string Whereabouts(const Conflict& conflict, const Touch& side);
// The event or wait that would order the two tasks of a conflict.
std::string MissingOrder(const Conflict& conflict);
// A sentence to add to a message if `touch` is assumed, and otherwise nothing.
std::string Assumption(const Touch& touch);
// What makes the call at `free` wait for an access that is still in flight.
std::string OrderBeforeFree(const Site& free);
// Cites the calls that submitted the two tasks of a conflict.
void CiteTasks(const Conflict& conflict, Finding& finding);

}  // namespace npusan
