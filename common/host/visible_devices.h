// ASCEND_RT_VISIBLE_DEVICES, by which a process renumbers the machine's devices.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <vector>

namespace npusan {

// The machine's id for each of the process's own. Empty if the two are the same.
inline std::vector<int32_t> VisibleDevices() {
  std::vector<int32_t> devices;
  const char* rest = std::getenv("ASCEND_RT_VISIBLE_DEVICES");
  while (rest != nullptr && *rest >= '0' && *rest <= '9') {
    char* end = nullptr;
    devices.push_back(static_cast<int32_t>(std::strtol(rest, &end, 10)));
    rest = *end == ',' ? end + 1 : nullptr;
  }
  return devices;
}

}  // namespace npusan
