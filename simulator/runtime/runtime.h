// The state behind the simulator's AscendCL calls.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "simulator/runtime/stream.h"

namespace npusan::simulator {

constexpr int32_t kDeviceCount = 8;

struct Context {
  int32_t device = 0;
  int references = 0;  // Of a device's default context.
  std::shared_ptr<Stream> default_stream;
  std::map<aclrtStream, std::shared_ptr<Stream>> streams;
};

struct Event {
  // A latch holds a wait until a record sets it. Other events wait for the latest earlier record.
  bool is_latch = false;
  bool needs_record = false;  // Waiting before any record is an error.
  bool is_set = false;
  std::shared_ptr<bool> latest_is_done;
};

// Hold the lock from Lock() while using any member but `memory`.
struct Runtime {
  // Never destroyed, because destructors of the program may still call in.
  static Runtime& Get();

  std::unique_lock<std::mutex> Lock() { return std::unique_lock(monitor.mutex); }
  // The calling thread's context, or null.
  std::shared_ptr<Context> CurrentContext() const;
  static void SetCurrentContext(aclrtContext handle);
  // A null handle names the current context's default stream. Null if there is no such stream.
  std::shared_ptr<Stream> FindStream(aclrtStream handle) const;
  aclrtContext AddContext(int32_t device);
  // Handles are never reused, so that a stale one is refused.
  void* NewHandle() { return reinterpret_cast<void*>(++handles * 16); }

  // Blocks until `done`. Fails if all streams rest and no other thread could change that.
  aclError Await(std::unique_lock<std::mutex>& lock, const std::function<bool()>& done);
  aclError Synchronize(std::unique_lock<std::mutex>& lock, Stream& stream);
  aclError Synchronize(std::unique_lock<std::mutex>& lock, const Context& context);
  bool AllStreamsRest() const;

  Monitor monitor;
  GlobalMemory memory;
  uint64_t handles = 0x1000;
  std::map<aclrtContext, std::shared_ptr<Context>> contexts;
  std::map<int32_t, aclrtContext> default_contexts;
  std::map<aclrtEvent, std::shared_ptr<Event>> events;
  std::map<uint64_t, uint64_t> pinned_ends;  // By start.
  std::map<aclrtBinHandle, std::unique_ptr<KernelImage>> images;
  std::set<const void*> functions;
};

// Queues a task, or returns why the stream cannot take it.
aclError Submit(aclrtStream handle, Task task);

}  // namespace npusan::simulator
