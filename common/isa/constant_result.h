// Instructions whose result does not depend on what they read.
#pragma once

#include "common/isa/instruction.h"
#include "common/isa/vector_forms.h"

namespace npusan {

// Library code clears memory by multiplying it by an integer zero. A float could hold a NaN.
inline bool HasConstantResult(const Instruction& instruction) {
  return instruction.info != nullptr && instruction.op() == Op::vmuls &&
         instruction.As<forms::WithScalar>().scalar == 0 &&
         (instruction.types[1] == Type::kS16 || instruction.types[1] == Type::kS32);
}

}  // namespace npusan
