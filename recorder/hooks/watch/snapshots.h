// Reads watched memory once the device has done all that it was given.
#pragma once

#include <functional>

#include "recorder/hooks/hooked_call.h"

namespace npusan::recorder {

struct WatchedRange {
  uint64_t address = 0;
  uint64_t bytes = 0;
  uint32_t request = 0;  // 0 for npusan_watch().
  uint32_t output = 0;
  bool keeps_content = false;
  int32_t device = 0;
  uint64_t call = 0;  // The entry number of the call that began the watch.
};

// Follows the streams and captures of a call that succeeded.
void NoteStreams(const HookedCall& call);
// Launches only build a graph now, and no stream may be asked.
bool IsCapturing();

void StartWatching(const HookedCall& call, const WatchedRange& range);
// Returns how many ranges fitted.
size_t StopWatching(const std::function<bool(const WatchedRange&)>& fits);
bool IsWatching(const std::function<bool(const WatchedRange&)>& fits);

// Of every range on the current device. `call` begins or ends an operator.
void TakeSnapshots(const HookedCall& call, bool is_after);

}  // namespace npusan::recorder
