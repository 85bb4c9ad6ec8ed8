// The host's side of each project. With any argument, the kernel fills more than was allocated.
#pragma once

#include <algorithm>
#include <cstdio>
#include <vector>

#include "acl/acl.h"
#include "fill.h"

// Calls launch(stream, out, tiling), and returns the program's exit status.
template <typename Launch>
int CheckFill(int argc, Launch launch) {
  std::vector<int32_t> numbers(8);
  const size_t bytes = numbers.size() * sizeof(int32_t);
  aclrtStream stream = nullptr;
  void* out = nullptr;
  aclrtSetDevice(0);
  aclrtCreateStream(&stream);
  aclrtMalloc(&out, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  launch(stream, out, FillTiling{argc > 1 ? 9 : 8, 42});
  aclrtSynchronizeStream(stream);
  aclrtMemcpy(numbers.data(), bytes, out, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
  aclrtFree(out);
  aclrtDestroyStream(stream);
  std::printf("filled on %s\n", aclrtGetSocName());
  return std::count(numbers.begin(), numbers.end(), 42) == 8 ? 0 : 1;
}
