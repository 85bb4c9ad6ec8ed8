// The binaries and kernels that a process has loaded. The collector hears of each as it appears.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "common/host/abi.h"
#include "common/image/device_image.h"
#include "recorder/shared_memory.h"

namespace npusan::recorder {

struct Kernel : DeviceKernel {
  // Of a kernel that was built with --cce-enable-sanitizer.
  struct VendorProbes {
    uint64_t image_bytes = 0;
    uint64_t unprobed_id = 0;  // What the trace calls the kernel in launches that get no buffer.
  };

  uint64_t id = 0;
  std::string symbol;
  const void* binary = nullptr;
  bool is_selected = true;  // By --kernel-name.
  bool is_for_ai_cpu = false;
  bool is_wanted = false;                  // By --capture-launch.
  std::optional<uint32_t> argument_bytes;  // Known only for a kernel with our probes.
  // From `npusan cc`: each parameter's offset and size, and whether automatic sync is assumed.
  std::vector<std::pair<uint32_t, uint32_t>> places;
  std::optional<bool> auto_sync;
  std::optional<VendorProbes> vendor;
  std::optional<uint64_t> tiling_key;
};
using KernelRef = std::shared_ptr<const Kernel>;

// `magic` is that of an rtDevBinary_t, if there is one.
void NoteBinary(SharedMemory& shared, const void* binary, std::string_view image,
                uint32_t magic = 0);
void NoteBinaryFile(SharedMemory& shared, const void* binary, const char* path);
// `options` are those that the binary was loaded with, which tell code for the AI CPU.
void NoteLoadOptions(const void* binary, const abi::Attributes* options);
void ForgetBinary(const void* binary);
// aclrtCreateBinary only keeps a view of the image, for aclrtBinaryLoad.
void NoteCreatedBinary(const void* created, std::string_view image);
std::string_view CreatedBinary(const void* created);

// Neither is null, even for a binary that was loaded unseen. `cores` is what the runtime says of
// the kernel, and counts if its image does not tell.
KernelRef KernelNamed(SharedMemory& shared, const void* binary, const char* symbol,
                      BlockCores cores = {});
KernelRef KernelWithKey(SharedMemory& shared, const void* binary, uint64_t tiling_key,
                        BlockCores cores = {});
KernelRef CpuKernelNamed(SharedMemory& shared, const char* symbol);
// For a function that was looked up unseen: the kernel of this name in the one binary that has it.
KernelRef KernelOfAnyBinary(SharedMemory& shared, const char* symbol, BlockCores cores);
BlockCores CoresOfFunction(const void* handle);

// Whether the process has loaded an instrumented kernel.
bool HasVendorProbes();

// A function is a handle, or the address of a stub.
void NoteFunction(const void* function, KernelRef kernel);
// Null for one that was never noted.
KernelRef KernelOf(const void* function);
// Some launches take a host symbol in place of a handle.
void* HandleOf(void* function);

}  // namespace npusan::recorder
