#include "simulator/runtime/runtime.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <utility>

#include "common/host/visible_devices.h"

namespace npusan::simulator {
namespace {

using namespace std::chrono_literals;

thread_local aclrtContext current_context = nullptr;

// How long all streams may rest, with the host waiting, before the wait counts as a deadlock.
constexpr std::chrono::seconds kPatience{5};
// Another process may be busy with a long kernel, which cannot be seen from here.
constexpr std::chrono::seconds kPatienceWithProcesses{60};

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
    runtime->monitor.changed.wait(lock, [] { return runtime->AllStreamsRest(); });
  });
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

std::vector<std::shared_ptr<Stream>> Runtime::AllStreams() const {
  std::vector<std::shared_ptr<Stream>> streams = graph_runners;
  for (const auto& [handle, context] : contexts) {
    std::ranges::copy(StreamsOf(*context), std::back_inserter(streams));
  }
  return streams;
}

bool Runtime::AllStreamsRest() const { return std::ranges::all_of(AllStreams(), &Stream::resting); }

aclError Runtime::Await(std::unique_lock<std::mutex>& lock, const std::function<bool()>& done) {
  for (auto rested = 0s; !done();) {
    const bool quiet = monitor.changed.wait_for(lock, kPatience) == std::cv_status::timeout;
    rested = quiet && !done() && AllStreamsRest() ? rested + kPatience : 0s;
    if (rested >= kPatienceWithProcesses ||
        (rested >= kPatience &&
         std::ranges::none_of(AllStreams(), &Stream::awaits_another_process))) {
      return ACL_ERROR_RT_STREAM_SYNC_TIMEOUT;
    }
  }
  return ACL_SUCCESS;
}

aclError Runtime::Synchronize(std::unique_lock<std::mutex>& lock, Stream& stream) {
  if (stream.graph != nullptr && stream.graph->capture) return ACL_ERROR_RT_STREAM_CAPTURED;
  const aclError status = Await(lock, [&] { return stream.idle(); });
  return status != ACL_SUCCESS ? status : stream.TakeStatus();
}

aclError Runtime::Synchronize(std::unique_lock<std::mutex>& lock, const Context& context) {
  aclError first = ACL_SUCCESS;
  std::vector<std::shared_ptr<Stream>> streams = StreamsOf(context);
  for (const std::shared_ptr<Stream>& stream : streams) {
    const aclError status = Synchronize(lock, *stream);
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

aclError Submit(aclrtStream handle, Task task) {
  return Runtime::WithStream(handle, [&](Stream& stream, auto&) {
    stream.Submit(std::move(task));
    return ACL_SUCCESS;
  });
}

}  // namespace npusan::simulator
