// A template kernel with plain tiling structs, which reports what its build gave it.
#include "ascendc/host_api/tiling/template_argument.h"

namespace plain_op {
enum class Mode : uint8_t { kSlow, kFast };
struct Base {
  int8_t first;
};
struct Pair {
  half weight;
  int64_t wide;
};
struct Tiling : Base {
  static constexpr int kUnused = 3;
  Mode mode;
  Pair pairs[2];
  uint32_t low : 3;
  int32_t high : 9;
  uint16_t grid[2][3];
};
struct OtherTiling {
  int32_t only;
};
}  // namespace plain_op

// The key has 8 bits for T, 4 for the index of kTile among 2, 3, 4 and 64, and 1 for kFlag.
ASCENDC_TPL_ARGS_DECL(Plain,
                      ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_INT16, ASCENDC_TPL_INPUT(0)),
                      ASCENDC_TPL_UINT_DECL(kTile, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 2, 4,
                                            64),
                      ASCENDC_TPL_BOOL_DECL(kFlag, 0, 1), );
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY),
                                     ASCENDC_TPL_DATATYPE_SEL(T, C_DT_INT16),
                                     ASCENDC_TPL_UINT_SEL(kTile, ASCENDC_TPL_UI_LIST, 3, 64),
                                     ASCENDC_TPL_BOOL_SEL(kFlag, 1)),
                ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIC_ONLY),
                                     ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT),
                                     ASCENDC_TPL_UINT_SEL(kTile, ASCENDC_TPL_UI_LIST, 2),
                                     ASCENDC_TPL_BOOL_SEL(kFlag, 0)), );

template <typename T, int kTile, bool kFlag>
__global__ __aicore__ void plain(GM_ADDR list, GM_ADDR absent, GM_ADDR seen, GM_ADDR workspace,
                                 GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
  REGISTER_TILING_DEFAULT(plain_op::Tiling);
  REGISTER_TILING_FOR_TILINGKEY("TILING_KEY_VAR == 0", plain_op::OtherTiling);
  GET_TILING_DATA(data, tiling);
  int64_t* out = (int64_t*)seen;
  *out++ = sizeof(T) * 1000 + kTile * 10 + kFlag;
#ifdef __DAV_CUBE__
  *out++ = data.only;
#else
#if TILING_KEY_VAR != 0
  GET_TILING_DATA_MEMBER(plain_op::Tiling, pairs, pairs, tiling);
  const uint64_t* table = (uint64_t*)list;
  const DTYPE_LIST* second = (DTYPE_LIST*)table[table[0] / 8 + 1];
  workspace[63] = 1;
  for (const int64_t value :
       {int64_t{data.first}, int64_t(data.mode), int64_t(pairs[1].weight * 4), pairs[1].wide,
        int64_t{data.low}, int64_t{data.high}, int64_t{data.grid[1][2]}, int64_t{second[2]},
        int64_t(table[1] >> 32), int64_t{absent == nullptr},
        int64_t{workspace - __get_kfc_workspace_addr()}}) {
    *out++ = value;
  }
#endif
#endif
}
