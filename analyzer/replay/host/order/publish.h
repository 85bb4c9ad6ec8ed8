// The one door through which replay says what it made of a host call.
#pragma once

#include "analyzer/host_event.h"
#include "analyzer/replay/context.h"

namespace npusan {

inline void Publish(const ReplayContext& context, const HostCall& call,
                    const HostEvent::What& what) {
  context.Tell(&Checker::OnHostEvent, HostEvent{call, what, context.trace.texts});
}

}  // namespace npusan
