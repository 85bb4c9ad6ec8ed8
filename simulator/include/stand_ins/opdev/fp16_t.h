// Stand-in for the host's half.
#pragma once

// Programs rely on the real header to include this.
#include <algorithm>

#include "short_float.h"

namespace op {
using fp16_t = ShortFloat<10>;
}
