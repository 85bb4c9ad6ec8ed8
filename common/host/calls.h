// The table of host calls as C++.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace npusan {

enum class Call : uint16_t {
#define NPUSAN_CALL(id, name, ...) name = id,
#include "common/host/calls.def"
#undef NPUSAN_CALL
};

// In a trace, these operands come ahead of a call's own.
enum CallOperand : uint8_t { kEntryNumber, kReturnNumber, kMicroseconds, kStatus, kFirstArgument };

struct CallInfo {
  enum class Role : uint8_t { kSetup, kWork, kLaunch };

  Call call;
  std::string_view name;
  Role role;
  std::vector<std::string_view> arguments;
  uint32_t text_mask = 0;  // Bit i is set if argument i is the id of a string.
};

// Null for an id that this version does not know.
const CallInfo* FindCall(uint32_t id);

}  // namespace npusan
