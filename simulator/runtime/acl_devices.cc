// AscendCL calls on devices, contexts and streams.
#include "simulator/runtime/runtime.h"

using npusan::simulator::Context;
using npusan::simulator::kDeviceCount;
using npusan::simulator::Runtime;
using npusan::simulator::Stream;

namespace {

// Waits for the context's streams, and ends their threads without the lock.
aclError RemoveContext(Runtime& runtime, std::unique_lock<std::mutex>& lock, aclrtContext handle) {
  const auto found = runtime.contexts.find(handle);
  if (found == runtime.contexts.end()) return ACL_ERROR_RT_CONTEXT_NULL;
  const std::shared_ptr<Context> context = found->second;
  runtime.Synchronize(lock, *context);
  runtime.contexts.erase(handle);
  lock.unlock();
  return ACL_SUCCESS;
}

}  // namespace

aclError aclInit(const char*) { return ACL_SUCCESS; }
aclError aclFinalize() { return ACL_SUCCESS; }
const char* aclGetRecentErrMsg() { return nullptr; }
const char* aclrtGetSocName() { return npusan::simulator::kSocName; }

aclError aclrtGetDeviceCount(uint32_t* count) {
  if (count == nullptr) return ACL_ERROR_INVALID_PARAM;
  *count = kDeviceCount;
  return ACL_SUCCESS;
}

aclError aclrtSetDevice(int32_t device) {
  if (device < 0 || device >= kDeviceCount) return ACL_ERROR_RT_INVALID_DEVICEID;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  aclrtContext& handle = runtime.default_contexts[device];
  if (!runtime.contexts.contains(handle)) handle = runtime.AddContext(device);
  ++runtime.contexts[handle]->references;
  Runtime::SetCurrentContext(handle);
  return ACL_SUCCESS;
}

aclError aclrtGetDevice(int32_t* device) {
  if (device == nullptr) return ACL_ERROR_INVALID_PARAM;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  const auto context = runtime.CurrentContext();
  if (context == nullptr) return ACL_ERROR_RT_CONTEXT_NULL;
  *device = context->device;
  return ACL_SUCCESS;
}

aclError aclrtResetDevice(int32_t device) {
  if (device < 0 || device >= kDeviceCount) return ACL_ERROR_RT_INVALID_DEVICEID;
  Runtime& runtime = Runtime::Get();
  auto lock = runtime.Lock();
  const auto found = runtime.contexts.find(runtime.default_contexts[device]);
  if (found == runtime.contexts.end() || --found->second->references > 0) return ACL_SUCCESS;
  return RemoveContext(runtime, lock, found->first);
}

aclError aclrtCreateContext(aclrtContext* context, int32_t device) {
  if (context == nullptr) return ACL_ERROR_INVALID_PARAM;
  if (device < 0 || device >= kDeviceCount) return ACL_ERROR_RT_INVALID_DEVICEID;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  Runtime::SetCurrentContext(*context = runtime.AddContext(device));
  return ACL_SUCCESS;
}

aclError aclrtSetCurrentContext(aclrtContext context) {
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  if (!runtime.contexts.contains(context)) return ACL_ERROR_RT_CONTEXT_NULL;
  Runtime::SetCurrentContext(context);
  return ACL_SUCCESS;
}

aclError aclrtDestroyContext(aclrtContext context) {
  Runtime& runtime = Runtime::Get();
  auto lock = runtime.Lock();
  return RemoveContext(runtime, lock, context);
}

aclError aclrtSynchronizeDevice() {
  Runtime& runtime = Runtime::Get();
  auto lock = runtime.Lock();
  const auto context = runtime.CurrentContext();
  return context == nullptr ? ACL_ERROR_RT_CONTEXT_NULL : runtime.Synchronize(lock, *context);
}

aclError aclrtCreateStream(aclrtStream* stream) {
  if (stream == nullptr) return ACL_ERROR_INVALID_PARAM;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  const auto context = runtime.CurrentContext();
  if (context == nullptr) return ACL_ERROR_RT_CONTEXT_NULL;
  *stream = runtime.NewHandle();
  context->streams[*stream] = std::make_shared<Stream>(runtime.monitor, runtime.memory);
  return ACL_SUCCESS;
}

aclError aclrtDestroyStream(aclrtStream stream) {
  if (stream == nullptr) return ACL_ERROR_INVALID_PARAM;
  Runtime& runtime = Runtime::Get();
  auto lock = runtime.Lock();
  const auto found = runtime.FindStream(stream);
  if (found == nullptr) return ACL_ERROR_RT_STREAM_CONTEXT;
  runtime.Synchronize(lock, *found);
  for (const auto& [handle, context] : runtime.contexts) context->streams.erase(stream);
  lock.unlock();
  return ACL_SUCCESS;
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  Runtime& runtime = Runtime::Get();
  auto lock = runtime.Lock();
  const auto found = runtime.FindStream(stream);
  return found == nullptr ? ACL_ERROR_RT_STREAM_CONTEXT : runtime.Synchronize(lock, *found);
}

// A limit chosen for the device would be too short for the simulator, so it is not kept.
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t) {
  return aclrtSynchronizeStream(stream);
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status) {
  if (status == nullptr) return ACL_ERROR_INVALID_PARAM;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  const auto found = runtime.FindStream(stream);
  if (found == nullptr) return ACL_ERROR_RT_STREAM_CONTEXT;
  *status = found->idle() ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
  return ACL_SUCCESS;
}
