// Keeps the origins of the stack's bytes, and tells the simulator where a doubtful value matters:
// in a branch, an address, an operand of an instruction, or a store to the device's memory.
#pragma once

#include "simulator/plugin/scalar/runtime_calls.h"
#include "simulator/plugin/scalar/stack.h"

namespace npusan::plugin {

void FollowOrigins(llvm::ArrayRef<llvm::Instruction*> instructions, const Doubts& doubts,
                   Frames& frames, RareCalls& calls);

}  // namespace npusan::plugin
