// What the vendor's operator build puts ahead of a kernel's source. With NPUSAN_SURVEY the source
// is only preprocessed, and these macros leave marks for the driver to find.
#pragma once
#pragma clang system_header

#include "entry_names.h"

#if __has_include("kernel_tiling/kernel_tiling.h")
#include "kernel_tiling/kernel_tiling.h"
#endif

// An .asc file that includes Ascend C has the DT_ and FORMAT_ names as enumerators. Other sources
// have them as macros, for #if.
#ifdef NPUSAN_TYPE_MACROS
#if __has_include("kernel_type.h")
#undef __NPU_DEVICE__
#include "kernel_type.h"
#define __NPU_DEVICE__ 1
#else
#include "type_macros.h"
#endif
#endif

#ifdef NPUSAN_SURVEY
#undef __global__
#define __global__ NPUSAN_KERNEL
#else
#define NPUSAN_READS(...)
#endif

#ifdef NPUSAN_WORKSPACE_PARAMETER
#ifdef NPUSAN_KEY_GIVES_TYPE
#define NPUSAN_KEY_CORES __attribute__((annotate("npusan.cores", NPUSAN_DEFAULT_CORES)))
#else
#define NPUSAN_KEY_CORES
#endif
#undef __global__
#define __global__                                                          \
  NPUSAN_KEY_CORES                                                          \
  __attribute__((annotate("npusan.kernel", NPUSAN_DEFAULT_CORES), noinline, \
                 annotate("npusan.workspace_parameter", NPUSAN_WORKSPACE_PARAMETER)))
#endif

// The vendor's copy of the tiling data ends with a barrier on all pipes, which kernels rely on.
#define NPUSAN_COPY_TILING(type, name, from)           \
  type name;                                           \
  __builtin_memcpy((void*)&name, (from), sizeof name); \
  pipe_barrier(PIPE_ALL);

#define GET_TILING_DATA(name, tiling) \
  NPUSAN_READS() NPUSAN_COPY_TILING(NPUSAN_TILING_STRUCT, name, tiling)
#define GET_TILING_DATA_WITH_STRUCT(type, name, tiling) \
  NPUSAN_READS(type) NPUSAN_COPY_TILING(type, name, tiling)
#define GET_TILING_DATA_MEMBER(type, member, name, tiling)     \
  NPUSAN_READS(type)                                           \
  NPUSAN_COPY_TILING(decltype(((type*)nullptr)->member), name, \
                     (const uint8_t*)(tiling) + __builtin_offsetof(type, member))

// These leave the data in GM.
#define __tiling_data_ptr__ const
#define GET_TILING_DATA_PTR_WITH_STRUCT(type, name, tiling) \
  NPUSAN_READS(type) const type* name = (const type*)(tiling);
#define COPY_TILING_WITH_STRUCT(type, from, name)    \
  NPUSAN_COPY_TILING(type, npusan_copy_##name, from) \
  const type* name = &npusan_copy_##name;
#define COPY_TILING_WITH_ARRAY(type, count, from, name)                     \
  NPUSAN_COPY_TILING(::npusan::Same<type[count]>, npusan_copy_##name, from) \
  const type(*name)[count] = &npusan_copy_##name;

#define REGISTER_TILINGDATA_SIZE(type, counter)

namespace npusan {
template <typename Type>
using Same = Type;
}
