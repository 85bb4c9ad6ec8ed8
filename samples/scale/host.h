// The host side that both versions of the sample share.
#pragma once

#include <cstdio>
#include <numeric>
#include <vector>

#include "acl/acl.h"

constexpr int kCores = 8;
constexpr int kTilesPerCore = 4;
constexpr int kTileFloats = 1024;
constexpr int kTileBlocks = kTileFloats * sizeof(float) / 32;
constexpr int kTileRepeats = kTileBlocks / 8;

// Calls launch(in, out, stream), and returns 0 if every element was doubled.
template <typename Launch>
int RunScale(Launch launch) {
  std::vector<float> values(kCores * kTilesPerCore * kTileFloats);
  std::iota(values.begin(), values.end(), 0.0f);
  const size_t bytes = values.size() * sizeof(float);

  aclrtStream stream = nullptr;
  void* in = nullptr;
  void* out = nullptr;
  aclInit(nullptr);
  aclrtSetDevice(0);
  aclrtCreateStream(&stream);
  aclrtMalloc(&in, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc(&out, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(in, bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);
  launch(static_cast<float*>(in), static_cast<float*>(out), stream);
  aclrtSynchronizeStream(stream);
  aclrtMemcpy(values.data(), bytes, out, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
  aclrtFree(in);
  aclrtFree(out);
  aclrtDestroyStream(stream);
  aclrtResetDevice(0);
  aclFinalize();

  size_t wrong = 0;
  for (size_t i = 0; i < values.size(); ++i) wrong += values[i] != 2.0f * i;
  std::printf("%zu of %zu results are right\n", values.size() - wrong, values.size());
  return wrong == 0 ? 0 : 1;
}
