// What Ascend C gives an operator's entry, so that one written with builtins alone has it too.
// If the source includes Ascend C, that defines the macros again and leaves the enumeration alone.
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

#define __PLUGIN__KERNEL_META_TYPE_ENUME_DEFINED__
enum KernelMetaType : uint8_t {
  KERNEL_TYPE_AIV_ONLY,
  KERNEL_TYPE_AIC_ONLY,
  KERNEL_TYPE_MIX_AIV_1_0,
  KERNEL_TYPE_MIX_AIC_1_0,
  KERNEL_TYPE_MIX_AIC_1_1,
  KERNEL_TYPE_MIX_AIC_1_2,
  KERNEL_TYPE_AICORE,
  KERNEL_TYPE_VECTORCORE,
  KERNEL_TYPE_MIX_AICORE,
  KERNEL_TYPE_MIX_VECTOR_CORE,
  KERNEL_TYPE_MAX
};
