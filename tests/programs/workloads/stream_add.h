// The double-buffered add behind four of the workloads.
#pragma once

#include "case.h"

enum class Shape { kContiguous, kStrided, kRacy };

template <Shape shape>
__global__ __vector__ void StreamAdd(__gm__ uint8_t* x, __gm__ uint8_t* y, __gm__ uint8_t* z,
                                     uint64_t tiles) {
  constexpr bool kStrided = shape == Shape::kStrided;
  constexpr uint16_t kBursts = kStrided ? 64 : 1;
  constexpr uint16_t kLength = (kStrided ? 64 : 8192) / 32;
  constexpr uint16_t kGap = kStrided ? 25536 / 32 : 0;
  const uint64_t block = get_block_idx();
  SET(V, MTE2, 0);
  SET(V, MTE2, 1);
  SET(MTE3, V, 0);
  SET(MTE3, V, 1);
  for (uint64_t tile = 0; tile < tiles; ++tile) {
    const uint64_t slot = tile % 2;
    const uint64_t offset = kStrided ? tile / 10 * 64 * 25600 + (tile % 10 * 40 + block) * 64
                                     : (block * tiles + tile) * 8192;
    __ubuf__ half* a = AT(__ubuf__, half, slot * 8192);
    __ubuf__ half* b = AT(__ubuf__, half, 16384 + slot * 8192);
    __ubuf__ half* sum = AT(__ubuf__, half, 32768 + slot * 8192);
    WAIT(V, MTE2, slot);
    copy_gm_to_ubuf(a, x + offset, 0, kBursts, kLength, kGap, 0);
    copy_gm_to_ubuf(b, y + offset, 0, kBursts, kLength, kGap, 0);
    SET(MTE2, V, slot);
    if (shape != Shape::kRacy) WAIT(MTE2, V, slot);
    WAIT(MTE3, V, slot);
    Add(sum, a, b, kStrided ? 16 : 32);
    SET(V, MTE2, slot);
    SET(V, MTE3, slot);
    WAIT(V, MTE3, slot);
    copy_ubuf_to_gm(z + offset, sum, 0, kBursts, kLength, 0, kGap);
    SET(MTE3, V, slot);
  }
  WAIT(V, MTE2, 0);
  WAIT(V, MTE2, 1);
  WAIT(MTE3, V, 0);
  WAIT(MTE3, V, 1);
}

template <Shape shape>
void RunStreamAdd(Device& device, uint32_t blocks, uint64_t tiles) {
  const size_t bytes = blocks * tiles * (shape == Shape::kStrided ? 4096 : 8192);
  uint8_t* x = device.Zeroed<uint8_t>(bytes);
  uint8_t* y = device.Zeroed<uint8_t>(bytes);
  uint8_t* z = device.Unwritten<uint8_t>(bytes);
  StreamAdd<shape><<<blocks, nullptr, device.stream>>>(x, y, z, tiles);
  device.Wait();
  device.ReadBack(z, bytes);
  device.FreeAll();
}
