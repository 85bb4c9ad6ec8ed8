// Maps the probes' page pool to devices, and takes it back before the last of them is reset.
#pragma once

#include "recorder/shared_memory.h"

namespace npusan::recorder {

// The pool's address on the current device. Null if the runtime cannot map host memory.
void* PoolOnDevice(SharedMemory& shared);

void NoteDeviceReference(int32_t device);
void NoteContexts(int change);
// Call ahead of a reset.
void ReleaseDevice(SharedMemory& shared, int32_t device, bool by_force);

}  // namespace npusan::recorder
