// AscendCL calls that allocate, register and free memory.
#include "common/isa/footprint_builder.h"
#include "runtime/rt.h"
#include "simulator/runtime/runtime.h"

using npusan::simulator::AddressOf;
using npusan::simulator::PinnedArena;
using npusan::simulator::Runtime;
using npusan::simulator::Submit;

namespace {

aclError Allocate(void** memory, size_t bytes, size_t extra) {
  if (memory == nullptr || bytes == 0 || bytes > SIZE_MAX - 64) return ACL_ERROR_INVALID_PARAM;
  if (!Runtime::HasContext()) return ACL_ERROR_RT_CONTEXT_NULL;
  *memory = Runtime::Get().memory.Allocate(npusan::RoundUp(bytes, 32) + extra);
  return *memory == nullptr ? ACL_ERROR_RT_MEMORY_ALLOCATION : ACL_SUCCESS;
}

aclError AfterDeviceWait(aclError (*release)(void*), void* memory) {
  const aclError status = aclrtSynchronizeDevice();
  return status == ACL_SUCCESS ? release(memory) : status;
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
  // The driver has one function for both kinds of memory. Replay reports the misuse.
  if (PinnedArena().InArena(AddressOf(memory))) return aclrtFreeHost(memory);
  Runtime& runtime = Runtime::Get();
  if (const auto lock = runtime.Lock(); !runtime.exported_blocks.empty()) {
    runtime.exported_blocks.erase(AddressOf(memory));
  }
  return runtime.memory.Free(memory) ? ACL_SUCCESS : ACL_ERROR_RT_PARAM_INVALID;
}

aclError aclrtMallocHost(void** memory, size_t bytes) {
  if (memory == nullptr || bytes == 0) return ACL_ERROR_INVALID_PARAM;
  if (!Runtime::HasContext()) return ACL_ERROR_RT_CONTEXT_NULL;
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
  if (const auto block = runtime.pinned_ends.extract(AddressOf(memory))) {
    npusan::simulator::Unguard(npusan::Range{block.key(), block.mapped()});
  }
  return PinnedArena().Free(memory) ? ACL_SUCCESS : ACL_ERROR_RT_PARAM_INVALID;
}

aclError aclrtFreeWithDevSync(void* memory) { return AfterDeviceWait(aclrtFree, memory); }
aclError aclrtFreeHostWithDevSync(void* memory) { return AfterDeviceWait(aclrtFreeHost, memory); }

rtError_t rtMalloc(void** memory, uint64_t bytes, uint32_t, uint16_t) {
  return Allocate(memory, bytes, 0);
}

aclError aclrtHostRegisterV2(void* memory, uint64_t bytes, uint32_t flags) {
  Runtime& runtime = Runtime::Get();
  if (memory == nullptr || bytes == 0 || runtime.memory.InArena(AddressOf(memory))) {
    return ACL_ERROR_INVALID_PARAM;
  }
  const npusan::Range range{AddressOf(memory), AddressOf(memory) + bytes};
  if ((flags & ACL_HOST_REG_MAPPED) != 0) runtime.memory.Map(range);
  const auto lock = runtime.Lock();
  if (!PinnedArena().InArena(range.begin)) runtime.pinned_ends[range.begin] = range.end;
  return ACL_SUCCESS;
}

aclError aclrtHostGetDevicePointer(void* memory, void** device_address, uint32_t) {
  if (device_address == nullptr || Runtime::Get().memory.Find(AddressOf(memory)).empty()) {
    return ACL_ERROR_INVALID_PARAM;
  }
  *device_address = memory;
  return ACL_SUCCESS;
}

aclError aclrtHostRegister(void* memory, uint64_t bytes, aclrtHostRegisterType,
                           void** device_address) {
  if (device_address == nullptr) return ACL_ERROR_INVALID_PARAM;
  const aclError status = aclrtHostRegisterV2(memory, bytes, ACL_HOST_REG_MAPPED);
  return status == ACL_SUCCESS ? aclrtHostGetDevicePointer(memory, device_address, 0) : status;
}

aclError aclrtHostUnregister(void* memory) {
  Runtime& runtime = Runtime::Get();
  const uint64_t address = AddressOf(memory);
  const auto lock = runtime.Lock();
  if (memory == nullptr) return ACL_ERROR_INVALID_PARAM;
  if (!runtime.pinned_ends.contains(address)) return ACL_ERROR_HOST_MEMORY_NOT_REGISTERED;
  npusan::simulator::Unguard(npusan::Range{address, runtime.pinned_ends[address]});
  if (!PinnedArena().InArena(address)) runtime.pinned_ends.erase(address);
  runtime.memory.Unmap(address);
  return ACL_SUCCESS;
}

// A pool keeps nothing: its blocks are the arena's, so that a stale pointer finds no other block.
aclError aclrtMemPoolCreate(aclrtMemPool* pool, const aclrtMemPoolProps*) {
  if (pool == nullptr) return ACL_ERROR_INVALID_PARAM;
  const auto lock = Runtime::Get().Lock();
  *pool = Runtime::Get().NewHandle();
  return ACL_SUCCESS;
}

aclError aclrtMemPoolDestroy(aclrtMemPool pool) {
  return pool == nullptr ? ACL_ERROR_INVALID_PARAM : ACL_SUCCESS;
}

aclError aclrtMemPoolMallocAsync(void** memory, size_t bytes, aclrtMemPool, aclrtStream stream) {
  const aclError status = Submit(stream, {});
  return status == ACL_SUCCESS ? Allocate(memory, bytes, 0) : status;
}

aclError aclrtMemPoolFreeAsync(void* memory, aclrtStream stream) {
  if (Runtime::Get().memory.Find(AddressOf(memory)).empty()) return ACL_ERROR_RT_PARAM_INVALID;
  return Submit(stream, {[memory](auto&) { return aclrtFree(memory); }});
}
