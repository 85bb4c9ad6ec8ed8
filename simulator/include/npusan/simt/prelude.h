// Stands in for the vendor's compiler in SIMT mode. `npusan cc` puts it ahead of every source.
#pragma once

#include <math.h>    // NOLINT(modernize-deprecated-headers)
#include <stdlib.h>  // NOLINT(modernize-deprecated-headers)

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "../builtin_support.h"
#include "../launch_arguments.h"
#include "../simt_abi.h"

#define NPUSAN_EPILOGUE <npusan/simt/epilogue.h>
#define __NPU_COMPILER_INTERNAL_PURE_SIMT__

// A pointer into UB is an ordinary one. The plugin moves other variables with this mark into UB.
#undef __ubuf__
#define __ubuf__ __attribute__((annotate("npusan.ub")))
#pragma clang diagnostic ignored "-Wignored-attributes"

#define __launch_bounds__(threads, ...) __attribute__((annotate("npusan.threads", threads)))
#define __maxnreg__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __npusan_launch __npusan_simt_launch

// A report names the function that the kernel called, and its line in the kernel.
#define NPUSAN_SIMT __attribute__((always_inline)) inline

// Tells the plugin that this is SIMT code, and the simulator which chip to be.
extern "C" __attribute__((weak, visibility("default"))) const char __npusan_simt_soc[] =
    "Ascend950PR_9589";

#pragma GCC visibility push(default)
extern const __thread dim3 threadIdx asm("__npusan_thread_index");
extern const __thread dim3 blockIdx asm("__npusan_block_index");
extern const __thread dim3 blockDim asm("__npusan_block_size");
extern const __thread dim3 gridDim asm("__npusan_grid_size");
#pragma GCC visibility pop
constexpr int32_t warpSize = 32;

namespace cce {
using ::dim3;
}

#include "printing.h"
#include "vector_types.h"
