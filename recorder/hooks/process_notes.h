// What a trace says about a process beyond its calls: rank, test, devices and pool.
#pragma once

#include "recorder/shared_memory.h"

namespace npusan::recorder {

// Sends the notes that are due ahead of a call.
void SendProcessNotes(SharedMemory& shared);

}  // namespace npusan::recorder
