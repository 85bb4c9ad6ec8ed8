// Follows the host's calls of a trace, for the views that check nothing.
#pragma once

#include <functional>

#include "analyzer/host_event.h"
#include "common/trace/trace.h"

namespace npusan {

// Replays only the host's calls, checks nothing, and calls follow(event) for each event.
void ForEachHostEvent(const Trace& trace, const std::function<void(const HostEvent&)>& follow);

}  // namespace npusan
