// The libraries that the process has loaded.
#pragma once

#include <cstdint>

namespace npusan::recorder {

// Sends the loaded modules unless they are those of `version`, which this updates. Returns whether
// it did.
bool SendModulesIfChanged(uint64_t& version);

// The name of a framework with a memory pool among the modules sent so far, or null.
const char* PoolingFramework();

}  // namespace npusan::recorder
