// The plugin's steps for SIMT code.
#pragma once

#include "simulator/plugin/plugin.h"

namespace npusan::plugin {

bool IsSimt(const llvm::Module& module);

// Every pass, before TakeKernels: makes each variable in UB a global one, and marks it.
void FindUbArrays(llvm::Module& module);

// Every pass: makes room for the shape of a launch after each kernel's arguments.
void AddShapeArguments(std::vector<Kernel>& kernels);

// Device pass, before optimization: gives the arrays in UB their addresses, and numbers the places
// where the threads of a warp meet.
void PrepareSimt(llvm::Module& module, const std::vector<Kernel>& kernels);

// Device pass, after optimization: routes loads and stores through the simulator.
void InstrumentSimtAccesses(llvm::Module& module);

}  // namespace npusan::plugin
