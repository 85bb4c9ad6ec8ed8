// One host call of a trace. Standard types only, because plug-ins include this.
#pragma once

#include "common/host/typed_call.h"
#include "common/trace/site.h"

namespace npusan {

// Stands for no call where the index of one is expected.
constexpr uint32_t kNoCall = UINT32_MAX;

struct HostCall : TypedCall {
  const Site* site = nullptr;  // It has the name of the function.
  uint32_t process = 0;
  uint32_t thread = 0;
  const uint64_t* operands = nullptr;  // As the trace has them; see CallOperand.
  uint32_t index = 0;                  // Its place among all calls of the trace, from 0.

  // Calls take a shared counter at entry and at return.
  uint64_t entry_number() const { return operands[kEntryNumber]; }
  uint64_t return_number() const { return operands[kReturnNumber]; }
  // The time of its entry, capped so that sums of times in nanoseconds cannot overflow.
  uint64_t microseconds() const { return std::min(operands[kMicroseconds], uint64_t{1} << 52); }
  int32_t status() const { return static_cast<int32_t>(operands[kStatus]); }
  bool is_launch() const { return meaning == Call::aclrtLaunchKernelWithHostArgs; }

  // The argument that calls.def gives this name, such as "stream", if the call has one.
  std::optional<uint64_t> Argument(std::string_view name) const {
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (site->call->arguments[i] == name) return arguments[i];
    }
    return std::nullopt;
  }
};

// Whether one of a trace's sites makes a call with this meaning.
inline bool HasCall(std::span<const Site* const> sites, Call meaning) {
  return std::any_of(sites.begin(), sites.end(), [meaning](const Site* site) {
    return site != nullptr && site->call != nullptr && site->call->call == meaning;
  });
}

}  // namespace npusan
