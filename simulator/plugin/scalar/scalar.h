// The plugin's checks of scalar code: local arrays, uninitialized values, divisions, and values
// that are cut on their way to an instruction.
//
// The optimizer would fold such faults away, so they are checked or marked before it runs. Most
// marks die in it, and only the rest are followed at run time.
#pragma once

#include "simulator/plugin/plugin.h"

namespace npusan::plugin {

// Before TakeKernels: keeps what __launch_bounds__ says in an attribute of its function.
void KeepLaunchBounds(llvm::Module& module);

// Device pass, before optimization.
void PrepareScalarChecks(llvm::Module& module, const std::vector<Kernel>& kernels, bool is_simt);

// Device pass, once accesses are routed through the simulator.
void FinishScalarChecks(llvm::Module& module);

}  // namespace npusan::plugin
