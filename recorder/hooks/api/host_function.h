// Stands between a stream and the function that it calls, to note when that runs.
#pragma once

#include <atomic>

#include "recorder/hooks/recording.h"

namespace npusan::recorder {

struct HostFunction {
  void* function;
  void* data;
  uint64_t launch;
  HostFunction* earlier;

  // Never freed, because a graph may call it any number of times. They stay reachable, so that a
  // program that has LeakSanitizer does not fail under the hooks.
  static HostFunction* For(const Recording& recording, void* function, void* data) {
    static constinit std::atomic<HostFunction*> latest;
    auto* added = new HostFunction{function, data, recording.entry_number};
    added->earlier = latest.exchange(added);
    return added;
  }

  static void Run(void* wrapped) {
    const HostFunction& self = *static_cast<const HostFunction*>(wrapped);
    self.Note(false);
    reinterpret_cast<void (*)(void*)>(self.function)(self.data);
    self.Note(true);
  }

  void Note(bool has_returned) const {
    if (SharedMemory* shared = Shared()) {
      SendNote(*shared, Call::HostFunctionNote, {launch, has_returned ? 1U : 0U});
    }
  }
};

}  // namespace npusan::recorder
