// What a trace says of a kernel.
#pragma once

#include <cstdint>
#include <string>

namespace npusan {

struct KernelInfo {
  enum class AutoSync : uint8_t { kOff, kAssumed, kRecorded };

  std::string name;
  bool probed = false;
  uint32_t cubes_per_block = 0;
  uint32_t vectors_per_block = 0;
  AutoSync auto_sync = AutoSync::kOff;
  std::string probe_layout;  // Empty unless it has the vendor's probes.
};

}  // namespace npusan
