// Captures call stacks as return addresses, which the collector resolves.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace npusan::recorder {

using StackBuffer = std::array<uint64_t, 48>;

// The callers from `return_address` outward. First tells the collector about the loaded modules,
// if they have changed, so that the addresses resolve after a dlclose or an exit.
std::span<const uint64_t> CaptureStack(const void* return_address, StackBuffer& buffer);

}  // namespace npusan::recorder
