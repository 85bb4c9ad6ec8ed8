// The devices that a process has open, and their mappings of the probes' page pool.
#pragma once

#include "recorder/shared_memory.h"

namespace npusan::recorder {

// The pool's address on the current device. Null if the runtime cannot map host memory.
void* PoolOnDevice(SharedMemory& shared);

void NoteDeviceReference(int32_t device);
void NoteContexts(int change);
// Call ahead of a reset. If that closes the device, this reads its launches' buffers and ends its
// watches, and with the last device takes the pool back.
void ReleaseDevice(SharedMemory& shared, int32_t device, bool by_force);

}  // namespace npusan::recorder
