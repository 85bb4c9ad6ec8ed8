// Keeps each access within the variable that its pointer came from.
#pragma once

#include "simulator/plugin/scalar/runtime_calls.h"
#include "simulator/plugin/scalar/stack.h"

namespace npusan::plugin {

// Checks the accesses whose variables are known.
void BoundLocals(llvm::Module& module, RareCalls& calls);

// The other accesses go through the simulator. This tells it which bytes of the stack are
// variables, and leaves gaps between those.
void AnnounceLocals(const Stack& stack, Frames& frames);

}  // namespace npusan::plugin
