// Operands of the cube unit and of its loads and stores.
#pragma once

#include "common/isa/instruction.h"
#include "common/isa/operand.h"

namespace npusan::forms {

// clang-format off
// Indices, strides and gaps count 512-byte fractals.
#define NPUSAN_LOAD_2D(F)                                                            \
  F(dst, kAddress) F(src, kAddress) F(first, kU16) F(repeats, kU8)                   \
  F(src_stride, kU16) F(dst_gap, kU16) F(sid, kU8) F(transpose, kBool)               \
  F(decrement, kBool)
NPUSAN_FORM(Load2d, NPUSAN_LOAD_2D);

#define NPUSAN_MMAD(F)                                                               \
  F(c, kAddress) F(a, kAddress) F(b, kAddress) F(m, kU16) F(k, kU16) F(n, kU16)      \
  F(unit_flag, kU8) F(align_k, kBool) F(c_from_bias, kBool) F(c_is_zero, kBool)
NPUSAN_FORM(Mmad, NPUSAN_MMAD);

#define NPUSAN_FIXPIPE(F)                                                            \
  F(dst, kAddress) F(src, kAddress) F(sid, kU8) F(n, kU16) F(m, kU16)                \
  F(dst_stride, kU32) F(src_stride, kU16) F(unit_flag, kU8) F(quantization, kU8)     \
  F(relu, kU8) F(split_channels, kBool) F(to_nd, kBool)
NPUSAN_FORM(Fixpipe, NPUSAN_FIXPIPE);

#define NPUSAN_CUBE_REGISTER(F) F(value, kU64)
NPUSAN_REGISTER_FORM(CubeRegister, NPUSAN_CUBE_REGISTER);
// clang-format on

}  // namespace npusan::forms

namespace npusan {

// The unit flag of an mmad or a fixpipe instruction, and 0 for any other.
uint32_t UnitFlagOf(const Instruction& instruction);

}  // namespace npusan
