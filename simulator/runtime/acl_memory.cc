// AscendCL calls on memory.
#include <cstdlib>
#include <cstring>

#include "common/isa/footprint_builder.h"
#include "simulator/runtime/runtime.h"

using npusan::Range;
using npusan::simulator::Runtime;
using npusan::simulator::Submit;

namespace {

uint64_t AddressOf(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

aclError Allocate(void** memory, size_t bytes, size_t extra) {
  if (memory == nullptr || bytes == 0) return ACL_ERROR_INVALID_PARAM;
  Runtime& runtime = Runtime::Get();
  if (const auto lock = runtime.Lock(); runtime.CurrentContext() == nullptr) {
    return ACL_ERROR_RT_CONTEXT_NULL;
  }
  *memory = runtime.memory.Allocate(std::max(bytes, npusan::RoundUp(bytes, 32) + extra));
  return *memory == nullptr ? ACL_ERROR_RT_MEMORY_ALLOCATION : ACL_SUCCESS;
}

// How much of a transfer can be carried out. What lies outside a device block is skipped.
size_t Reachable(const void* pointer, size_t bytes) {
  const auto& memory = Runtime::Get().memory;
  if (!memory.InArena(AddressOf(pointer))) return bytes;
  const Range block = memory.Find(AddressOf(pointer));
  return block.empty() ? 0 : std::min(bytes, block.end - AddressOf(pointer));
}

bool IsPageable(const void* pointer) {
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  const auto after = runtime.pinned_ends.upper_bound(AddressOf(pointer));
  return !runtime.memory.InArena(AddressOf(pointer)) &&
         (after == runtime.pinned_ends.begin() || std::prev(after)->second <= AddressOf(pointer));
}

aclError Copy(void* target, const void* source, size_t bytes) {
  std::memmove(target, source, Reachable(source, Reachable(target, bytes)));
  return ACL_SUCCESS;
}

aclError Fill(void* target, int32_t value, size_t bytes) {
  std::memset(target, value, Reachable(target, bytes));
  return ACL_SUCCESS;
}

}  // namespace

aclError aclrtMalloc(void** memory, size_t bytes, aclrtMemMallocPolicy) {
  return Allocate(memory, bytes, 32);
}

aclError aclrtMallocAlign32(void** memory, size_t bytes, aclrtMemMallocPolicy) {
  return Allocate(memory, bytes, 0);
}

aclError aclrtFree(void* memory) {
  if (memory == nullptr) return ACL_ERROR_INVALID_PARAM;
  return Runtime::Get().memory.Free(memory) ? ACL_SUCCESS : ACL_ERROR_RT_PARAM_INVALID;
}

// Pinned blocks come from an arena of their own, so that a copy in flight survives their free.
static npusan::simulator::GlobalMemory& PinnedArena() {
  static auto& arena = *new npusan::simulator::GlobalMemory;
  return arena;
}

aclError aclrtMallocHost(void** memory, size_t bytes) {
  if (memory == nullptr || bytes == 0) return ACL_ERROR_INVALID_PARAM;
  *memory = PinnedArena().Allocate(bytes);
  if (*memory == nullptr) return ACL_ERROR_BAD_ALLOC;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  runtime.pinned_ends[AddressOf(*memory)] = AddressOf(*memory) + bytes;
  return ACL_SUCCESS;
}

aclError aclrtFreeHost(void* memory) {
  if (memory == nullptr) return ACL_ERROR_INVALID_PARAM;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  runtime.pinned_ends.erase(AddressOf(memory));
  return PinnedArena().Free(memory) ? ACL_SUCCESS : ACL_ERROR_RT_PARAM_INVALID;
}

aclError aclrtHostRegister(void* memory, uint64_t bytes, aclrtHostRegisterType,
                           void** device_address) {
  if (memory == nullptr || device_address == nullptr) return ACL_ERROR_INVALID_PARAM;
  Runtime::Get().memory.Map({AddressOf(memory), AddressOf(memory) + bytes});
  *device_address = memory;
  return ACL_SUCCESS;
}

aclError aclrtMemcpy(void* target, size_t capacity, const void* source, size_t bytes,
                     aclrtMemcpyKind) {
  if (target == nullptr || source == nullptr || bytes > capacity) return ACL_ERROR_INVALID_PARAM;
  return Copy(target, source, bytes);
}

aclError aclrtMemcpyAsync(void* target, size_t capacity, const void* source, size_t bytes,
                          aclrtMemcpyKind, aclrtStream stream) {
  if (target == nullptr || source == nullptr || bytes > capacity) return ACL_ERROR_INVALID_PARAM;
  const aclError status = Submit(stream, {[=](auto&) { return Copy(target, source, bytes); }});
  const bool waits = status == ACL_SUCCESS && (IsPageable(target) || IsPageable(source));
  return waits ? aclrtSynchronizeStream(stream) : status;
}

aclError aclrtMemset(void* target, size_t capacity, int32_t value, size_t bytes) {
  if (target == nullptr || bytes > capacity) return ACL_ERROR_INVALID_PARAM;
  return Fill(target, value, bytes);
}

aclError aclrtMemsetAsync(void* target, size_t capacity, int32_t value, size_t bytes,
                          aclrtStream stream) {
  if (target == nullptr || bytes > capacity) return ACL_ERROR_INVALID_PARAM;
  return Submit(stream, {[=](auto&) { return Fill(target, value, bytes); }});
}
