// Launches for the AI CPU. Such a kernel is plain C++, so the host runs the function of that name,
// from the library that the launch names or else from the program.
#include <dlfcn.h>

#include <bit>

#include "runtime/rt.h"
#include "simulator/chip/unsupported.h"
#include "simulator/runtime/runtime.h"

using npusan::KernelArguments;

rtError_t rtCpuKernelLaunchWithFlag(const void* library, const void* name, uint32_t blocks,
                                    const rtArgsEx_t* block, rtSmDesc_t*, rtStream_t stream,
                                    uint32_t) {
  if (name == nullptr || block == nullptr || blocks == 0) return ACL_ERROR_RT_PARAM_INVALID;
  const KernelArguments given =
      KernelArguments::Of(std::bit_cast<npusan::abi::ArgumentBlock>(*block));
  if (!given.sound()) return ACL_ERROR_RT_PARAM_INVALID;
  const auto* symbol = static_cast<const char*>(name);
  void* const loaded =
      library == nullptr ? nullptr : dlopen(static_cast<const char*>(library), RTLD_LAZY);
  const auto kernel = reinterpret_cast<uint32_t (*)(void*)>(
      dlsym(loaded != nullptr ? loaded : RTLD_DEFAULT, symbol));
  if (kernel == nullptr)
    npusan::simulator::ExitForLackOf(std::string("the AI CPU kernel ") + symbol);
  return npusan::simulator::Submit(
      stream, {[=](auto&) {
        KernelArguments arguments = given;
        for (const auto& placeholder : arguments.placeholders) {
          const char* address = &arguments.bytes[placeholder.data_offset];
          arguments.Put(placeholder.address_offset, &address, sizeof address);
        }
        for (uint32_t run = 0; run < blocks; ++run) {
          if (kernel(arguments.bytes.data()) != 0) return ACL_ERROR_RT_AICPU_EXCEPTION;
        }
        return ACL_SUCCESS;
      }});
}

rtError_t rtAicpuKernelLaunchWithFlag(const rtKernelLaunchNames_t* names, uint32_t blocks,
                                      const rtArgsEx_t* arguments, rtSmDesc_t* l2,
                                      rtStream_t stream, uint32_t flags) {
  if (names == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  return rtCpuKernelLaunchWithFlag(names->soName, names->kernelName, blocks, arguments, l2, stream,
                                   flags);
}
