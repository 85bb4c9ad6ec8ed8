// Stand-in for the host's bfloat16.
#pragma once

#include "short_float.h"

namespace op {
using bfloat16 = ShortFloat<7>;
}
