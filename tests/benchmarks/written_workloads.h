// The regular workloads as traces that are written directly, at sizes whose buffers would not fit
// in memory.
#pragma once

#include <cstdint>
#include <string>

namespace npusan::testing {

// `name` is that of a regular program of tests/programs/workloads, and `size` its argument.
std::string WriteWorkload(const std::string& name, uint64_t size);

}  // namespace npusan::testing
