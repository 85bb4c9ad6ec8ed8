// Keywords and number types of the device language, spelled for stock clang.
#pragma once

// Global memory is ordinary host memory. Each on-chip buffer is an address
// space, so overloads stay distinct and an operand remembers where it points.
#define __gm__
#define __cbuf__ __attribute__((address_space(2)))
#define __ca__ __attribute__((address_space(3)))
#define __cb__ __attribute__((address_space(4)))
#define __cc__ __attribute__((address_space(5)))
#define __ubuf__ __attribute__((address_space(6)))
#define __fbuf__ __attribute__((address_space(7)))
#define __biasbuf__ __attribute__((address_space(8)))
#define __ssbuf__ __attribute__((address_space(9)))

// Every pass compiles every function, so where one runs does not matter.
#define __aicore__
#define __host__
#define __host_aicore__
#define __forceinline__ __attribute__((always_inline)) inline

// Kernel entries. The plugin reads these annotations, whose numbers are the cube and vector cores
// of a block. The driver defines NPUSAN_DEFAULT_CORES, as 0, 0 if the type is to be inferred.
#define __global__ __attribute__((annotate("npusan.kernel", NPUSAN_DEFAULT_CORES), noinline))
// In a library with launchers, two macros tell which parameter from the end is the workspace.
#if defined(NPUSAN_LIBRARY) && defined(HAVE_WORKSPACE)
#ifdef HAVE_TILING
#define NPUSAN_WORKSPACE_FROM_END 2
#else
#define NPUSAN_WORKSPACE_FROM_END 1
#endif
#undef __global__
#define __global__                                                          \
  __attribute__((annotate("npusan.kernel", NPUSAN_DEFAULT_CORES), noinline, \
                 annotate("npusan.workspace_from_end", NPUSAN_WORKSPACE_FROM_END)))
#endif
// The rewriter puts this for the attributes aic, aiv and core_ratio.
#define NPUSAN_CORES(cubes, vectors) annotate("npusan.cores", cubes, vectors)
#define __mix__(cubes, vectors) __attribute__((NPUSAN_CORES(cubes, vectors)))
#define __vector__ __mix__(0, 1)
#define __cube__ __mix__(1, 0)
#define __schedmode__(mode) __attribute__((annotate("npusan.schedule_mode", mode)))
#define __kfc_workspace__ __attribute__((annotate("npusan.workspace")))

// Ascend C's other way to give a kernel's type, as a statement of its body. The first definition
// keeps the headers from defining the default form; the rewriter renames the form with a key.
#define __PLUGIN__KERNEL_TASK_TYPE_DEFAULT_DEFINED__
#define KERNEL_TASK_TYPE_DEFAULT(type) NPUSAN_NOTE(__COUNTER__, "npusan.default_task", (int)(type))
#define NPUSAN_TASK_TYPE(key, type)                    \
  NPUSAN_NOTE(__COUNTER__, "npusan.task", (int)(type), \
              __builtin_constant_p(TILING_KEY_VAR == (key)) ? TILING_KEY_VAR == (key) : 0)
#define NPUSAN_NOTE(number, ...) NPUSAN_NUMBERED_NOTE(number, __VA_ARGS__)
#define NPUSAN_NUMBERED_NOTE(number, ...) \
  __attribute__((annotate(__VA_ARGS__), unused)) char npusan_note_##number

// The rewriter puts this for __gm__ in a template specialization, which no type then matches.
#define __nogm __attribute__((address_space(10)))

// Headers define variables with the attribute [[workgroup_local]], so several files may.
#define workgroup_local gnu::weak

// One copy per core.
#define __BLOCK_LOCAL__ thread_local
#define __WORKGROUP_LOCAL__ thread_local

// Hints to the vendor compiler's scheduler and automatic synchronization.
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __inout_pipe__(...)
#define __sync_alias__
#define __sync_noalias__
#define __check_sync_alias__
#define __sync_in__
#define __sync_out__

// Function kinds of later chips, which shared headers mention.
#define __simd_vf__
#define __simd_callee__
#define __simt_vf__
#define __simt_callee__
#define __no_simd_vf_fusion__

// Tile functions of pto-isa.
#define __tf__
#define __in__
#define __out__

// Programs may spell half this way, but clang cannot pass __fp16 by value.
#define __fp16 _Float16

using half = _Float16;
using bfloat16_t = __bf16;
using float16_t = half;
using float32_t = float;
