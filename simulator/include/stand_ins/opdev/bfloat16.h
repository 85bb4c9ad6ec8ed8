// Stand-in for the host's bfloat16.
#pragma once

// Programs rely on the real header to include these.
#include <complex>
#include <limits>

#include "fp16_t.h"

namespace op {
using bfloat16 = ShortFloat<7>;
}
