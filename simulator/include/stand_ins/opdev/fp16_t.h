// Stand-in for the host's half.
#pragma once

#include "short_float.h"

namespace op {
using fp16_t = ShortFloat<10>;
}
