// Functions of half and half2.
#pragma once

#include "../npusan/simt/short_floats.h"

NPUSAN_SHORT_FLOAT(half, half, half2)
NPUSAN_FLOAT_CONVERSION(ro, half, half)
