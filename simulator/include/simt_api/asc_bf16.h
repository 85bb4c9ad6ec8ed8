// Functions of bfloat16_t and bfloat16x2_t.
#pragma once

#include "../npusan/simt/short_floats.h"

NPUSAN_SHORT_FLOAT(bfloat16, bfloat16_t, bfloat16x2_t)
NPUSAN_EACH_MODE(NPUSAN_CONVERSION, __half2bfloat16, bfloat16_t, half)
NPUSAN_EACH_MODE(NPUSAN_CONVERSION, __bfloat162half, half, bfloat16_t)
NPUSAN_EACH_MODE(NPUSAN_SATURATING_CONVERSION, __bfloat162half, half, bfloat16_t)
