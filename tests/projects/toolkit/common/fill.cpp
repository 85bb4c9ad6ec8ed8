#include "fill.h"

extern "C" __global__ __vector__ void fill(__gm__ int32_t* out, FillTiling tiling) {
  for (int32_t i = 0; i < tiling.count; ++i) out[i] = tiling.value;
}

extern "C" void LaunchFill(void* stream, void* out, FillTiling tiling) {
  fill<<<1, nullptr, stream>>>(out, tiling);
}
