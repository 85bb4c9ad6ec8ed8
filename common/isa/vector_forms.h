// Operands of the vector unit. Strides count 32-byte blocks.
#pragma once

#include "common/isa/operand.h"

namespace npusan::forms {

// clang-format off
#define NPUSAN_UNARY_STRIDES(F)                                                       \
  F(repeats, kU8) F(dst_block, kU16) F(src_block, kU16) F(dst_repeat, kU16)           \
  F(src_repeat, kU16)

#define NPUSAN_UNARY(F) F(dst, kAddress) F(src, kAddress) NPUSAN_UNARY_STRIDES(F)
NPUSAN_FORM(Unary, NPUSAN_UNARY);

#define NPUSAN_WITH_SCALAR(F)                                                         \
  F(dst, kAddress) F(src, kAddress) F(scalar, kScalar) NPUSAN_UNARY_STRIDES(F)
NPUSAN_FORM(WithScalar, NPUSAN_WITH_SCALAR);

#define NPUSAN_DUPLICATE(F) F(dst, kAddress) F(scalar, kScalar) NPUSAN_UNARY_STRIDES(F)
NPUSAN_FORM(Duplicate, NPUSAN_DUPLICATE);

#define NPUSAN_BINARY(F)                                                              \
  F(dst, kAddress) F(src0, kAddress) F(src1, kAddress) F(repeats, kU8)                \
  F(dst_block, kU8) F(src0_block, kU8) F(src1_block, kU8)                             \
  F(dst_repeat, kU8) F(src0_repeat, kU8) F(src1_repeat, kU8)
NPUSAN_FORM(Binary, NPUSAN_BINARY);

// One result for each repeat. `dst_repeat` counts results.
#define NPUSAN_REDUCE_REPEATS(F)                                                      \
  F(dst, kAddress) F(src, kAddress) F(repeats, kU8) F(dst_repeat, kU16)               \
  F(src_block, kU16) F(src_repeat, kU16) F(mode, kU8.Optional())
NPUSAN_FORM(ReduceRepeats, NPUSAN_REDUCE_REPEATS);
// clang-format on

}  // namespace npusan::forms
