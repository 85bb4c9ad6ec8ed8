// The extent of a SIMT grid or block.
#pragma once

#include <stdint.h>

typedef struct dim3 {
#ifdef __cplusplus
  // NOLINTNEXTLINE(google-explicit-constructor): a launch may give a plain number.
  constexpr dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
#endif
  uint32_t x, y, z;
} dim3;
