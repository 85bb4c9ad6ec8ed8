// How a hook makes the call that it records. Most pass it on as it is.
#pragma once

#include "recorder/hooks/api/host_function.h"
#include "recorder/hooks/api/launches.h"
#include "recorder/hooks/api/random_task.h"
#include "recorder/hooks/originals.h"
#include "recorder/hooks/probes/vendor_launch.h"

namespace npusan::recorder {

template <Call kCall>
struct Tag {};

template <Call kCall, Call... kOthers>
concept OneOf = ((kCall == kOthers) || ...);

template <Call kCall, typename... Arguments>
Result<kCall> Forward(Tag<kCall>, Recording&, auto original, Arguments... arguments) {
  return original(arguments...);
}

template <Call kCall>
  requires OneOf<kCall, Call::aclrtLaunchHostFunc, Call::rtsLaunchHostFunc>
int32_t Forward(Tag<kCall>, Recording& recording, auto original, void* stream, void* function,
                void* data) {
  if (function == nullptr) return original(stream, function, data);
  return original(stream, reinterpret_cast<void*>(&HostFunction::Run),
                  HostFunction::For(recording, function, data));
}

template <Call kCall>
  requires OneOf<kCall, Call::aclrtLaunchCallback, Call::rtCallbackLaunch, Call::rtsCallbackLaunch>
int32_t Forward(Tag<kCall>, Recording& recording, auto original, void* function, void* data,
                auto... rest) {
  if (function == nullptr) return original(function, data, rest...);
  return original(reinterpret_cast<void*>(&HostFunction::Run),
                  HostFunction::For(recording, function, data), rest...);
}

// The runtime rewrites the task's type in place, so the task is read first.
int32_t Forward(Tag<Call::aclrtRandomNumAsync>, Recording& recording, auto original,
                const void* task, void* stream, void* reserved) {
  if (task != nullptr) recording.list = DescribeRandomTask(*static_cast<const RandomTask*>(task));
  return original(task, stream, reserved);
}

// Makes the call of a launch that has been prepared.
int32_t Submit(const Recording& recording, auto launch, auto... arguments) {
  constexpr int32_t kOutOfMemory = 207001;
  return recording.launch.is_refused ? kOutOfMemory : launch(arguments...);
}

// launch(arguments, bytes, placeholders, count) makes the call.
int32_t LaunchWithHostArguments(Recording& recording, const KernelRef& kernel, void* data,
                                size_t bytes, Placeholder* placeholders, size_t count,
                                auto launch) {
  std::optional arguments = KernelArguments::Of(data, bytes, placeholders, count);
  if (!PrepareLaunch(recording, kernel, arguments)) return launch(data, bytes, placeholders, count);
  return Submit(recording, launch, arguments->bytes.data(), arguments->bytes.size(),
                count == 0 ? nullptr : arguments->placeholders.data(), count);
}

// launch(block) makes the call.
int32_t LaunchWithBlock(Recording& recording, const KernelRef& kernel, ArgumentBlock* block,
                        void* stream, auto launch) {
  std::optional<KernelArguments> arguments;
  if (block != nullptr) {
    arguments = block->is_on_device != 0
                    ? ArgumentsOnDevice(kernel, block->data, block->bytes, stream)
                    : KernelArguments::Of(*block);
  }
  if (PrepareLaunch(recording, kernel, arguments)) {
    ArgumentBlock extended = arguments->ToBlock();
    return Submit(recording, launch, &extended);
  }
  if (block == nullptr || block->is_on_device == 0) return launch(block);
  ArgumentBlock extended = *block;
  extended.data = WithInertWord(recording, block->data, extended.bytes);
  return Submit(recording, launch, &extended);
}

// For the forms whose arguments cannot be extended where they are. launch() makes the call.
int32_t LaunchOrRepack(Recording& recording, void* function, uint32_t blocks, void* stream,
                       void* config, std::optional<KernelArguments> arguments, auto launch) {
  NoteConfig(recording, static_cast<const Attributes*>(config));
  if (!PrepareLaunch(recording, KernelOfHandle(*recording.shared, function), arguments))
    return launch();
  return Submit(recording, runtime::aclrtLaunchKernelWithHostArgs, function, blocks, stream, config,
                arguments->bytes.data(), arguments->bytes.size(), arguments->placeholders.data(),
                arguments->placeholders.size());
}

template <Call kCall>
  requires OneOf<kCall, Call::aclrtLaunchKernelWithHostArgs, Call::rtsLaunchKernelWithHostArgs>
int32_t Forward(Tag<kCall>, Recording& recording, auto original, void* function, uint32_t blocks,
                void* stream, void* config, void* data, auto bytes, Placeholder* placeholders,
                auto count) {
  NoteConfig(recording, static_cast<const Attributes*>(config));
  return LaunchWithHostArguments(
      recording, KernelOfHandle(*recording.shared, function), data, bytes, placeholders, count,
      [&](auto... given) { return original(function, blocks, stream, config, given...); });
}

template <Call kCall>
  requires OneOf<kCall, Call::aclrtLaunchSIMTKernelWithHostArgs,
                 Call::rtLaunchSIMTKernelWithHostArgs>
int32_t Forward(Tag<kCall>, Recording& recording, auto original, void* function, Dim3 grid,
                Dim3 block, size_t dynamic_bytes, void* stream, void* config, void* data,
                auto bytes, Placeholder* placeholders, auto count) {
  return LaunchWithHostArguments(recording, KernelOfHandle(*recording.shared, HandleOf(function)),
                                 data, bytes, placeholders, count, [&](auto... given) {
                                   return original(function, grid, block, dynamic_bytes, stream,
                                                   config, given...);
                                 });
}

template <Call kCall>
  requires OneOf<kCall, Call::aclrtLaunchSIMTKernelWithArgsArray,
                 Call::rtLaunchSIMTKernelWithArgsArray>
int32_t Forward(Tag<kCall>, Recording& recording, auto original, void* function, Dim3 grid,
                Dim3 block, size_t dynamic_bytes, void* stream, void* config, void** values) {
  // No chip that probes are built for has this form, so there is nothing to extend.
  void* handle = HandleOf(function);
  const KernelRef kernel = KernelOfHandle(*recording.shared, handle);
  std::optional arguments = ArgumentsOfArray(kernel, handle, values);
  PrepareLaunch(recording, kernel, arguments);
  return original(function, grid, block, dynamic_bytes, stream, config, values);
}

// launch(arguments, bytes) makes the call.
int32_t LaunchWithDeviceArguments(Recording& recording, void* function, uint32_t blocks,
                                  void* stream, void* config, const void* data, size_t bytes,
                                  auto launch) {
  const KernelRef kernel = KernelOfHandle(*recording.shared, function);
  return LaunchOrRepack(recording, function, blocks, stream, config,
                        ArgumentsOnDevice(kernel, data, bytes, stream), [&] {
                          auto size = static_cast<uint32_t>(bytes);
                          const void* given = WithInertWord(recording, data, size);
                          return Submit(recording, launch, given, given == data ? bytes : size);
                        });
}

int32_t Forward(Tag<Call::aclrtLaunchKernel>, Recording& recording, auto original, void* function,
                uint32_t blocks, const void* data, size_t bytes, void* stream) {
  return LaunchWithDeviceArguments(
      recording, function, blocks, stream, nullptr, data, bytes,
      [&](auto... given) { return original(function, blocks, given..., stream); });
}

int32_t Forward(Tag<Call::aclrtLaunchKernelV2>, Recording& recording, auto original, void* function,
                uint32_t blocks, const void* data, size_t bytes, void* config, void* stream) {
  return LaunchWithDeviceArguments(
      recording, function, blocks, stream, config, data, bytes,
      [&](auto... given) { return original(function, blocks, given..., config, stream); });
}

int32_t Forward(Tag<Call::aclrtLaunchKernelWithConfig>, Recording& recording, auto original,
                void* function, uint32_t blocks, void* stream, void* config, void* handle,
                void* reserved) {
  return LaunchOrRepack(
      recording, function, blocks, stream, config, ArgumentsOfHandle(handle),
      [&] { return original(function, blocks, stream, config, handle, reserved); });
}

template <Call kCall>
  requires OneOf<kCall, Call::aclrtLaunchKernelWithArgsArray, Call::rtLaunchKernelWithArgsArray>
int32_t Forward(Tag<kCall>, Recording& recording, auto original, void* function, uint32_t blocks,
                void* stream, void* config, void** values) {
  void* handle = HandleOf(function);
  return LaunchOrRepack(recording, handle, blocks, stream, config,
                        ArgumentsOfArray(KernelOfHandle(*recording.shared, handle), handle, values),
                        [&] { return original(function, blocks, stream, config, values); });
}

int32_t Forward(Tag<Call::rtKernelLaunch>, Recording& recording, auto original, const void* stub,
                uint32_t blocks, void* data, uint32_t bytes, void* l2, void* stream) {
  return LaunchWithHostArguments(recording, KernelOf(stub), data, bytes, nullptr, 0,
                                 [&](void* given, size_t size, auto...) {
                                   return original(stub, blocks, given, size, l2, stream);
                                 });
}

template <Call kCall>
  requires OneOf<kCall, Call::rtKernelLaunchWithHandle, Call::rtKernelLaunchWithHandleV2,
                 Call::rtVectorCoreKernelLaunchWithHandle>
int32_t Forward(Tag<kCall>, Recording& recording, auto original, void* binary, uint64_t tiling_key,
                uint32_t blocks, ArgumentBlock* block, void* l2, void* stream, const void* extra) {
  if (kCall != Call::rtKernelLaunchWithHandle)
    NoteConfig(recording, static_cast<const TaskConfig*>(extra));
  return LaunchWithBlock(recording, KernelWithKey(*recording.shared, binary, tiling_key), block,
                         stream, [&](ArgumentBlock* given) {
                           return original(binary, tiling_key, blocks, given, l2, stream, extra);
                         });
}

template <Call kCall>
  requires OneOf<kCall, Call::rtKernelLaunchWithFlag, Call::rtKernelLaunchWithFlagV2,
                 Call::rtVectorCoreKernelLaunch>
int32_t Forward(Tag<kCall>, Recording& recording, auto original, const void* stub, uint32_t blocks,
                ArgumentBlock* block, void* l2, void* stream, uint32_t flags, auto... config) {
  (NoteConfig(recording, static_cast<const TaskConfig*>(config)), ...);
  return LaunchWithBlock(recording, KernelOf(stub), block, stream, [&](ArgumentBlock* given) {
    return original(stub, blocks, given, l2, stream, flags, config...);
  });
}

int32_t Forward(Tag<Call::rtLaunchKernelByFuncHandleV3>, Recording& recording, auto original,
                void* function, uint32_t blocks, ArgumentBlock* block, void* stream,
                const void* config) {
  NoteConfig(recording, static_cast<const TaskConfig*>(config));
  return LaunchWithBlock(
      recording, KernelOfHandle(*recording.shared, function), block, stream,
      [&](ArgumentBlock* given) { return original(function, blocks, given, stream, config); });
}

// AI CPU kernels have no probes, so their arguments are only read.
int32_t Forward(Tag<Call::rtCpuKernelLaunchWithFlag>, Recording& recording, auto original,
                const void* library, const char* name, uint32_t blocks, ArgumentBlock* block,
                void* l2, void* stream, uint32_t flags) {
  return LaunchWithBlock(recording, CpuKernelNamed(*recording.shared, name), block, stream,
                         [&](ArgumentBlock* given) {
                           return original(library, name, blocks, given, l2, stream, flags);
                         });
}

int32_t Forward(Tag<Call::rtAicpuKernelLaunchWithFlag>, Recording& recording, auto original,
                const CpuKernelNames* names, uint32_t blocks, ArgumentBlock* block, void* l2,
                void* stream, uint32_t flags) {
  return LaunchWithBlock(
      recording, CpuKernelNamed(*recording.shared, names == nullptr ? nullptr : names->kernel),
      block, stream,
      [&](ArgumentBlock* given) { return original(names, blocks, given, l2, stream, flags); });
}

// These arguments are packed, so the words of their addresses cannot be told.
template <Call kCall>
  requires OneOf<kCall, Call::rtAicpuKernelLaunchExWithArgs, Call::rtsLaunchCpuKernel,
                 Call::rtKernelLaunchEx, Call::rtKernelLaunchFwk>
int32_t Forward(Tag<kCall>, Recording& recording, auto original, auto first, auto second,
                auto third, auto... rest) {
  const char* name = nullptr;
  if constexpr (kCall == Call::rtAicpuKernelLaunchExWithArgs) name = second;
  if constexpr (kCall == Call::rtKernelLaunchFwk) name = first;
  std::optional<KernelArguments> unknown;
  PrepareLaunch(recording, CpuKernelNamed(*recording.shared, name), unknown);
  return original(first, second, third, rest...);
}

}  // namespace npusan::recorder
