// AscendCL calls on devices, their peers and contexts.
#include <unistd.h>

#include <utility>

#include "common/host/visible_devices.h"
#include "runtime/rt.h"
#include "simulator/runtime/runtime.h"

using npusan::simulator::Context;
using npusan::simulator::DeviceChange;
using npusan::simulator::IsDevice;
using npusan::simulator::Lookup;
using npusan::simulator::Runtime;

namespace {

// Waits for the context's streams, and ends their threads without the lock.
aclError RemoveContext(Runtime& runtime, std::unique_lock<std::mutex>& lock, aclrtContext handle) {
  const std::shared_ptr<Context> context = Lookup(runtime.contexts, handle);
  if (context == nullptr) return ACL_ERROR_RT_CONTEXT_NULL;
  runtime.Synchronize(lock, *context);
  runtime.contexts.erase(handle);
  lock.unlock();
  return ACL_SUCCESS;
}

aclError SetPeerAccess(int32_t peer, bool enabled) {
  int32_t device = 0;
  if (const aclError status = aclrtGetDevice(&device); status != ACL_SUCCESS) return status;
  if (peer == device) return ACL_ERROR_INVALID_PARAM;
  if (!IsDevice(peer)) return ACL_ERROR_RT_INVALID_DEVICEID;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  runtime.peers.erase({device, peer});
  if (enabled) runtime.peers.emplace(device, peer);
  return ACL_SUCCESS;
}

}  // namespace

aclError aclInit(const char* config) {
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  if (runtime.phase == Runtime::Phase::kInitialized) return ACL_ERROR_REPEAT_INITIALIZE;
  if (config != nullptr && *config != '\0' && access(config, R_OK) != 0)
    return ACL_ERROR_INVALID_FILE;
  runtime.phase = Runtime::Phase::kInitialized;
  return ACL_SUCCESS;
}

aclError aclFinalize() {
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  return std::exchange(runtime.phase, Runtime::Phase::kFinalized) == Runtime::Phase::kFinalized
             ? ACL_ERROR_REPEAT_FINALIZE
             : ACL_SUCCESS;
}

const char* aclGetRecentErrMsg() { return nullptr; }
const char* aclrtGetSocName() { return npusan::simulator::kSocName; }

aclError aclrtGetDeviceCount(uint32_t* count) {
  if (count == nullptr) return ACL_ERROR_INVALID_PARAM;
  *count = npusan::simulator::DeviceCount();
  return ACL_SUCCESS;
}

aclError aclrtSetDevice(int32_t device) {
  if (!IsDevice(device)) return ACL_ERROR_RT_INVALID_DEVICEID;
  const DeviceChange change;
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
  if (!IsDevice(device)) return ACL_ERROR_RT_INVALID_DEVICEID;
  const DeviceChange change;
  Runtime& runtime = Runtime::Get();
  auto lock = runtime.Lock();
  const auto found = runtime.contexts.find(runtime.default_contexts[device]);
  if (found == runtime.contexts.end()) return ACL_ERROR_RT_CONTEXT_RELEASE_ERROR;
  if (--found->second->references > 0) return ACL_SUCCESS;
  return RemoveContext(runtime, lock, found->first);
}

aclError aclrtCreateContext(aclrtContext* context, int32_t device) {
  if (context == nullptr) return ACL_ERROR_INVALID_PARAM;
  if (!IsDevice(device)) return ACL_ERROR_RT_INVALID_DEVICEID;
  const DeviceChange change;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  Runtime::SetCurrentContext(*context = runtime.AddContext(device));
  return ACL_SUCCESS;
}

aclError aclrtSetCurrentContext(aclrtContext context) {
  if (context == nullptr) return ACL_ERROR_INVALID_PARAM;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  if (!runtime.contexts.contains(context)) return ACL_ERROR_RT_PARAM_INVALID;
  Runtime::SetCurrentContext(context);
  return ACL_SUCCESS;
}

aclError aclrtDestroyContext(aclrtContext context) {
  if (context == nullptr) return ACL_ERROR_INVALID_PARAM;
  const DeviceChange change;
  Runtime& runtime = Runtime::Get();
  auto lock = runtime.Lock();
  for (const auto& [device, handle] : runtime.default_contexts) {
    if (handle == context) return ACL_ERROR_RT_CONTEXT_NULL;
  }
  return RemoveContext(runtime, lock, context);
}

aclError aclrtSynchronizeDeviceWithTimeout(int32_t milliseconds) {
  if (!npusan::simulator::IsTimeout(milliseconds)) return ACL_ERROR_RT_PARAM_INVALID;
  Runtime& runtime = Runtime::Get();
  std::shared_ptr<Context> context;  // Outlives the lock.
  auto lock = runtime.Lock();
  context = runtime.CurrentContext();
  return context == nullptr ? ACL_ERROR_RT_CONTEXT_NULL
                            : runtime.Synchronize(lock, *context,
                                                  npusan::simulator::CallWithTimeout(milliseconds));
}

// Its alias has no operands, and would lose the timeout.
extern "C" ACL_FUNC_VISIBILITY aclError
npusan_rtDeviceSynchronizeWithTimeout(int32_t milliseconds) {
  return aclrtSynchronizeDeviceWithTimeout(milliseconds);
}

aclError aclrtSynchronizeDevice() { return aclrtSynchronizeDeviceWithTimeout(-1); }

aclError aclrtResetDeviceForce(int32_t device) {
  if (!IsDevice(device)) return ACL_ERROR_RT_INVALID_DEVICEID;
  const DeviceChange change;
  Runtime& runtime = Runtime::Get();
  auto lock = runtime.Lock();
  // A device that only a created context has opened has no default context.
  const auto is_on_device = [&](const auto& entry) { return entry.second->device == device; };
  if (std::ranges::none_of(runtime.contexts, is_on_device))
    return ACL_ERROR_RT_CONTEXT_RELEASE_ERROR;
  RemoveContext(runtime, lock, runtime.default_contexts[device]);
  return ACL_SUCCESS;
}

aclError aclrtGetLogicDevIdByUserDevId(int32_t device, int32_t* machine_device) {
  if (machine_device == nullptr) return ACL_ERROR_INVALID_PARAM;
  if (!IsDevice(device)) return ACL_ERROR_RT_INVALID_DEVICEID;
  const std::vector<int32_t> visible = npusan::VisibleDevices();
  *machine_device = std::cmp_less(device, visible.size()) ? visible[device] : device;
  return ACL_SUCCESS;
}

aclError aclrtGetCurrentContext(aclrtContext* context) {
  if (context == nullptr) return ACL_ERROR_INVALID_PARAM;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  for (const auto& [handle, candidate] : runtime.contexts) {
    if (candidate != runtime.CurrentContext()) continue;
    *context = handle;
    return ACL_SUCCESS;
  }
  return ACL_ERROR_RT_CONTEXT_NULL;
}

aclError aclrtCtxGetFloatOverflowAddr(void** memory) {
  if (memory == nullptr) return ACL_ERROR_INVALID_PARAM;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  if (runtime.CurrentContext() == nullptr) return ACL_ERROR_RT_CONTEXT_NULL;
  if (runtime.overflow_memory == nullptr) runtime.overflow_memory = runtime.memory.Allocate(512);
  *memory = runtime.overflow_memory;
  return ACL_SUCCESS;
}

aclError aclrtDeviceCanAccessPeer(int32_t* can_access, int32_t device, int32_t peer) {
  if (can_access == nullptr || device == peer) return ACL_ERROR_INVALID_PARAM;
  if (!IsDevice(device) || !IsDevice(peer)) return ACL_ERROR_RT_INVALID_DEVICEID;
  *can_access = 1;
  return ACL_SUCCESS;
}

// All devices share one arena, so a kernel's access works either way. Replay judges it.
aclError aclrtDeviceEnablePeerAccess(int32_t peer, uint32_t flags) {
  return flags != 0 ? ACL_ERROR_FEATURE_UNSUPPORTED : SetPeerAccess(peer, true);
}
aclError aclrtDeviceDisablePeerAccess(int32_t peer) { return SetPeerAccess(peer, false); }

rtError_t rtEnableP2P(uint32_t, uint32_t peer, uint32_t) {
  return SetPeerAccess(static_cast<int32_t>(peer), true);
}
rtError_t rtDisableP2P(uint32_t, uint32_t peer) {
  return SetPeerAccess(static_cast<int32_t>(peer), false);
}

aclError aclrtMemP2PMap(void* memory, size_t bytes, int32_t device, uint64_t) {
  if (!IsDevice(device)) return ACL_ERROR_RT_INVALID_DEVICEID;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  const uint64_t address = npusan::simulator::AddressOf(memory);
  const bool has_peer = std::ranges::any_of(
      runtime.peers, [&](auto pair) { return pair.first == device || pair.second == device; });
  return has_peer && runtime.memory.Find(address).Contains({address, address + bytes})
             ? ACL_SUCCESS
             : ACL_ERROR_RT_PARAM_INVALID;
}
