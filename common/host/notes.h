// Tells the rows of profile_calls.def from the calls that replay follows.
#pragma once

#include "common/host/profile_abi.h"
#include "common/host/typed_call.h"

namespace npusan {

inline bool IsProfileNote(Call call) { return call >= Call{900} && call < Call{1000}; }

// Whether the task is a kernel or a copy that the profiler saw and the hooks did not.
inline bool IsUnseenWrite(const calls::ProfilerTaskNote& task) {
  return task.call == 0 && (task.kernel != 0 || task.type == abi::profile::kCopy);
}

}  // namespace npusan
