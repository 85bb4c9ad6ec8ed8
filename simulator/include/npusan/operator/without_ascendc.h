// What Ascend C gives an operator's entry, for one that is written with builtins alone.
#pragma once

#define GM_ADDR __gm__ uint8_t*
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))

// The survey reads these as it reads Ascend C's.
#ifdef __CHECK_FEATURE_AT_PRECOMPILE
#define REGISTER_TILING_FOR_TILINGKEY(condition, type) __enable_custom_tiling type = condition
#else
#define REGISTER_TILING_FOR_TILINGKEY(condition, type)
#endif
#define REGISTER_TILING_DEFAULT(type) REGISTER_TILING_FOR_TILINGKEY(default, type)

enum KernelMetaType : uint8_t {
  KERNEL_TYPE_AIV_ONLY,
  KERNEL_TYPE_AIC_ONLY,
  KERNEL_TYPE_MIX_AIV_1_0,
  KERNEL_TYPE_MIX_AIC_1_0,
  KERNEL_TYPE_MIX_AIC_1_1,
  KERNEL_TYPE_MIX_AIC_1_2
};

#define DT_FLOAT 0
#define DT_FLOAT16 1
#define DT_INT8 2
#define DT_INT32 3
#define DT_UINT8 4
#define DT_INT16 6
#define DT_UINT16 7
#define DT_UINT32 8
#define DT_INT64 9
#define DT_UINT64 10
#define DT_DOUBLE 11
#define DT_BOOL 12
#define DT_BF16 27
#define DT_INT4 29

#define FORMAT_NCHW 0
#define FORMAT_NHWC 1
#define FORMAT_ND 2
#define FORMAT_NC1HWC0 3
#define FORMAT_FRACTAL_Z 4
#define FORMAT_NDHWC 27
#define FORMAT_FRACTAL_ZZ 28
#define FORMAT_FRACTAL_NZ 29
#define FORMAT_NCDHW 30
#define FORMAT_NDC1HWC0 32
#define FORMAT_FRACTAL_Z_3D 33
#define FORMAT_NCL 47
