// Instructions whose result does not depend on what they read.
#pragma once

#include "common/isa/instruction.h"
#include "common/isa/vector_forms.h"

namespace npusan {

// Code clears integers with x * 0 or x - x. A float could hold a NaN, which survives both.
inline bool HasConstantResult(const Instruction& instruction) {
  if (instruction.info == nullptr) return false;
  if (instruction.types[1] != Type::kS16 && instruction.types[1] != Type::kS32) return false;
  if (instruction.op() == Op::vmuls) return instruction.As<forms::WithScalar>().scalar == 0;
  if (instruction.op() != Op::vsub) return false;
  const auto form = instruction.As<forms::Binary>();
  return form.src0 == form.src1 && form.src0_block == form.src1_block &&
         form.src0_repeat == form.src1_repeat;
}

}  // namespace npusan
