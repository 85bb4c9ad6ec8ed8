// Scenarios that are made of host calls. They may use `device`, `stream` and `bug`.
#pragma once

#include "framework.h"
#include "scenario.h"

#define HOST_SCENARIO(name)                                                  \
  void name(Device& device, aclrtStream stream, bool bug);                   \
  const bool kListed##name = (scenarios.push_back({#name, {}, name}), true); \
  void name([[maybe_unused]] Device& device, [[maybe_unused]] aclrtStream stream, bool bug)

// A block of pinned memory.
struct Pinned {
  explicit Pinned(size_t bytes) {
    Require(aclrtMallocHost(reinterpret_cast<void**>(&data), bytes));
    std::memset(data, 0, bytes);
  }
  ~Pinned() {
    aclrtSynchronizeDevice();
    Require(aclrtFreeHost(data));
  }

  char* data = nullptr;
};

inline void Download(void* to, const void* from, aclrtStream stream, size_t bytes = kTile) {
  Require(aclrtMemcpyAsync(to, bytes, from, bytes, ACL_MEMCPY_DEVICE_TO_HOST, stream));
}

inline void Upload(void* to, const void* from, aclrtStream stream, size_t bytes = kTile) {
  Require(aclrtMemcpyAsync(to, bytes, from, bytes, ACL_MEMCPY_HOST_TO_DEVICE, stream));
}
