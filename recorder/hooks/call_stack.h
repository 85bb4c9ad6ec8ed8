// Captures call stacks as return addresses, which the collector resolves.
#pragma once

#include <cstdint>

namespace npusan::recorder {

// The id under which this thread has sent the callers from `return_address` outward. Ahead of a new
// stack it sends the loaded modules, if they have changed, so that the addresses resolve after a
// dlclose or an exit.
uint32_t SendStack(const void* return_address);

}  // namespace npusan::recorder
