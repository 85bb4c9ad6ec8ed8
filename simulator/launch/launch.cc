// Linked into each program that `npusan cc` builds. It starts staged kernels through the public
// runtime calls, as the vendor's generated host code does, so that the recorder sees them.
#include "npusan/launch.h"

#include <link.h>

#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "acl/acl.h"
#include "npusan/simt_abi.h"

namespace {

struct Staged {
  std::string_view image;
  const char* name = nullptr;
  std::vector<char> arguments;
};

thread_local Staged staged;

struct Loaded {
  aclrtBinHandle binary = nullptr;
  // Sources may each have a static kernel of one name, and the linker merges equal names.
  std::map<std::string, aclrtFuncHandle> functions;
  size_t hash = 0;       // Of the image.
  uint64_t unloads = 0;  // When that was taken.
};

// How many libraries the process has unloaded.
uint64_t CountUnloads() {
  uint64_t unloads = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* count) {
        *static_cast<uint64_t*>(count) = info->dlpi_subs;
        return 1;
      },
      &unloads);
  return unloads;
}

aclError FindFunction(aclrtFuncHandle& function) {
  const uint64_t unloads = CountUnloads();
  static std::mutex mutex;
  static auto& images = *new std::map<const char*, Loaded>;  // Destructors may launch.
  const std::lock_guard lock(mutex);
  Loaded& loaded = images[staged.image.data()];
  // After a dlclose, another library's image may have the same address.
  if (loaded.binary == nullptr || loaded.unloads != unloads) {
    const size_t hash = std::hash<std::string_view>()(staged.image);
    if (hash != loaded.hash) loaded = {.hash = hash};
    loaded.unloads = unloads;
  }
  aclError status = ACL_SUCCESS;
  if (loaded.binary == nullptr) {
    status =
        aclrtBinaryLoadFromData(staged.image.data(), staged.image.size(), nullptr, &loaded.binary);
  }
  aclrtFuncHandle& known = loaded.functions[staged.name];
  if (status == ACL_SUCCESS && known == nullptr) {
    status = aclrtBinaryGetFunction(loaded.binary, staged.name, &known);
  }
  function = known;
  return status;
}

}  // namespace

// These calls are exported, so that a program and its libraries use one copy: a launch may name a
// kernel of another library.
extern "C" __attribute__((visibility("default"))) void __npusan_stage(const char* image,
                                                                      const char* image_end,
                                                                      const char* name,
                                                                      const char* arguments,
                                                                      uint64_t bytes) {
  staged.image = {image, image_end};
  staged.name = name;
  staged.arguments.assign(arguments, arguments + bytes);
}

extern "C" int __npusan_start(uint32_t blocks, void* stream) {
  aclrtFuncHandle function = nullptr;
  aclError status = FindFunction(function);
  if (status == ACL_SUCCESS) {
    status =
        aclrtLaunchKernelWithHostArgs(function, blocks, stream, nullptr, staged.arguments.data(),
                                      staged.arguments.size(), nullptr, 0);
  }
  staged.name = nullptr;
  return status;
}

extern "C" void __npusan_launch(uint32_t blocks, npusan::IgnoredSetting, void* stream) {
  const char* name = staged.name;
  if (name == nullptr) {
    std::fputs("npusan: <<<>>> was used on a function that is not __global__\n", stderr);
  } else if (const aclError status = __npusan_start(blocks, stream); status != ACL_SUCCESS) {
    std::fprintf(stderr, "npusan: the launch of %s failed with status %d\n", name, status);
  }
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
