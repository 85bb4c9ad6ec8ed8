// The SIMT prelude has all that this header stands for.
#pragma once

#ifndef __NPU_COMPILER_INTERNAL_PURE_SIMT__
#error "SIMT kernels need --npu-arch=dav-3510"
#endif
