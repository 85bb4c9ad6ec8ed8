// Stands between a stream and the function that it calls, to note when that runs.
#pragma once

#include "recorder/hooks/recording.h"

namespace npusan::recorder {

struct HostFunction {
  void* function;
  void* data;
  uint64_t launch;

  // Never freed, because a graph may call it any number of times.
  static HostFunction* For(const Recording& recording, void* function, void* data) {
    return new HostFunction{function, data, recording.entry_number};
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
