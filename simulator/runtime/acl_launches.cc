// AscendCL and runtime calls that put a kernel's arguments together and launch it.
#include <array>

#include "common/isa/footprint_builder.h"
#include "probes/page_pool.h"
#include "runtime/rt.h"
#include "simulator/runtime/runtime.h"

// Only other libraries call these, so no header has them.
extern "C" ACL_FUNC_VISIBILITY rtError_t rtsLaunchKernelWithHostArgs(void*, uint32_t, rtStream_t,
                                                                     void*, void*, uint32_t, void*,
                                                                     uint32_t);
extern "C" ACL_FUNC_VISIBILITY void* AdumpGetDFXInfoAddrForDynamic(uint32_t, uint64_t&);

using npusan::KernelArguments;
using npusan::simulator::AddressOf;
using npusan::simulator::ArgumentHandle;
using npusan::simulator::FunctionOf;
using npusan::simulator::KernelFunction;
using npusan::simulator::LaunchRunner;
using npusan::simulator::Lookup;
using npusan::simulator::ProfiledCall;
using npusan::simulator::Runtime;

namespace {

aclError Run(LaunchRunner& runner, const KernelFunction& function, uint32_t blocks,
             KernelArguments arguments) {
  auto& memory = Runtime::Get().memory;
  std::string& bytes = arguments.bytes;
  // The data of placeholders lies in a copy of the arguments on the device.
  char* copy = nullptr;
  if (!arguments.placeholders.empty()) {
    copy = static_cast<char*>(memory.Allocate(npusan::RoundUp(bytes.size(), 32) + 32));
    if (copy == nullptr) return ACL_ERROR_RT_MEMORY_ALLOCATION;
    for (const auto& placeholder : arguments.placeholders) {
      const uint64_t address = AddressOf(copy + placeholder.data_offset);
      std::memcpy(&bytes[placeholder.address_offset], &address, sizeof address);
    }
    bytes.copy(copy, bytes.size());
  }
  // What follows the parameters is the probes' only if a recorder put its mapped pool there.
  const size_t words_at = npusan::RoundUp(function.kernel.argument_bytes, 8);
  uint64_t pool = 0;
  if (bytes.size() > words_at) bytes.copy(reinterpret_cast<char*>(&pool), sizeof pool, words_at);
  if (memory.InArena(pool) || memory.Find(pool).empty()) bytes.resize(words_at);
  const auto* first = reinterpret_cast<const std::byte*>(bytes.data());
  const auto outcome = runner.Run(function, blocks, {first, first + bytes.size()});
  if (copy != nullptr) memory.Free(copy);
  return outcome == LaunchRunner::Outcome::kFinished ? ACL_SUCCESS
         : outcome == LaunchRunner::Outcome::kStuck  ? ACL_ERROR_RT_AICORE_TIMEOUT
                                                     : ACL_ERROR_RT_AICORE_EXCEPTION;
}

ProfiledCall ProfileLaunch(const npusan::Manifest::Kernel& kernel) {
  using npusan::abi::profile::TaskType;
  return ProfiledCall(ProfiledCall::kLaunch,
                      kernel.cubes_per_block == 0     ? TaskType::kVectorKernel
                      : kernel.vectors_per_block == 0 ? TaskType::kCubeKernel
                                                      : TaskType::kMixedKernel,
                      kernel.name);
}

// get_arguments() is called when the kernel starts.
template <typename GetArguments>
aclError Queue(const void* handle, uint32_t blocks, aclrtStream stream,
               const GetArguments& get_arguments) {
  constexpr uint32_t kMostBlocks = 65535;
  if (handle == nullptr) return ACL_ERROR_INVALID_PARAM;
  const auto function = FunctionOf(handle);
  if (function == nullptr || blocks == 0 || blocks > kMostBlocks) return ACL_ERROR_RT_PARAM_INVALID;
  const ProfiledCall profiled = ProfileLaunch(function->kernel);
  return npusan::simulator::Submit(
      stream,
      {.work =
           [=](LaunchRunner& runner) { return Run(runner, *function, blocks, get_arguments()); },
       .is_kernel = true});
}

aclError Launch(const void* function, uint32_t blocks, aclrtStream stream,
                KernelArguments arguments) {
  if (!arguments.sound()) return ACL_ERROR_RT_PARAM_INVALID;
  return Queue(function, blocks, stream, [arguments = std::move(arguments)] { return arguments; });
}

aclError Launch(const void* function, uint32_t blocks, aclrtStream stream,
                const rtArgsEx_t* arguments) {
  if (arguments == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  const auto block = std::bit_cast<npusan::abi::ArgumentBlock>(*arguments);
  return block.is_on_device != 0 ? aclrtLaunchKernel(const_cast<void*>(function), blocks,
                                                     block.data, block.bytes, stream)
                                 : Launch(function, blocks, stream, KernelArguments::Of(block));
}

void* FunctionOfStub(const void* stub) {
  const auto lock = Runtime::Get().Lock();
  return Lookup(Runtime::Get().kernels.stubs, stub);
}

void* FunctionOfKey(void* binary, uint64_t tiling_key) {
  void* function = nullptr;
  aclrtBinaryGetFunctionByEntry(binary, tiling_key, &function);
  return function;
}

// Calls use(arguments) with the lock held, which says whether it succeeded.
template <typename Use>
aclError WithArguments(aclrtArgsHandle handle, Use&& use) {
  const auto lock = Runtime::Get().Lock();
  auto& handles = Runtime::Get().argument_handles;
  const auto found = handles.find(handle);
  return found != handles.end() && use(found->second) ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

aclError Append(aclrtArgsHandle handle, const void* value, size_t bytes,
                aclrtParamHandle* parameter) {
  if (parameter == nullptr) return ACL_ERROR_INVALID_PARAM;
  return WithArguments(handle, [&](ArgumentHandle& arguments) {
    arguments.list.Append(*parameter = Runtime::Get().NewHandle(), value, bytes);
    return true;
  });
}

}  // namespace

aclError aclrtKernelArgsInitByUserMem(aclrtFuncHandle function, aclrtArgsHandle arguments, void*,
                                      size_t) {
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  if (arguments == nullptr || !runtime.kernels.functions.contains(function))
    return ACL_ERROR_INVALID_PARAM;
  runtime.argument_handles[arguments] = {};
  return ACL_SUCCESS;
}

// As in the vendor's runtime, each thread has one handle, which this starts anew.
aclError aclrtKernelArgsInit(aclrtFuncHandle function, aclrtArgsHandle* arguments) {
  static thread_local char handle;
  if (arguments == nullptr) return ACL_ERROR_INVALID_PARAM;
  return aclrtKernelArgsInitByUserMem(function, *arguments = &handle, nullptr, 0);
}

aclError aclrtKernelArgsGetMemSize(aclrtFuncHandle, size_t bytes, size_t* needed) {
  if (needed == nullptr) return ACL_ERROR_INVALID_PARAM;
  *needed = bytes;
  return ACL_SUCCESS;
}

aclError aclrtKernelArgsGetHandleMemSize(aclrtFuncHandle function, size_t* needed) {
  return aclrtKernelArgsGetMemSize(function, sizeof(void*), needed);
}

aclError aclrtKernelArgsAppend(aclrtArgsHandle arguments, void* value, size_t bytes,
                               aclrtParamHandle* parameter) {
  return value == nullptr ? ACL_ERROR_INVALID_PARAM : Append(arguments, value, bytes, parameter);
}

aclError aclrtKernelArgsAppendPlaceHolder(aclrtArgsHandle arguments, aclrtParamHandle* parameter) {
  return Append(arguments, nullptr, sizeof(void*), parameter);
}

aclError aclrtKernelArgsGetPlaceHolderBuffer(aclrtArgsHandle handle, aclrtParamHandle parameter,
                                             size_t bytes, void** buffer) {
  if (buffer == nullptr) return ACL_ERROR_INVALID_PARAM;
  return WithArguments(handle, [&](ArgumentHandle& arguments) {
    *buffer = arguments.buffers.emplace_back(bytes, '\0').data();
    return arguments.list.SetBuffer(parameter, *buffer, bytes);
  });
}

aclError aclrtKernelArgsParaUpdate(aclrtArgsHandle handle, aclrtParamHandle parameter, void* value,
                                   size_t bytes) {
  return WithArguments(handle, [&](ArgumentHandle& arguments) {
    return value != nullptr && arguments.list.Update(parameter, value, bytes);
  });
}

aclError aclrtKernelArgsFinalize(aclrtArgsHandle arguments) {
  return WithArguments(arguments, [](ArgumentHandle&) { return true; });
}

aclError aclrtLaunchKernelWithHostArgs(aclrtFuncHandle function, uint32_t blocks,
                                       aclrtStream stream, aclrtLaunchKernelCfg*, void* arguments,
                                       size_t bytes, aclrtPlaceHolderInfo* placeholders,
                                       size_t count) {
  return Launch(function, blocks, stream,
                KernelArguments::Of(arguments, bytes, placeholders, count));
}

rtError_t rtsLaunchKernelWithHostArgs(void* function, uint32_t blocks, rtStream_t stream, void*,
                                      void* arguments, uint32_t bytes, void* placeholders,
                                      uint32_t count) {
  return Launch(function, blocks, stream,
                KernelArguments::Of(arguments, bytes, placeholders, count));
}

aclError aclrtLaunchKernelWithConfig(aclrtFuncHandle function, uint32_t blocks, aclrtStream stream,
                                     aclrtLaunchKernelCfg*, aclrtArgsHandle handle, void*) {
  KernelArguments flat;
  const aclError status = WithArguments(handle, [&](ArgumentHandle& arguments) {
    flat = arguments.list.Flatten();
    return true;
  });
  return status == ACL_SUCCESS ? Launch(function, blocks, stream, std::move(flat)) : status;
}

aclError aclrtLaunchKernelWithArgsArray(void* function, uint32_t blocks, aclrtStream stream,
                                        aclrtLaunchKernelCfg*, void** values) {
  KernelArguments arguments;
  for (size_t index = 0, offset = 0, bytes = 0;
       aclrtFunctionGetParamInfo(function, index, &offset, &bytes) == ACL_SUCCESS; ++index) {
    if (values == nullptr || values[index] == nullptr) return ACL_ERROR_INVALID_PARAM;
    arguments.Put(offset, values[index], bytes);
  }
  return Launch(function, blocks, stream, std::move(arguments));
}

aclError aclrtLaunchKernel(aclrtFuncHandle function, uint32_t blocks, const void* arguments,
                           size_t bytes, aclrtStream stream) {
  const npusan::Range range{AddressOf(arguments), AddressOf(arguments) + bytes};
  if (bytes != 0 && !Runtime::Get().memory.Find(range.begin).Contains(range))
    return ACL_ERROR_RT_PARAM_INVALID;
  return Queue(function, blocks, stream, [=] { return KernelArguments::Of(arguments, bytes); });
}

aclError aclrtLaunchKernelV2(aclrtFuncHandle function, uint32_t blocks, const void* arguments,
                             size_t bytes, aclrtLaunchKernelCfg*, aclrtStream stream) {
  return aclrtLaunchKernel(function, blocks, arguments, bytes, stream);
}

rtError_t rtKernelLaunch(const void* stub, uint32_t blocks, void* arguments, uint32_t bytes,
                         rtSmDesc_t*, rtStream_t stream) {
  return Launch(FunctionOfStub(stub), blocks, stream, KernelArguments::Of(arguments, bytes));
}

rtError_t rtKernelLaunchWithFlag(const void* stub, uint32_t blocks, rtArgsEx_t* arguments,
                                 rtSmDesc_t*, rtStream_t stream, uint32_t) {
  return Launch(FunctionOfStub(stub), blocks, stream, arguments);
}

rtError_t rtKernelLaunchWithFlagV2(const void* stub, uint32_t blocks, rtArgsEx_t* arguments,
                                   rtSmDesc_t* l2, rtStream_t stream, uint32_t flags,
                                   const rtTaskCfgInfo_t*) {
  return rtKernelLaunchWithFlag(stub, blocks, arguments, l2, stream, flags);
}

rtError_t rtKernelLaunchWithHandle(void* binary, uint64_t tiling_key, uint32_t blocks,
                                   rtArgsEx_t* arguments, rtSmDesc_t*, rtStream_t stream,
                                   const void*) {
  return Launch(FunctionOfKey(binary, tiling_key), blocks, stream, arguments);
}

rtError_t rtKernelLaunchWithHandleV2(void* binary, uint64_t tiling_key, uint32_t blocks,
                                     rtArgsEx_t* arguments, rtSmDesc_t* l2, rtStream_t stream,
                                     const rtTaskCfgInfo_t*) {
  return rtKernelLaunchWithHandle(binary, tiling_key, blocks, arguments, l2, stream, nullptr);
}

rtError_t rtLaunchKernelByFuncHandleV3(void* function, uint32_t blocks, const rtArgsEx_t* arguments,
                                       rtStream_t stream, const rtTaskCfgInfo_t*) {
  return Launch(function, blocks, stream, arguments);
}

rtError_t rtKernelGetAddrAndPrefCnt(void* binary, uint64_t tiling_key, const void* stub,
                                    uint32_t by_key, void** entry, uint32_t* prefetch) {
  if (entry == nullptr || prefetch == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  void* cube = nullptr;
  const aclError status = aclrtGetFunctionAddr(
      by_key != 0 ? FunctionOfKey(binary, tiling_key) : FunctionOfStub(stub), &cube, entry);
  if (cube != nullptr) *entry = cube;
  *prefetch = 0;
  return status;
}

// These two describe tensors for a dump after a fault. The simulator writes no dump.
rtError_t rtSetExceptionExtInfo(const rtArgsSizeInfo_t* sizes) {
  return sizes == nullptr || sizes->infoAddr == nullptr ? ACL_ERROR_RT_PARAM_INVALID
                                                        : RT_ERROR_NONE;
}

void* AdumpGetDFXInfoAddrForDynamic(uint32_t words, uint64_t& index) {
  constexpr uint64_t kMagic = 0xa5a5a5a5'00000000;
  constexpr uint32_t kRing = 1 << 16, kMostWords = 4000;
  static std::array<uint64_t, kRing + kMostWords> table;
  static std::atomic<uint32_t> next;
  if (words > kMostWords) return nullptr;
  const uint32_t cursor = next.fetch_add(words + 1);
  index = kMagic | cursor;
  return &table[cursor % kRing];
}
