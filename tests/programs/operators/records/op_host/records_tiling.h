#include "missing/host_header.h"

namespace optiling {
constexpr uint32_t kPairs = 2;
const size_t kSizes = kPairs * 2 - 1;

BEGIN_TILING_DATA_DEF(Inner)
TILING_DATA_FIELD_DEF(uint8_t, small)
// TILING_DATA_FIELD_DEF(uint64_t, dropped)
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(Outer)
TILING_DATA_FIELD_DEF_ARR(uint16_t, kSizes, sizes);
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
TILING_DATA_FIELD_DEF(uint8_t, last);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(Mirrored)
TILING_DATA_FIELD_DEF(int32_t, number)
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(Records, Inner)
REGISTER_TILING_DATA_CLASS(Records_7, Outer)
REGISTER_TILING_DATA_CLASS(Records_8, Mirrored)
}  // namespace optiling
