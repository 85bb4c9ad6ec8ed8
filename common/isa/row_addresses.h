// The rows that a transpose of sixteen rows finds in its address registers.
#pragma once

#include <array>

#include "common/isa/instruction.h"
#include "common/isa/registers.h"

namespace npusan::forms {

// `name` is the first of the two registers that hold them.
std::array<uint64_t, 16> RowsIn(uint64_t name, const Instruction& instruction,
                                const Registers& registers);

}  // namespace npusan::forms
