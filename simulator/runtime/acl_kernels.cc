// AscendCL calls that load and launch kernels.
#include <cstdio>

#include "simulator/runtime/runtime.h"

using npusan::simulator::KernelFunction;
using npusan::simulator::KernelImage;
using npusan::simulator::LaunchRunner;
using npusan::simulator::Runtime;

aclError aclrtBinaryLoadFromData(const void* image, size_t bytes, const aclrtBinaryLoadOptions*,
                                 aclrtBinHandle* binary) {
  if (image == nullptr || binary == nullptr) return ACL_ERROR_INVALID_PARAM;
  std::string error;
  auto loaded = KernelImage::Load({static_cast<const char*>(image), bytes}, error);
  if (loaded == nullptr) {
    std::fprintf(stderr, "npusan: cannot load a kernel image: %s\n", error.c_str());
    return ACL_ERROR_RT_PARAM_INVALID;
  }
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  runtime.images[*binary = runtime.NewHandle()] = std::move(loaded);
  return ACL_SUCCESS;
}

aclError aclrtBinaryGetFunction(aclrtBinHandle binary, const char* name,
                                aclrtFuncHandle* function) {
  if (name == nullptr || function == nullptr) return ACL_ERROR_INVALID_PARAM;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  const auto image = runtime.images.find(binary);
  const KernelFunction* found = image == runtime.images.end() ? nullptr : image->second->Find(name);
  if (found == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  runtime.functions.insert(found);
  *function = const_cast<KernelFunction*>(found);
  return ACL_SUCCESS;
}

aclError aclrtLaunchKernelWithHostArgs(aclrtFuncHandle function, uint32_t blocks,
                                       aclrtStream stream, aclrtLaunchKernelCfg*, void* arguments,
                                       size_t bytes, aclrtPlaceHolderInfo*, size_t count) {
  constexpr uint32_t kMostBlocks = 65535;
  if (const auto lock = Runtime::Get().Lock(); !Runtime::Get().functions.contains(function) ||
                                               blocks == 0 || blocks > kMostBlocks || count != 0) {
    return ACL_ERROR_RT_PARAM_INVALID;
  }
  const auto* first = static_cast<const std::byte*>(arguments);
  const auto run = [=, copy = std::vector(first, first + bytes)](LaunchRunner& runner) {
    const auto outcome = runner.Run(*static_cast<const KernelFunction*>(function), blocks, copy);
    return outcome == LaunchRunner::Outcome::kFinished ? ACL_SUCCESS
           : outcome == LaunchRunner::Outcome::kStuck  ? ACL_ERROR_RT_AICORE_TIMEOUT
                                                       : ACL_ERROR_RT_AICORE_EXCEPTION;
  };
  return npusan::simulator::Submit(stream, {run});
}
