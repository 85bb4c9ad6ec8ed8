// Linked into each program that `npusan cc` builds. It starts staged kernels through the public
// runtime calls, as the vendor's generated host code does, so that the recorder sees them.
#include "npusan/launch.h"

#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include "acl/acl.h"
#include "npusan/simt_abi.h"

namespace {

struct Staged {
  const char* image = nullptr;
  size_t image_bytes = 0;
  const char* name = nullptr;
  std::vector<char> arguments;
};

thread_local Staged staged;

aclError FindFunction(aclrtFuncHandle& function) {
  static std::mutex mutex;
  // Images and names are constants, so their addresses identify them. Destructors may launch.
  static auto& handles = *new std::map<const char*, void*>;
  const std::lock_guard lock(mutex);
  aclrtBinHandle& binary = handles[staged.image];
  aclrtFuncHandle& known = handles[staged.name];
  aclError status = ACL_SUCCESS;
  if (binary == nullptr) {
    status = aclrtBinaryLoadFromData(staged.image, staged.image_bytes, nullptr, &binary);
  }
  if (status == ACL_SUCCESS && known == nullptr) {
    status = aclrtBinaryGetFunction(binary, staged.name, &known);
  }
  function = known;
  return status;
}

}  // namespace

// Both calls are exported, so that a program and its libraries use one copy: a launch may name a
// kernel of another library.
extern "C" __attribute__((visibility("default"))) void __npusan_stage(const char* image,
                                                                      const char* image_end,
                                                                      const char* name,
                                                                      const char* arguments,
                                                                      uint64_t bytes) {
  staged.image = image;
  staged.image_bytes = image_end - image;
  staged.name = name;
  staged.arguments.assign(arguments, arguments + bytes);
}

extern "C" void __npusan_launch(uint32_t blocks, npusan::IgnoredSetting, void* stream) {
  if (staged.name == nullptr) {
    std::fputs("npusan: <<<>>> was used on a function that is not __global__\n", stderr);
    return;
  }
  aclrtFuncHandle function = nullptr;
  aclError status = FindFunction(function);
  if (status == ACL_SUCCESS) {
    status =
        aclrtLaunchKernelWithHostArgs(function, blocks, stream, nullptr, staged.arguments.data(),
                                      staged.arguments.size(), nullptr, 0);
  }
  // The syntax has no way to return a status.
  if (status != ACL_SUCCESS) {
    std::fprintf(stderr, "npusan: the launch of %s failed with status %d\n", staged.name, status);
  }
  staged.name = nullptr;
}

extern "C" void __npusan_simt_launch(dim3 grid, dim3 block, uint64_t dynamic_ub_bytes,
                                     void* stream) {
  constexpr double kMostBlocks = 65535, kMostThreads = 2048;
  const npusan::abi::SimtShape shape{grid, block, dynamic_ub_bytes};
  const double blocks = 1.0 * grid.x * grid.y * grid.z, threads = 1.0 * block.x * block.y * block.z;
  const bool fits = blocks >= 1 && blocks <= kMostBlocks && threads >= 1 && threads <= kMostThreads;
  if (!fits) {
    std::fprintf(stderr,
                 "npusan: a launch has 1 to %.0f blocks of 1 to %.0f threads, not %.0f of %.0f\n",
                 kMostBlocks, kMostThreads, blocks, threads);
  }
  if (staged.arguments.size() >= sizeof shape) {
    std::memcpy(&staged.arguments[staged.arguments.size() - sizeof shape], &shape, sizeof shape);
  }
  // The runtime refuses a launch without blocks, so the trace shows the failure.
  __npusan_launch(fits ? static_cast<uint32_t>(blocks) : 0, nullptr, stream);
}
