// What the cases about host calls share. Their marks stand on the launches.
#pragma once

#include "case.h"

constexpr uint32_t kTile = 256;  // Bytes.

__global__ __vector__ void Produce(__gm__ void* data) {
  Fill(UB_FLOATS(0), 1.0f);
  SYNC(V, MTE3);
  Store(data, UB_FLOATS(0), kTile);
}

__global__ __vector__ void Consume(__gm__ void* data) { Load(UB_FLOATS(0), data, kTile); }

// A further stream on the current device.
struct Stream {
  explicit Stream(uint32_t flags = 0) { Require(aclrtCreateStreamWithConfig(&handle, 0, flags)); }
  ~Stream() { Require(aclrtDestroyStream(handle)); }
  operator aclrtStream() const { return handle; }

  aclrtStream handle = nullptr;
};

// Makes the later tasks of `second` wait for all that `first` has now.
inline void Order(aclrtStream first, aclrtStream second) {
  aclrtEvent event = nullptr;
  Require(aclrtCreateEventExWithFlag(&event, ACL_EVENT_SYNC));
  Require(aclrtRecordEvent(event, first));
  Require(aclrtStreamWaitEvent(second, event));
  Require(aclrtDestroyEvent(event));
}
