// AscendCL calls that order streams through notifies, also of other processes, and through memory.
#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>

#include "simulator/runtime/runtime.h"

using npusan::simulator::AddressOf;
using npusan::simulator::Lookup;
using npusan::simulator::Notify;
using npusan::simulator::Runtime;
using npusan::simulator::SharedFile;
using npusan::simulator::Submit;
using npusan::simulator::WithPeers;

namespace {

using Count = std::atomic<int64_t>;

std::shared_ptr<Notify> Find(aclrtNotify handle) {
  const auto lock = Runtime::Get().Lock();
  return Lookup(Runtime::Get().notifies, handle);
}

aclError Add(aclrtNotify* handle, const Notify& notify) {
  if (handle == nullptr || notify.count == nullptr) return ACL_ERROR_INVALID_PARAM;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  if (runtime.CurrentContext() == nullptr) return ACL_ERROR_RT_CONTEXT_NULL;
  runtime.notifies[*handle = runtime.NewHandle()] = std::make_shared<Notify>(notify);
  return ACL_SUCCESS;
}

// Has no count if there is no such file.
Notify InFile(const std::shared_ptr<SharedFile>& file) {
  if (file == nullptr || file->bytes() != sizeof(Count)) return {};
  void* page =
      mmap(nullptr, sizeof(Count), PROT_READ | PROT_WRITE, MAP_SHARED, file->descriptor(), 0);
  if (page == MAP_FAILED) return {};
  return {{static_cast<Count*>(page), [](Count* count) { munmap(count, sizeof *count); }}, file};
}

bool IsDeviceWord(const void* memory) {
  const uint64_t address = AddressOf(memory);
  return address % sizeof(uint64_t) == 0 && !Runtime::Get().memory.Find(address).empty();
}

}  // namespace

aclError aclrtCreateNotify(aclrtNotify* notify, uint64_t) {
  return Add(notify, {std::make_shared<Count>()});
}

aclError aclrtDestroyNotify(aclrtNotify notify) {
  const auto lock = Runtime::Get().Lock();
  return Runtime::Get().notifies.erase(notify) != 0 ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

aclError aclrtRecordNotify(aclrtNotify handle, aclrtStream stream) {
  const auto notify = Find(handle);
  if (notify == nullptr) return ACL_ERROR_INVALID_PARAM;
  return Submit(stream, {.on_done = [notify] { ++*notify->count; }});
}

aclError aclrtWaitAndResetNotify(aclrtNotify handle, aclrtStream stream, uint32_t) {
  const auto notify = Find(handle);
  if (notify == nullptr) return ACL_ERROR_INVALID_PARAM;
  return Submit(stream, {.may_start = [notify] { return *notify->count > 0; },
                         .on_done = [notify] { --*notify->count; },
                         .watched = [notify] { return notify->count.get(); }});
}

aclError aclrtNotifyGetExportKey(aclrtNotify handle, char* key, size_t length, uint64_t flags) {
  constexpr size_t kKeyBytes = 17;
  const auto notify = Find(handle);
  if (notify == nullptr || key == nullptr || length < kKeyBytes) return ACL_ERROR_INVALID_PARAM;
  const auto lock = Runtime::Get().Lock();
  if (notify->file == nullptr) {
    const Notify shared = InFile(SharedFile::Create(sizeof(Count)));
    if (shared.count == nullptr) return ACL_ERROR_RT_MEMORY_ALLOCATION;
    *shared.count = notify->count->load();
    *notify = shared;
  }
  WithPeers([&](auto& peers) {
    peers.NoteExport((flags & ACL_RT_NOTIFY_EXPORT_FLAG_DISABLE_PID_VALIDATION) == 0);
  });
  std::snprintf(key, length, "%lx", notify->file->key());
  return ACL_SUCCESS;
}

// The system already keeps other users' processes out.
aclError aclrtNotifySetImportPid(aclrtNotify notify, int32_t* processes, size_t count) {
  if (Find(notify) == nullptr || processes == nullptr) return ACL_ERROR_INVALID_PARAM;
  WithPeers([&](auto& peers) { peers.NoteImporters({processes, count}); });
  return ACL_SUCCESS;
}

aclError aclrtNotifyImportByKey(aclrtNotify* notify, const char* key, uint64_t) {
  if (key == nullptr) return ACL_ERROR_INVALID_PARAM;
  return Add(notify, InFile(SharedFile::Open(std::strtoull(key, nullptr, 16))));
}

aclError aclrtValueWrite(void* memory, uint64_t value, uint32_t, aclrtStream stream) {
  if (!IsDeviceWord(memory)) return ACL_ERROR_INVALID_PARAM;
  return Submit(stream,
                {.on_done = [=] { std::atomic_ref(*static_cast<uint64_t*>(memory)) = value; }});
}

aclError aclrtValueWait(void* memory, uint64_t value, uint32_t mode, aclrtStream stream) {
  if (!IsDeviceWord(memory) || mode > ACL_STREAM_WAIT_VALUE_NOR) return ACL_ERROR_INVALID_PARAM;
  const auto holds = [=] {
    const uint64_t word = std::atomic_ref(*static_cast<uint64_t*>(memory));
    return mode == ACL_STREAM_WAIT_VALUE_GEQ   ? word >= value
           : mode == ACL_STREAM_WAIT_VALUE_EQ  ? word == value
           : mode == ACL_STREAM_WAIT_VALUE_AND ? (word & value) != 0
                                               : ~(word | value) != 0;
  };
  return Submit(stream, {.may_start = holds, .watched = [memory] { return memory; }});
}
