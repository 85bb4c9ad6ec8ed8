// One of the layers that the vendor's runtime has, over the simulator's functions. Each layer calls
// the next by its exported name, so a preloaded hook sees what it would see on an NPU host.
//
//   PUBLIC_LAYER   aclrtX calls aclrtXImpl.
//   IMPL_LAYER     aclrtXImpl calls rtX, where there is one.
//   EARLY_LAYER    aclrtX calls rtX, where there is one.
//   RT_LAYER       rtX.
//   FORWARD_LAYER  aclrtXImpl calls the one that dlsym finds in libruntime.so.
#include <dlfcn.h>

#include "common/host/abi.h"
#include "simulator/chip/unsupported.h"

namespace npusan::abi {

#define NPUSAN_EXPORT extern "C" [[gnu::visibility("default")]]

// What the simulator does not serve is null.
#define NPUSAN_CALL(id, name, role, parameters, ...)                       \
  NPUSAN_EXPORT [[gnu::weak]] Result<Call::name> npusan_##name parameters; \
  NPUSAN_EXPORT Result<Call::name> name parameters;                        \
  NPUSAN_EXPORT Result<Call::name> name##Impl parameters;
#define NPUSAN_ALIAS NPUSAN_CALL
#define NPUSAN_ANNOTATION(...)
#include "common/host/calls.def"

namespace {

template <Call kCall, typename Function>
struct Served {
  Function* function;
  const char* name;

  template <typename... Arguments>
  Result<kCall> operator()(Arguments... arguments) const {
    if (function == nullptr) simulator::ExitForLackOf(name);
    return function(arguments...);
  }
};

// How an acl function reaches the rt layer. The others are served at once.
template <Call kCall>
constexpr auto kLowered = nullptr;

[[maybe_unused]] constexpr int32_t kInvalidParameter = 100000;
[[maybe_unused]] constexpr size_t Padded(size_t bytes, size_t extra) {
  return bytes == 0 || bytes > SIZE_MAX / 2 ? bytes : (bytes + 31) / 32 * 32 + extra;
}
[[maybe_unused]] constexpr uint32_t kLastCopyKind = 7;
[[maybe_unused]] constexpr uint32_t RtCopyKind(uint32_t kind) { return kind <= 3 ? kind : 8; }

#define NPUSAN_LOWER(name, ...) \
  template <>                   \
  [[maybe_unused]] constexpr auto kLowered<Call::name> = __VA_ARGS__;

// clang-format off
NPUSAN_LOWER(aclrtSetDevice, rtSetDevice)
NPUSAN_LOWER(aclrtResetDevice, rtDeviceReset)
NPUSAN_LOWER(aclrtResetDeviceForce, rtDeviceResetForce)
NPUSAN_LOWER(aclrtSynchronizeDevice, rtDeviceSynchronize)
NPUSAN_LOWER(aclrtSynchronizeDeviceWithTimeout, rtDeviceSynchronizeWithTimeout)
NPUSAN_LOWER(aclrtCreateContext, [](auto context, auto device) { return rtCtxCreateEx(context, 0, device); })
NPUSAN_LOWER(aclrtSetCurrentContext, rtCtxSetCurrent)
NPUSAN_LOWER(aclrtDestroyContext, rtCtxDestroyEx)
NPUSAN_LOWER(aclrtCreateStream, [](auto stream) { return rtStreamCreate(stream, 0); })
NPUSAN_LOWER(aclrtDestroyStream, rtStreamDestroy)
NPUSAN_LOWER(aclrtSynchronizeStream, rtStreamSynchronize)
NPUSAN_LOWER(aclrtSynchronizeStreamWithTimeout, rtStreamSynchronizeWithTimeout)
NPUSAN_LOWER(aclrtCreateEvent, rtEventCreate)
NPUSAN_LOWER(aclrtCreateEventWithFlag, rtEventCreateWithFlag)
NPUSAN_LOWER(aclrtCreateEventExWithFlag, rtEventCreateExWithFlag)
NPUSAN_LOWER(aclrtDestroyEvent, rtEventDestroy)
NPUSAN_LOWER(aclrtRecordEvent, rtEventRecord)
NPUSAN_LOWER(aclrtResetEvent, rtEventReset)
NPUSAN_LOWER(aclrtStreamWaitEvent, rtStreamWaitEvent)
NPUSAN_LOWER(aclrtSynchronizeEvent, rtEventSynchronize)
NPUSAN_LOWER(aclrtCreateNotify, [](auto notify, auto flags) { return rtNotifyCreateWithFlag(0, notify, flags); })
NPUSAN_LOWER(aclrtDestroyNotify, rtNotifyDestroy)
NPUSAN_LOWER(aclrtRecordNotify, rtNotifyRecord)
NPUSAN_LOWER(aclrtWaitAndResetNotify, rtNotifyWaitWithTimeOut)
NPUSAN_LOWER(aclrtMalloc, [](auto memory, auto bytes, auto) { return rtMalloc(memory, Padded(bytes, 32), 0, 0); })
NPUSAN_LOWER(aclrtMallocAlign32, [](auto memory, auto bytes, auto) { return rtMalloc(memory, Padded(bytes, 0), 0, 0); })
NPUSAN_LOWER(aclrtFree, rtFree)
NPUSAN_LOWER(aclrtMallocHost, [](auto memory, auto bytes) { return rtMallocHost(memory, bytes, 0); })
NPUSAN_LOWER(aclrtFreeHost, rtFreeHost)
NPUSAN_LOWER(aclrtMemcpy, [](auto to, auto room, auto from, auto bytes, auto kind) -> int32_t {
  if (bytes != 0 && kind > kLastCopyKind) return kInvalidParameter;
  return rtMemcpy(to, room, from, bytes, RtCopyKind(kind));
})
NPUSAN_LOWER(aclrtMemcpyAsync, [](auto to, auto room, auto from, auto bytes, auto kind, auto stream) -> int32_t {
  if (bytes != 0 && kind > kLastCopyKind) return kInvalidParameter;
  return rtMemcpyAsync(to, room, from, bytes, RtCopyKind(kind), stream);
})
NPUSAN_LOWER(aclrtMemcpy2d, rtMemcpy2d)
NPUSAN_LOWER(aclrtMemcpy2dAsync, rtMemcpy2dAsync)
NPUSAN_LOWER(aclrtMemset, rtMemset)
NPUSAN_LOWER(aclrtMemsetAsync, rtMemsetAsync)
NPUSAN_LOWER(aclrtReserveMemAddress, rtReserveMemAddress)
NPUSAN_LOWER(aclrtReleaseMemAddress, rtReleaseMemAddress)
NPUSAN_LOWER(aclrtMallocPhysical, [](auto physical, auto bytes, auto properties, auto flags) -> int32_t {
  if (properties == nullptr) return kInvalidParameter;
  return rtMallocPhysical(physical, bytes, const_cast<PhysicalProperties*>(properties), flags);
})
NPUSAN_LOWER(aclrtFreePhysical, rtFreePhysical)
NPUSAN_LOWER(aclrtMapMem, rtMapMem)
NPUSAN_LOWER(aclrtUnmapMem, rtUnmapMem)
NPUSAN_LOWER(aclrtBinaryLoadFromData, rtsBinaryLoadFromData)
NPUSAN_LOWER(aclrtBinaryGetFunction, rtsFuncGetByName)
NPUSAN_LOWER(aclrtBinaryUnLoad, rtDevBinaryUnRegister)
NPUSAN_LOWER(aclrtLaunchKernelWithHostArgs, rtsLaunchKernelWithHostArgs)
NPUSAN_LOWER(aclmdlRICaptureBegin, rtStreamBeginCapture)
NPUSAN_LOWER(aclmdlRICaptureEnd, rtStreamEndCapture)
NPUSAN_LOWER(aclmdlRIBindStream, rtModelBindStream)
NPUSAN_LOWER(aclmdlRIUnbindStream, rtModelUnbindStream)
NPUSAN_LOWER(aclmdlRIExecuteAsync, [](auto model, auto stream) { return rtModelExecute(model, stream, 0); })
// clang-format on

template <Call kCall, typename Function>
auto Serve(Function* function, const char* name) {
  return Served<kCall, Function>{function, name};
}

template <Call kCall, typename Function>
auto Lower(Function* function, [[maybe_unused]] const char* name) {
  if constexpr (std::is_null_pointer_v<decltype(kLowered<kCall>)>) {
    return Serve<kCall>(function, name);
  } else {
    return kLowered<kCall>;
  }
}

template <Call kCall, typename Function>
auto Forward(const char* name) {
  static void* const function = dlsym(dlopen("libruntime.so", RTLD_LAZY), name);
  return Serve<kCall>(reinterpret_cast<Function*>(function), name);
}

}  // namespace

#define NPUSAN_DEFINE(symbol, name, parameters, ...) \
  Result<Call::name> symbol parameters { return __VA_ARGS__; }

#if PUBLIC_LAYER
#define NPUSAN_LAYER(name, parameters, arguments) \
  NPUSAN_DEFINE(name, name, parameters, name##Impl arguments)
#elif IMPL_LAYER
#define NPUSAN_LAYER(name, parameters, arguments) \
  NPUSAN_DEFINE(name##Impl, name, parameters, Lower<Call::name>(npusan_##name, #name) arguments)
#elif EARLY_LAYER
#define NPUSAN_LAYER(name, parameters, arguments) \
  NPUSAN_DEFINE(name, name, parameters, Lower<Call::name>(npusan_##name, #name) arguments)
#elif FORWARD_LAYER
#define NPUSAN_LAYER(name, parameters, arguments) \
  NPUSAN_DEFINE(name##Impl, name, parameters,     \
                Forward<Call::name, decltype(name)>(#name "Impl") arguments)
#endif

#if RT_LAYER
#define NPUSAN_CALL(...)
#define NPUSAN_RT_CALL(id, name, role, parameters, arguments, ...) \
  NPUSAN_DEFINE(name, name, parameters, Serve<Call::name>(npusan_##name, #name) arguments)
#else
#define NPUSAN_CALL(id, name, role, parameters, arguments, ...) \
  NPUSAN_LAYER(name, parameters, arguments)
#define NPUSAN_RT_CALL(...)
#endif
#define NPUSAN_ALIAS NPUSAN_CALL
#define NPUSAN_RT_ALIAS NPUSAN_RT_CALL
#define NPUSAN_ANNOTATION(...)
#include "common/host/calls.def"

}  // namespace npusan::abi
