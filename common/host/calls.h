// The table of host calls as C++.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace npusan {

enum class Call : uint16_t {
#define NPUSAN_CALL(id, name, ...) name = id,
#define NPUSAN_ALIAS NPUSAN_CALL
#include "common/host/calls.def"
};

// In a trace, these operands come ahead of a call's own.
enum CallOperand : uint8_t { kEntryNumber, kReturnNumber, kMicroseconds, kStatus, kFirstArgument };

// The status of a wait that was still blocked when its process ended. Its return number is the
// largest there is.
constexpr int32_t kNeverReturned = -1;

// Whether the mstx domain of this name belongs to a framework's allocator.
constexpr bool IsAllocatorDomain(std::string_view name) {
  return name == "ptaCaching" || name == "msleaks" || name == "ptaWorkspace" ||
         name == "mindsporeMemPool";
}

struct CallInfo {
  enum class Role : uint8_t { kSetup, kWork, kLaunch, kUnmodelled };

  Call call;              // For an alias, the call whose meaning it has.
  std::string_view name;  // Always its own.
  Role role;
  std::vector<std::string_view> arguments;
  uint32_t text_mask = 0;  // Bit i is set if argument i is the id of a string.
};

// Null for an id that this version does not know.
const CallInfo* FindCall(uint32_t id);

}  // namespace npusan
