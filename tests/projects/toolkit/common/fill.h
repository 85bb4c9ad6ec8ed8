// What the projects' kernels and hosts share.
#pragma once

#include <cstdint>

struct FillTiling {
  int32_t count;
  int32_t value;
};
