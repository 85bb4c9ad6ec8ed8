// The calls of the vendor's lower runtime layer that programs with their own kernels make.
#pragma once

#include <stdint.h>

typedef int32_t rtError_t;
static const rtError_t RT_ERROR_NONE = 0;

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

// The value that kernels give to set_ffts_base_addr before they synchronize across cores.
rtError_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* bytes);
rtError_t rtGetAiCoreCount(uint32_t* count);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop
