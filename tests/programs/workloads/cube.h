// The 128 x 128 half-precision tile operations of the cube workloads. Offsets count tiles.
#pragma once

#include "case.h"

constexpr uint64_t kTile = 32768;

__aicore__ inline void LoadL1(uint64_t to, __gm__ uint8_t* from) {
  copy_gm_to_cbuf(AT(__cbuf__, half, to * kTile), from, 0, 1, kTile / 32, 0, 0, PAD_NONE);
}

__aicore__ inline void LoadOperands(uint64_t to, uint64_t from_a, uint64_t from_b) {
  load_cbuf_to_ca(AT(__ca__, half, to * kTile), AT(__cbuf__, half, from_a * kTile), 0, 64, 1, 0, 0,
                  false, inc);
  load_cbuf_to_cb(AT(__cb__, half, to * kTile), AT(__cbuf__, half, from_b * kTile), 0, 64, 1, 0, 0,
                  false, inc);
}

__aicore__ inline void Multiply(uint64_t to, uint64_t from, bool first) {
  mad(AT(__cc__, float, to * 2 * kTile), AT(__ca__, half, from * kTile),
      AT(__cb__, half, from * kTile), 128, 128, 128, 0, false, false, first);
}

// Needs set_nd_para(1) beforehand.
__aicore__ inline void StoreProduct(__gm__ uint8_t* to, uint64_t from) {
  copy_matrix_cc_to_gm((__gm__ half*)to, AT(__cc__, float, from * 2 * kTile), 0, 128, 128, 128, 128,
                       0, F322F16, 0, false, true);
}
