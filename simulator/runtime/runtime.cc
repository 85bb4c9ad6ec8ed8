#include "simulator/runtime/runtime.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>

namespace npusan::simulator {
namespace {

thread_local aclrtContext current_context = nullptr;

// How long all streams may rest, with the host waiting, before the wait counts as a deadlock.
constexpr std::chrono::seconds kPatience{5};

std::vector<std::shared_ptr<Stream>> StreamsOf(const Context& context) {
  std::vector<std::shared_ptr<Stream>> streams{context.default_stream};
  for (const auto& [handle, stream] : context.streams) streams.push_back(stream);
  return streams;
}

}  // namespace

Runtime& Runtime::Get() {
  static Runtime& runtime = *new Runtime;
  static const pid_t owner = getpid();
  // Work that is still queued at exit runs, so that a trace does not depend on timing.
  [[maybe_unused]] static const int registered = std::atexit([] {
    if (getpid() != owner) return;
    auto lock = runtime.Lock();
    runtime.monitor.changed.wait(lock, [] { return runtime.AllStreamsRest(); });
  });
  return runtime;
}

std::shared_ptr<Context> Runtime::CurrentContext() const {
  const auto found = contexts.find(current_context);
  return found == contexts.end() ? nullptr : found->second;
}

void Runtime::SetCurrentContext(aclrtContext handle) { current_context = handle; }

aclrtContext Runtime::AddContext(int32_t device) {
  aclrtContext handle = NewHandle();
  contexts[handle] =
      std::make_shared<Context>(Context{device, 0, std::make_shared<Stream>(monitor, memory)});
  return handle;
}

std::shared_ptr<Stream> Runtime::FindStream(aclrtStream handle) const {
  if (handle == nullptr) {
    const std::shared_ptr<Context> context = CurrentContext();
    return context == nullptr ? nullptr : context->default_stream;
  }
  for (const auto& [key, context] : contexts) {
    const auto found = context->streams.find(handle);
    if (found != context->streams.end()) return found->second;
  }
  return nullptr;
}

bool Runtime::AllStreamsRest() const {
  return std::ranges::all_of(contexts, [](const auto& entry) {
    return std::ranges::all_of(StreamsOf(*entry.second), &Stream::resting);
  });
}

aclError Runtime::Await(std::unique_lock<std::mutex>& lock, const std::function<bool()>& done) {
  while (!done()) {
    if (monitor.changed.wait_for(lock, kPatience) == std::cv_status::timeout && !done() &&
        AllStreamsRest()) {
      return ACL_ERROR_RT_STREAM_SYNC_TIMEOUT;
    }
  }
  return ACL_SUCCESS;
}

aclError Runtime::Synchronize(std::unique_lock<std::mutex>& lock, Stream& stream) {
  const aclError status = Await(lock, [&] { return stream.idle(); });
  return status != ACL_SUCCESS ? status : stream.TakeStatus();
}

aclError Runtime::Synchronize(std::unique_lock<std::mutex>& lock, const Context& context) {
  aclError first = ACL_SUCCESS;
  for (const std::shared_ptr<Stream>& stream : StreamsOf(context)) {
    const aclError status = Synchronize(lock, *stream);
    if (first == ACL_SUCCESS) first = status;
  }
  return first;
}

aclError Submit(aclrtStream handle, Task task) {
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  const std::shared_ptr<Stream> stream = runtime.FindStream(handle);
  if (stream == nullptr) {
    return handle == nullptr ? ACL_ERROR_RT_CONTEXT_NULL : ACL_ERROR_RT_STREAM_CONTEXT;
  }
  stream->Submit(std::move(task));
  return ACL_SUCCESS;
}

}  // namespace npusan::simulator
