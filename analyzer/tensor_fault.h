// What replay finds wrong with a kernel's on-chip buffers, tensors and queues. Standard types only,
// because plug-ins include this.
#pragma once

#include "analyzer/event.h"
#include "common/isa/tensor_forms.h"

namespace npusan {

struct TensorFault {
  enum class Cause : uint8_t {
    // At a declaration. `bytes` should lie within `limit`.
    kExceedsMemory,
    kExceedsPool,
    kTooManyBuffers,  // `count` of them, where there are records for `most`.

    // At an access.
    kNoMemory,       // Its tensor was never assigned, or comes from a TBuf without InitBuffer.
    kUsedAfterFree,  // Also at an EnQue. `earlier` is the free.
    kUsedInQueue,    // `earlier` is the EnQue.
    kReadsScratch,   // The library has put its own data there, at `earlier`.
    kScratchInUse,   // At the library's call: a buffer covers the bytes that it is about to write.

    // At a call of a queue.
    kNoBuffers,
    kBeyondDepth,  // `most` is the depth.
    kNothingQueued,
    kQueuedTwice,   // `earlier` is the first EnQue.
    kFreedInQueue,  // `earlier` is the EnQue.
    kFreedTwice,    // `earlier` is the first free.
    kNeverAllocated,
    kOtherKindOfQueue,  // The tensor is from a queue between other positions.
    kOtherQueue,        // It is from elsewhere, but the flags that order it are the same.

    // When the kernel ends. `site` is the AllocTensor, or the EnQue.
    kLeaked,
    kLeftInQueue,
  };

  Cause cause = Cause::kExceedsMemory;
  const Site* site = nullptr;
  Actor actor;
  AccessKind access = AccessKind::kRead;
  const Site* earlier = nullptr;

  // The buffer, if there is one.
  BufferKind kind = BufferKind::kManaged;
  Space space = Space::kNone;
  Range buffer;
  const Site* declared = nullptr;
  const Site* allocated = nullptr;  // By its queue.

  Range bytes;
  Range limit;
  uint64_t count = 0;
  uint64_t most = 0;
};

}  // namespace npusan
