// AscendCL calls that order streams through notifies, also of other processes, and through memory.
#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>

#include "common/host/counting_notify.h"
#include "runtime/rt.h"
#include "simulator/runtime/runtime.h"

using npusan::simulator::AddressOf;
using npusan::simulator::Lookup;
using npusan::simulator::Notify;
using npusan::simulator::Runtime;
using npusan::simulator::SharedFile;
using npusan::simulator::Submit;
using npusan::simulator::Task;
using npusan::simulator::WithPeers;

namespace {

using Count = std::atomic<int64_t>;

std::shared_ptr<Notify> Find(aclrtNotify handle) {
  const auto lock = Runtime::Get().Lock();
  return Lookup(Runtime::Get().notifies, handle);
}

aclError Missing(const void* handle) {
  return handle == nullptr ? ACL_ERROR_INVALID_PARAM : ACL_ERROR_RT_INVALID_HANDLE;
}

// Queues the task that make(count) gives.
template <typename Make>
aclError SubmitForCount(aclrtCntNotify handle, aclrtStream target, Make&& make) {
  return Runtime::WithStream(target, [&](npusan::simulator::Stream& stream, auto&) {
    const auto count = Lookup(Runtime::Get().counting_notifies, handle);
    return count == nullptr ? Missing(handle) : stream.Submit(make(count));
  });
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

aclError aclrtCreateNotify(aclrtNotify* notify, uint64_t flags) {
  if (flags > ACL_NOTIFY_DEVICE_USE_ONLY) return ACL_ERROR_RT_PARAM_INVALID;
  return Add(notify, {std::make_shared<Count>()});
}

aclError aclrtDestroyNotify(aclrtNotify notify) {
  if (Find(notify) == nullptr) return Missing(notify);
  if (!Runtime::HasContext()) return ACL_ERROR_RT_CONTEXT_NULL;
  const auto lock = Runtime::Get().Lock();
  Runtime::Get().notifies.erase(notify);
  return ACL_SUCCESS;
}

aclError aclrtRecordNotify(aclrtNotify handle, aclrtStream stream) {
  const auto notify = Find(handle);
  if (notify == nullptr) return Missing(handle);
  return Submit(stream, {.on_done = [notify] { ++*notify->count; }});
}

aclError aclrtWaitAndResetNotify(aclrtNotify handle, aclrtStream stream, uint32_t) {
  const auto notify = Find(handle);
  if (notify == nullptr) return Missing(handle);
  return Submit(stream, {.may_start = [notify] { return *notify->count > 0; },
                         .on_done = [notify] { --*notify->count; },
                         .watched = [notify] { return notify->count.get(); }});
}

aclError aclrtNotifyBatchReset(aclrtNotify* handles, size_t count) {
  if (handles == nullptr || count == 0) return ACL_ERROR_INVALID_PARAM;
  for (aclrtNotify handle : std::span(handles, count)) {
    const auto notify = Find(handle);
    if (notify == nullptr) return Missing(handle);
    *notify->count = 0;
  }
  return ACL_SUCCESS;
}

// A kernel of the AI CPU records the notify by writing 1 there.
rtError_t rtGetNotifyAddress(void* handle, uint64_t* address) {
  const auto notify = Find(handle);
  if (notify == nullptr || address == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  // On Atlas A2, only a notify that can be shared has an address.
  if (notify->file == nullptr) return ACL_ERROR_RT_INTERNAL_ERROR;
  *address = AddressOf(notify->count.get());
  return RT_ERROR_NONE;
}

aclError aclrtCntNotifyCreate(aclrtCntNotify* notify, uint64_t) {
  if (notify == nullptr) return ACL_ERROR_INVALID_PARAM;
  if (!Runtime::HasContext()) return ACL_ERROR_RT_CONTEXT_NULL;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  runtime.counting_notifies[*notify = runtime.NewHandle()] = std::make_shared<uint32_t>();
  return ACL_SUCCESS;
}

aclError aclrtCntNotifyDestroy(aclrtCntNotify notify) {
  const auto lock = Runtime::Get().Lock();
  return Runtime::Get().counting_notifies.erase(notify) != 0 ? ACL_SUCCESS : Missing(notify);
}

aclError aclrtCntNotifyRecord(aclrtCntNotify notify, aclrtStream stream,
                              aclrtCntNotifyRecordInfo* info) {
  if (info == nullptr) return ACL_ERROR_INVALID_PARAM;
  return SubmitForCount(notify, stream, [record = *info](const auto& count) {
    return Task{
        .on_done = [=] { *count = npusan::CountAfterRecord(*count, record.mode, record.value); }};
  });
}

aclError aclrtCntNotifyReset(aclrtCntNotify notify, aclrtStream stream) {
  aclrtCntNotifyRecordInfo zero{ACL_RT_CNT_NOTIFY_RECORD_SET_VALUE_MODE, 0};
  return aclrtCntNotifyRecord(notify, stream, &zero);
}

aclError aclrtCntNotifyWaitWithTimeout(aclrtCntNotify notify, aclrtStream stream,
                                       aclrtCntNotifyWaitInfo* info) {
  if (info == nullptr) return ACL_ERROR_INVALID_PARAM;
  return SubmitForCount(notify, stream, [wait = *info](const auto& count) {
    return Task{.may_start = [=] { return npusan::CountEndsWait(*count, wait.mode, wait.value); },
                .on_done = [=] { *count = wait.isClear != 0 ? 0 : *count; }};
  });
}

aclError aclrtNotifyGetExportKey(aclrtNotify handle, char* key, size_t length, uint64_t flags) {
  constexpr size_t kKeyBytes = 17;
  const auto notify = Find(handle);
  if (notify == nullptr || key == nullptr || length < kKeyBytes) return ACL_ERROR_INVALID_PARAM;
  if ((flags & ~ACL_RT_NOTIFY_EXPORT_FLAG_DISABLE_PID_VALIDATION) != 0) {
    return ACL_ERROR_RT_PARAM_INVALID;
  }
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

aclError aclrtValueWrite(void* memory, uint64_t value, uint32_t flags, aclrtStream stream) {
  if (!IsDeviceWord(memory)) return ACL_ERROR_INVALID_PARAM;
  if (flags != 0) return ACL_ERROR_RT_PARAM_INVALID;
  return Submit(stream,
                {.on_done = [=] { std::atomic_ref(*static_cast<uint64_t*>(memory)) = value; }});
}

aclError aclrtValueWait(void* memory, uint64_t value, uint32_t mode, aclrtStream stream) {
  if (!IsDeviceWord(memory)) return ACL_ERROR_INVALID_PARAM;
  if (mode > ACL_STREAM_WAIT_VALUE_NOR) return ACL_ERROR_RT_PARAM_INVALID;
  const auto holds = [=] {
    const uint64_t word = std::atomic_ref(*static_cast<uint64_t*>(memory));
    return mode == ACL_STREAM_WAIT_VALUE_GEQ   ? word >= value
           : mode == ACL_STREAM_WAIT_VALUE_EQ  ? word == value
           : mode == ACL_STREAM_WAIT_VALUE_AND ? (word & value) != 0
                                               : ~(word | value) != 0;
  };
  return Submit(stream, {.may_start = holds, .watched = [memory] { return memory; }});
}
