// The state behind the simulator's AscendCL calls.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "common/host/kernel_arguments.h"
#include "simulator/core/memory/shared_file.h"
#include "simulator/runtime/profiling.h"
#include "simulator/runtime/stream.h"

namespace npusan::simulator {

// How many devices this process sees.
int32_t DeviceCount();
inline bool IsDevice(int64_t device) { return device >= 0 && device < DeviceCount(); }
inline uint64_t AddressOf(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

// A timeout that was chosen for the device would be too short for the simulator. So it runs out
// when nothing else can happen, whatever its length.
inline Wait::Kind CallWithTimeout(int32_t milliseconds) {
  return milliseconds < 0 ? Wait::Kind::kCall : Wait::Kind::kCallWithTimeout;
}

inline bool IsTimeout(int32_t milliseconds) { return milliseconds > 0 || milliseconds == -1; }

// The value for `key`, or null.
template <typename Map>
typename Map::mapped_type Lookup(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : found->second;
}

struct Context {
  int32_t device = 0;
  int references = 0;  // Of a device's default context.
  aclrtStream default_stream = nullptr;
  std::map<aclrtStream, std::shared_ptr<Stream>> streams;
};

struct Event {
  // The records of an event that processes share are numbered.
  struct Shared {
    std::atomic<uint64_t> submitted;
    std::atomic<uint64_t> done;
  };

  uint32_t flags = 0;
  bool is_ex = false;
  // A latch holds a wait until a record sets it. Other events wait for the latest earlier record.
  bool is_latch = false;
  bool is_set = false;
  std::shared_ptr<bool> latest_is_done;
  EndedCopies ended_copies;
  // An event keeps the flag of its first record, and that of its first wait.
  std::optional<uint32_t> record_flag;
  std::optional<uint32_t> wait_flag;
  // The graph that holds the latest record. Its tasks own this event, so this does not own it.
  aclmdlRI captured_by = nullptr;
  std::pair<const Stream*, size_t> captured_at;  // The lane, and its tasks by then.
  std::shared_ptr<Shared> shared;
  std::shared_ptr<SharedFile> file;
};

// Counts the records that no wait has taken yet.
struct Notify {
  std::shared_ptr<std::atomic<int64_t>> count;
  std::shared_ptr<SharedFile> file;  // Holds the count once other processes can have it.
};

struct Import {
  void* reservation;
  void* memory;
};

struct ArgumentHandle {
  ArgumentList list;
  std::deque<std::string> buffers;
};

// Hold the lock from Lock() while using any member but `memory`.
struct Runtime {
  // Never destroyed, because destructors of the program may still call in.
  static Runtime& Get();

  std::unique_lock<std::mutex> Lock() { return std::unique_lock(monitor.mutex); }
  // The calling thread's context, or null.
  std::shared_ptr<Context> CurrentContext() const;
  static aclrtContext CurrentHandle();
  static void SetCurrentContext(aclrtContext handle);
  // A null handle names the current context's default stream. Null if there is no such stream.
  std::shared_ptr<Stream> FindStream(aclrtStream handle) const;
  aclrtContext AddContext(int32_t device);
  // Only a wait or a query may name a stream of another context.
  enum class Reach : uint8_t { kOwnContext, kAnyContext };
  aclError CheckStream(aclrtStream handle, Reach reach = Reach::kOwnContext) const;
  // Calls use(stream, lock) with the lock held, or returns why the thread cannot use that stream.
  template <typename Use>
  static aclError WithStream(aclrtStream handle, Use&& use, Reach reach = Reach::kOwnContext) {
    std::shared_ptr<Stream> stream;  // Outlives the lock.
    auto lock = Get().Lock();
    if (const aclError status = Get().CheckStream(handle, reach)) return status;
    stream = Get().FindStream(handle);
    return use(*stream, lock);
  }
  // Takes the lock.
  static bool HasContext() {
    const auto lock = Get().Lock();
    return Get().CurrentContext() != nullptr;
  }
  // Handles are never reused, so that a stale one is refused.
  void* NewHandle() { return reinterpret_cast<void*>(++handles * 16); }

  // Blocks until `done`. Fails if nothing can ever bring that about.
  aclError Await(std::unique_lock<std::mutex>& lock, const std::function<bool()>& done,
                 Wait::Kind kind = Wait::Kind::kCall);
  aclError Synchronize(std::unique_lock<std::mutex>& lock, Stream& stream,
                       Wait::Kind kind = Wait::Kind::kCall);
  aclError Synchronize(std::unique_lock<std::mutex>& lock, const Context& context,
                       Wait::Kind kind = Wait::Kind::kCall);
  // Blocks until each stream rests, or runs a launch that polls in vain.
  void AwaitStandstill(std::unique_lock<std::mutex>& lock);
  std::vector<std::shared_ptr<Stream>> AllStreams() const;
  // Why the calling thread may not copy or fill at once, if it may not. Takes the lock.
  aclError CheckImmediateTransfer();

  Monitor monitor;
  GlobalMemory memory;
  uint64_t handles = 0x1000;
  std::map<aclrtContext, std::shared_ptr<Context>> contexts;
  std::map<int32_t, aclrtContext> default_contexts;
  std::map<aclrtEvent, std::shared_ptr<Event>> events;
  std::map<uint64_t, uint64_t> pinned_ends;  // By start.
  std::map<aclrtNotify, std::shared_ptr<Notify>> notifies;
  std::map<aclrtCntNotify, std::shared_ptr<uint32_t>> counting_notifies;
  std::map<aclrtTaskGrp, std::pair<aclmdlRI, std::shared_ptr<TaskGroup>>> task_groups;
  std::map<aclmdlRI, std::shared_ptr<Graph>> graphs;
  std::vector<std::shared_ptr<Stream>> graph_runners;
  std::deque<std::function<void()>> callbacks;
  std::set<std::pair<int32_t, int32_t>> peers;
  std::map<aclrtDrvMemHandle, std::shared_ptr<SharedFile>> physical;
  std::map<uint64_t, std::shared_ptr<SharedFile>> exported_blocks;  // By start.
  std::multiset<std::string> exported_keys;
  std::multimap<std::string, Import> imports;  // By key.
  std::map<aclrtArgsHandle, ArgumentHandle> argument_handles;
  enum class Phase : uint8_t { kNew, kInitialized, kFinalized } phase = Phase::kNew;
  void* overflow_memory = nullptr;
  uint64_t reported_devices = 0;  // A bit for each that libprofapi knows to be open.

  const Runtime* parents = nullptr;  // In a forked child, which can neither use nor destroy it.

  // A forked child keeps these, because the program still has their handles.
  struct Kernels {
    struct Binary {
      std::shared_ptr<const KernelImage> image;
      Manifest manifest;
    };
    std::map<aclrtBinary, std::string_view> created;
    std::map<aclrtBinHandle, Binary> binaries;
    // Each shares its image, so that a queued launch outlasts an unload.
    std::map<const void*, std::shared_ptr<const KernelFunction>> functions;
    std::map<const void*, aclrtFuncHandle> stubs;
  } kernels;
};

// Null for an unknown handle. Takes the lock.
std::shared_ptr<const KernelFunction> FunctionOf(const void* handle);

// Pinned blocks come from an arena of their own, so that a copy in flight survives their free.
GlobalMemory& PinnedArena();
// How many of `bytes` from `pointer` on a task can touch. What lies outside a device block is
// skipped.
size_t Reachable(const void* pointer, size_t bytes);

// Queues a task, or returns why the stream cannot take it.
aclError Submit(aclrtStream handle, Task task);

}  // namespace npusan::simulator
