// `record --watch`: finds where operators begin and end, and which of their outputs to watch.
#pragma once

#include "recorder/hooks/hooked_call.h"

namespace npusan::recorder {

// Whether `--watch` was given, or the program has called npusan_watch().
bool IsWatchOn();
void WatchBefore(const HookedCall& call);
// For a call that succeeded, and for the end of any capture.
void WatchAfter(const HookedCall& call);
// Memory that was given back is no longer the tensor that it was.
void ForgetWatched(uint64_t address, uint64_t end);

}  // namespace npusan::recorder
