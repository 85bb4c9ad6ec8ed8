// Tells the rows of profile_calls.def from the calls that replay follows.
#pragma once

#include "common/host/profile_abi.h"
#include "common/trace/trace.h"

namespace npusan {

// `call` must be one that this version knows.
inline bool IsInsightNote(const HostCall& call) {
  const auto id = static_cast<uint32_t>(call.site->call->call);
  return id >= 900 && id < 1000;
}

// A kernel or a copy that the profiler saw and the hooks did not.
inline bool IsUnseenWrite(const HostCall& call) {
  return call.site->call->call == Call::ProfilerTaskNote && call[2] == 0 &&
         (call[4] != 0 || call[3] == abi::profile::kCopy);
}

}  // namespace npusan
