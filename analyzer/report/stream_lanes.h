// Draws the races and deadlocks among streams and the host, from the calls in the trace.
#pragma once

#include <span>

#include "analyzer/event.h"
#include "analyzer/report/lanes.h"
#include "common/trace/trace.h"

namespace npusan {

Lanes DrawStreamRace(const Trace& trace, const Conflict& conflict);
Lanes DrawStreamDeadlock(const Trace& trace, std::span<const BlockedWait> waits);

}  // namespace npusan
