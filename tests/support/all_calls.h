// All calls of a small trace at once.
#pragma once

#include <vector>

#include "common/trace/trace.h"

namespace npusan::testing {

inline std::vector<KeptCall> AllCalls(const Trace& trace) {
  std::vector<KeptCall> calls;
  trace.ForEachCall([&](const KeptCall& call) { calls.push_back(call); });
  return calls;
}

}  // namespace npusan::testing
