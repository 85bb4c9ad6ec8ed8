// The SIMT prelude has all that this header stands for.
#pragma once

#ifndef __NPU_COMPILER_INTERNAL_PURE_SIMT__
// Ascend C includes its own header of this name for every architecture.
#if __has_include_next(<simt_api/device_types.h>)
#include_next <simt_api/device_types.h>
#else
#error "SIMT kernels need --npu-arch=dav-3510"
#endif
#endif
