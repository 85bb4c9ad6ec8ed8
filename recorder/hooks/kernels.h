// What the hooks do for kernels beyond recording the call: they tell the collector about images
// and functions, and hand a probed kernel its buffer.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "recorder/hooks/recording.h"

namespace npusan::recorder {

void NoteBinary(const Recording& recording, const void* binary, std::string_view image);
void NoteFunction(const Recording& recording, const void* binary, const void* function,
                  std::string_view name);

// Fills in the launch's list. For a probed kernel, returns the arguments to launch it with;
// otherwise returns nothing, and the arguments must be left alone.
std::vector<uint64_t> PrepareLaunch(Recording& recording, const void* function,
                                    std::string_view arguments);

}  // namespace npusan::recorder
