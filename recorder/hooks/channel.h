// The calling thread's way to the collector. Hooks run before constructors and after destructors,
// so all state here is constant-initialized and never destroyed.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

#include "recorder/shared_memory.h"

namespace npusan::recorder {

// Each attaches on first use, and gives null if the process is not being recorded. The last does so
// too once the collector has gone.
Inheritance* TheInheritance();
SharedMemory* Attached();
SharedMemory* Shared();

// Sends the concatenation of `numbers`, then `bytes`. Waits while the thread's ring is full.
void Send(MessageHeader::Kind kind, std::initializer_list<std::span<const uint64_t>> numbers,
          std::string_view bytes = {});

// For messages that should not wait some tens of milliseconds for the collector to look.
void WakeCollector();

// Zeroed memory of the thread's own, or null. It starts again whenever the thread gets a new ring,
// as after a fork. There is only one such block, for the stacks that the ring has carried.
void* RingMemory(size_t bytes);

}  // namespace npusan::recorder
