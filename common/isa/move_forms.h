// Operands of copies between memories.
#pragma once

#include "common/isa/operand.h"

namespace npusan::forms {

// clang-format off
// Lengths and gaps count 32-byte blocks. `mode` is the byte mode into GM, the pad mode into L1.
#define NPUSAN_BURSTS(F)                                                  \
  F(dst, kAddress) F(src, kAddress) F(sid, kU8.Packed(0, 3, 0))           \
  F(bursts, kU16.Packed(0, 15, 4)) F(length, kU16.Packed(0, 31, 16))      \
  F(src_gap, kU16.Packed(0, 47, 32)) F(dst_gap, kU16.Packed(0, 63, 48))   \
  F(mode, kU8.Optional())
NPUSAN_FORM(Bursts, NPUSAN_BURSTS);

// The length and the GM gap count bytes, pads count elements, and the UB gap counts blocks.
#define NPUSAN_PADDED(F)                                                  \
  F(dst, kAddress) F(src, kAddress) F(sid, kU8.Packed(0, 3, 0))           \
  F(bursts, kU16.Packed(0, 15, 4))                                        \
  F(length, kElementBytes.Packed(0, 36, 16))                              \
  F(left_pad, kPad.Packed(0, 53, 48))                                     \
  F(right_pad, kPad.Packed(0, 59, 54))                                    \
  F(src_gap, kU32.Packed(1, 31, 0)) F(dst_gap, kU32.Packed(1, 63, 32))
NPUSAN_FORM(PaddedLoad, NPUSAN_PADDED);
NPUSAN_FORM(PaddedStore, NPUSAN_PADDED);

// The block and row strides of the target count blocks, and the other strides count elements.
#define NPUSAN_ND_TO_NZ(F)                                                \
  F(dst, kAddress) F(src, kAddress) F(sid, kU8.Packed(0, 3, 0))           \
  F(matrices, kU16.Packed(0, 15, 4))                                      \
  F(rows, kU16.Packed(0, 31, 16).AtMost(16384))                           \
  F(columns, kU16.Packed(0, 47, 32))                                      \
  F(src_matrix_stride, kU16.Packed(0, 63, 48))                            \
  F(src_row_stride, kU16.Packed(1, 15, 0))                                \
  F(dst_block_stride, kU16.Packed(1, 31, 16).AtMost(16384))               \
  F(dst_row_stride, kU16.Packed(1, 47, 32).AtMost(16384))                 \
  F(dst_matrix_stride, kU16.Packed(1, 63, 48))
NPUSAN_FORM(NdToNz, NPUSAN_ND_TO_NZ);
// clang-format on

}  // namespace npusan::forms
