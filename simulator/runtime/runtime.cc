#include "simulator/runtime/runtime.h"

#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include "common/host/visible_devices.h"

namespace npusan::simulator {
namespace {

thread_local aclrtContext current_context = nullptr;

// Runs after the program's own destructors, any of which might have released a kernel that polls.
[[gnu::destructor]] void FinishStreams() {
  Runtime& runtime = Runtime::Get();
  auto lock = runtime.Lock();
  NoteExit();
  runtime.Await(lock, [&] { return std::ranges::all_of(runtime.AllStreams(), &Stream::resting); });
}

std::vector<std::shared_ptr<Stream>> StreamsOf(const Context& context) {
  std::vector<std::shared_ptr<Stream>> streams;
  streams.reserve(context.streams.size());
  for (const auto& [handle, stream] : context.streams) streams.push_back(stream);
  return streams;
}

}  // namespace

int32_t DeviceCount() {
  constexpr int32_t kMachineDevices = 8;
  static const auto visible = static_cast<int32_t>(VisibleDevices().size());
  return visible == 0 ? kMachineDevices : visible;
}

Runtime& Runtime::Get() {
  static Runtime* runtime = new Runtime;
  // Work that is still queued at exit runs, so that a trace does not depend on timing.
  [[maybe_unused]] static const int at_exit = std::atexit([] {
    auto lock = runtime->Lock();
    runtime->AwaitStandstill(lock);
  });
  // The judge of waits is locked inside the monitor, so its fork handler must be registered first.
  [[maybe_unused]] static const uint64_t first_round = StartRound();
  // A child has none of the streams' threads, so it starts without a device.
  [[maybe_unused]] static const int at_fork =
      pthread_atfork([] { runtime->monitor.mutex.lock(); }, [] { runtime->monitor.mutex.unlock(); },
                     [] {
                       Runtime* parents = std::exchange(runtime, new Runtime);
                       runtime->parents = parents;
                       runtime->handles = parents->handles;
                       runtime->kernels = std::move(parents->kernels);
                     });
  return *runtime;
}

std::shared_ptr<Context> Runtime::CurrentContext() const {
  return Lookup(contexts, current_context);
}

aclrtContext Runtime::CurrentHandle() { return current_context; }
void Runtime::SetCurrentContext(aclrtContext handle) { current_context = handle; }

aclrtContext Runtime::AddContext(int32_t device) {
  aclrtContext handle = NewHandle();
  Context& context =
      *(contexts[handle] = std::make_shared<Context>(Context{device, 0, NewHandle()}));
  context.streams[context.default_stream] = std::make_shared<Stream>(monitor, memory);
  context.streams[context.default_stream]->device = device;
  return handle;
}

std::shared_ptr<Stream> Runtime::FindStream(aclrtStream handle) const {
  if (handle == nullptr) {
    const std::shared_ptr<Context> context = CurrentContext();
    return context == nullptr ? nullptr : context->streams[context->default_stream];
  }
  for (const auto& [key, context] : contexts) {
    if (auto stream = Lookup(context->streams, handle)) return stream;
  }
  return nullptr;
}

aclError Runtime::CheckStream(aclrtStream handle, Reach reach) const {
  if (handle != nullptr && FindStream(handle) == nullptr) return ACL_ERROR_RT_INVALID_HANDLE;
  const std::shared_ptr<Context> context = CurrentContext();
  if (context == nullptr) return ACL_ERROR_RT_CONTEXT_NULL;
  return handle == nullptr || reach == Reach::kAnyContext || context->streams.contains(handle)
             ? ACL_SUCCESS
             : ACL_ERROR_RT_STREAM_CONTEXT;
}

std::vector<std::shared_ptr<Stream>> Runtime::AllStreams() const {
  std::vector<std::shared_ptr<Stream>> streams = graph_runners;
  for (const auto& [handle, context] : contexts) {
    std::ranges::copy(StreamsOf(*context), std::back_inserter(streams));
  }
  return streams;
}

void Runtime::AwaitStandstill(std::unique_lock<std::mutex>& lock) {
  const uint64_t round = StartRound();
  Await(lock, [&] {
    return std::ranges::all_of(AllStreams(), [&](const auto& stream) {
      return stream->resting() || stream->Polls(round);
    });
  });
}

aclError Runtime::Await(std::unique_lock<std::mutex>& lock, const std::function<bool()>& done,
                        Wait::Kind kind) {
  for (std::optional<Wait> wait; !done();) {
    if (wait && wait->LookedInVain() == Wait::Verdict::kHopeless) {
      // The host may well try again, and again.
      NoteQuery();
      return ACL_ERROR_RT_STREAM_SYNC_TIMEOUT;
    }
    if (!monitor.changed.wait_for(lock, Wait::kLongestNap, done) && !wait) wait.emplace(kind);
  }
  return ACL_SUCCESS;
}

aclError Runtime::Synchronize(std::unique_lock<std::mutex>& lock, Stream& stream, Wait::Kind kind) {
  if (stream.graph != nullptr && stream.graph->capture) return ACL_ERROR_RT_STREAM_CAPTURED;
  const aclError status = Await(lock, [&] { return stream.idle(); }, kind);
  if (status != ACL_SUCCESS) return status;
  Unguard(stream.ended_copies());
  return stream.TakeStatus();
}

aclError Runtime::Synchronize(std::unique_lock<std::mutex>& lock, const Context& context,
                              Wait::Kind kind) {
  aclError first = ACL_SUCCESS;
  std::vector<std::shared_ptr<Stream>> streams = StreamsOf(context);
  for (const std::shared_ptr<Stream>& stream : streams) {
    const aclError status = Synchronize(lock, *stream, kind);
    if (first == ACL_SUCCESS) first = status;
  }
  // Another thread may have destroyed one meanwhile, which leaves its end to this one.
  lock.unlock();
  streams.clear();
  lock.lock();
  return first;
}

std::shared_ptr<const KernelFunction> FunctionOf(const void* handle) {
  const auto lock = Runtime::Get().Lock();
  return Lookup(Runtime::Get().kernels.functions, handle);
}

GlobalMemory& PinnedArena() {
  static auto& arena = *new GlobalMemory;
  return arena;
}

size_t Reachable(const void* pointer, size_t bytes) {
  const GlobalMemory& memory = Runtime::Get().memory;
  if (!memory.InArena(AddressOf(pointer))) return bytes;
  const Range block = memory.Find(AddressOf(pointer));
  return block.empty() ? 0 : std::min(bytes, block.end - AddressOf(pointer));
}

aclError Submit(aclrtStream handle, Task task) {
  return Runtime::WithStream(handle,
                             [&](Stream& stream, auto&) { return stream.Submit(std::move(task)); });
}

}  // namespace npusan::simulator
