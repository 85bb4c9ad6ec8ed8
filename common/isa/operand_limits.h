// Whether an instruction's operands are ones that the hardware takes.
#pragma once

#include <optional>

#include "common/isa/footprint.h"

namespace npusan {

// The largest value that operand number `position` of this instruction may have.
uint64_t MostOf(const Instruction& instruction, size_t position);

// The first operand that the hardware does not take, unless the instruction ignores it.
std::optional<size_t> InvalidOperand(const Instruction& instruction, const Registers& registers);

// False where another value would do the same, as for the gap of a single burst.
bool OperandMatters(const Instruction& instruction, const Registers& registers, size_t position);

// Some bytes that the instruction's target has more than once, and so gets in no set order. The
// vector unit is left out, because it writes its repeats in turn.
std::optional<Range> WrittenTwice(const Instruction& instruction, const Footprint& footprint);

}  // namespace npusan
