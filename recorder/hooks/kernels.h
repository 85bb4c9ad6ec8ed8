// The binaries and kernels that a process has loaded. The collector hears of each as it appears.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "recorder/hooks/tensor_sizes.h"
#include "recorder/shared_memory.h"

namespace npusan::recorder {

struct Kernel {
  uint64_t id = 0;
  const void* binary = nullptr;
  bool is_selected = true;                 // By --kernel-name.
  std::optional<uint32_t> argument_bytes;  // Known only for a kernel with our probes.
  std::optional<uint64_t> tiling_key;
  std::vector<Parameter> parameters;  // From the vendor's metadata.
};
using KernelRef = std::shared_ptr<const Kernel>;

void NoteBinary(SharedMemory& shared, const void* binary, std::string_view image);
void NoteBinaryFile(SharedMemory& shared, const void* binary, const char* path);
void ForgetBinary(const void* binary);
// aclrtCreateBinary only keeps a view of the image, for aclrtBinaryLoad.
void NoteCreatedBinary(const void* created, std::string_view image);
std::string_view CreatedBinary(const void* created);

// Neither is null, even for a binary that was loaded unseen.
KernelRef KernelNamed(SharedMemory& shared, const void* binary, const char* symbol);
KernelRef KernelWithKey(SharedMemory& shared, const void* binary, uint64_t tiling_key);

// A function is a handle, or the address of a stub.
void NoteFunction(const void* function, KernelRef kernel);
// Null for one that was never noted.
KernelRef KernelOf(const void* function);

}  // namespace npusan::recorder
