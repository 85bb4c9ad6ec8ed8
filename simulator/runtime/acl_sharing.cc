// AscendCL calls on virtual memory, and on memory that processes share.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "runtime/rt.h"
#include "simulator/runtime/runtime.h"

using npusan::Range;
using npusan::simulator::AddressOf;
using npusan::simulator::Import;
using npusan::simulator::Lookup;
using npusan::simulator::Runtime;
using npusan::simulator::SharedFile;
using npusan::simulator::WithPeers;

namespace {

constexpr size_t kGranularity = 2 << 20;

aclError StatusOf(bool succeeded) { return succeeded ? ACL_SUCCESS : ACL_ERROR_RT_PARAM_INVALID; }

// The system already keeps other users' processes out, but a hang concerns only those named here.
aclError Admit(const int32_t* processes, size_t count) {
  if (processes != nullptr)
    WithPeers([&](auto& peers) { peers.NoteImporters({processes, count}); });
  return StatusOf(processes != nullptr);
}

std::shared_ptr<SharedFile> FindPhysical(aclrtDrvMemHandle handle) {
  const auto lock = Runtime::Get().Lock();
  return Lookup(Runtime::Get().physical, handle);
}

aclError AddPhysical(aclrtDrvMemHandle* handle, std::shared_ptr<SharedFile> file) {
  if (handle == nullptr || file == nullptr) return ACL_ERROR_INVALID_PARAM;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  runtime.physical[*handle = runtime.NewHandle()] = std::move(file);
  return ACL_SUCCESS;
}

void Close(Runtime& runtime, std::multimap<std::string, Import>::iterator import) {
  runtime.memory.Unmap(AddressOf(import->second.reservation));
  runtime.memory.Release(import->second.reservation);
  runtime.imports.erase(import);
}

}  // namespace

aclError aclrtMemGetAllocationGranularity(aclrtPhysicalMemProp*, aclrtMemGranularityOptions,
                                          size_t* granularity) {
  if (granularity == nullptr) return ACL_ERROR_INVALID_PARAM;
  *granularity = kGranularity;
  return ACL_SUCCESS;
}

aclError aclrtReserveMemAddress(void** memory, size_t bytes, size_t alignment, void*,
                                uint64_t flags) {
  if (memory == nullptr || bytes == 0 || flags > 1) return ACL_ERROR_INVALID_PARAM;
  if (alignment != 0) return ACL_ERROR_RT_PARAM_INVALID;
  *memory = Runtime::Get().memory.Reserve(bytes);
  return *memory == nullptr ? ACL_ERROR_RT_MEMORY_ALLOCATION : ACL_SUCCESS;
}

aclError aclrtReleaseMemAddress(void* memory) {
  if (memory == nullptr) return ACL_ERROR_INVALID_PARAM;
  return StatusOf(Runtime::Get().memory.Release(memory));
}

aclError aclrtMallocPhysical(aclrtDrvMemHandle* physical, size_t bytes,
                             const aclrtPhysicalMemProp* /*properties*/, uint64_t flags) {
  if (bytes == 0 || flags != 0) return ACL_ERROR_INVALID_PARAM;
  return AddPhysical(physical, SharedFile::Create(bytes));
}

aclError aclrtFreePhysical(aclrtDrvMemHandle physical) {
  if (physical == nullptr) return ACL_ERROR_INVALID_PARAM;
  const auto lock = Runtime::Get().Lock();
  return StatusOf(Runtime::Get().physical.erase(physical) != 0);
}

aclError aclrtMapMem(void* memory, size_t bytes, size_t offset, aclrtDrvMemHandle physical,
                     uint64_t flags) {
  if (memory == nullptr || bytes == 0 || physical == nullptr || flags != 0) {
    return ACL_ERROR_INVALID_PARAM;
  }
  const auto file = FindPhysical(physical);
  return StatusOf(file != nullptr && offset <= file->bytes() && bytes <= file->bytes() - offset &&
                  Runtime::Get().memory.MapFile({AddressOf(memory), AddressOf(memory) + bytes},
                                                file->descriptor(), offset));
}

aclError aclrtUnmapMem(void* memory) {
  if (memory == nullptr) return ACL_ERROR_INVALID_PARAM;
  auto& arena = Runtime::Get().memory;
  return arena.InArena(AddressOf(memory)) && arena.Unmap(AddressOf(memory))
             ? ACL_SUCCESS
             : ACL_ERROR_RT_DRV_INTERNAL_ERROR;
}

// A forbidden access is carried out like any other. Replay judges it.
aclError aclrtMemSetAccess(void* memory, size_t bytes, aclrtMemAccessDesc* entries, size_t) {
  const Range range{AddressOf(memory), AddressOf(memory) + bytes};
  return StatusOf(entries != nullptr && Runtime::Get().memory.Find(range.begin).Contains(range));
}

aclError aclrtMemExportToShareableHandle(aclrtDrvMemHandle physical, aclrtMemHandleType,
                                         uint64_t flags, uint64_t* key) {
  const auto file = FindPhysical(physical);
  if (file == nullptr || key == nullptr) return ACL_ERROR_INVALID_PARAM;
  WithPeers([&](auto& peers) {
    peers.NoteExport((flags & ACL_RT_VMM_EXPORT_FLAG_DISABLE_PID_VALIDATION) == 0);
  });
  *key = file->key();
  return ACL_SUCCESS;
}

aclError aclrtMemImportFromShareableHandle(uint64_t key, int32_t device,
                                           aclrtDrvMemHandle* physical) {
  if (!npusan::simulator::IsDevice(device)) return ACL_ERROR_RT_INVALID_DEVICEID;
  return AddPhysical(physical, SharedFile::Open(key));
}

aclError aclrtDeviceGetBareTgid(int32_t* process) {
  if (process == nullptr) return ACL_ERROR_INVALID_PARAM;
  *process = getpid();
  return ACL_SUCCESS;
}

aclError aclrtMemSetPidToShareableHandle(uint64_t key, int32_t* processes, size_t count) {
  return SharedFile::Open(key) == nullptr ? StatusOf(false) : Admit(processes, count);
}

aclError aclrtIpcMemSetImportPid(const char* key, int32_t* processes, size_t count) {
  const auto lock = Runtime::Get().Lock();
  const bool is_exported = key != nullptr && Runtime::Get().exported_keys.contains(key);
  return is_exported ? Admit(processes, count) : StatusOf(false);
}

// A key is that of the block's file, and the offset in it.
aclError aclrtIpcMemGetExportKey(void* memory, size_t bytes, char* key, size_t length,
                                 uint64_t flags) {
  constexpr size_t kKeyBytes = 34;
  Runtime& runtime = Runtime::Get();
  const Range range{AddressOf(memory), AddressOf(memory) + bytes};
  const Range block = runtime.memory.Find(range.begin);
  if (key == nullptr || length < kKeyBytes || range.empty() || !block.Contains(range) ||
      !runtime.memory.InArena(range.begin)) {
    return ACL_ERROR_INVALID_PARAM;
  }
  auto lock = runtime.Lock();
  if (!runtime.exported_blocks.contains(block.begin)) {
    // A write during the move would be lost.
    runtime.AwaitStandstill(lock);
    const auto file = SharedFile::Create(block.end - block.begin);
    if (file == nullptr || !runtime.memory.MoveToFile(block, file->descriptor())) {
      return ACL_ERROR_RT_MEMORY_ALLOCATION;
    }
    runtime.exported_blocks[block.begin] = file;
  }
  std::snprintf(key, length, "%lx-%lx", runtime.exported_blocks[block.begin]->key(),
                range.begin - block.begin);
  runtime.exported_keys.insert(key);
  WithPeers([&](auto& peers) {
    peers.NoteExport((flags & ACL_RT_IPC_MEM_EXPORT_FLAG_DISABLE_PID_VALIDATION) == 0);
  });
  return ACL_SUCCESS;
}

aclError aclrtIpcMemImportByKey(void** memory, const char* key, uint64_t) {
  if (memory == nullptr || key == nullptr) return ACL_ERROR_INVALID_PARAM;
  char* rest = nullptr;
  const auto file = SharedFile::Open(std::strtoull(key, &rest, 16));
  if (file == nullptr || *rest != '-') return ACL_ERROR_RT_PARAM_INVALID;
  Runtime& runtime = Runtime::Get();
  auto* base = static_cast<char*>(runtime.memory.Reserve(file->bytes()));
  if (!runtime.memory.MapFile({AddressOf(base), AddressOf(base) + file->bytes()},
                              file->descriptor(), 0)) {
    return ACL_ERROR_RT_MEMORY_ALLOCATION;
  }
  *memory = base + std::strtoull(rest + 1, nullptr, 16);
  const auto lock = runtime.Lock();
  runtime.imports.emplace(key, Import{base, *memory});
  return ACL_SUCCESS;
}

aclError aclrtIpcMemClose(const char* key) {
  if (key == nullptr) return ACL_ERROR_INVALID_PARAM;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  const auto import = runtime.imports.find(key);
  if (import == runtime.imports.end()) return StatusOf(!runtime.exported_keys.extract(key).empty());
  Close(runtime, import);
  return ACL_SUCCESS;
}

rtError_t rtIpcCloseMemory(const void* memory) {
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  const auto import = std::ranges::find_if(
      runtime.imports, [&](const auto& entry) { return entry.second.memory == memory; });
  if (import == runtime.imports.end()) return ACL_ERROR_RT_PARAM_INVALID;
  Close(runtime, import);
  return RT_ERROR_NONE;
}
