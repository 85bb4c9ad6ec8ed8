// The variables of the loaded kernel images, such as `const __gm__ int32_t table[8]`. On a device
// they lie in GM, so instructions may read them.
#pragma once

#include <string_view>

#include "common/geometry/box.h"

namespace npusan::simulator {

// All three are thread-safe. `elf` is loaded at `image`.
void AddImageVariables(std::string_view elf, Range image);
void RemoveImageVariables(Range image);
// Empty if no variable holds `address`.
Range ImageVariableAt(uint64_t address);

}  // namespace npusan::simulator
