// The LLVM plugin of `npusan cc`. A source is compiled once for the host and once for each kind
// of core, and these steps make each object hold only its own part.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "llvm/IR/Module.h"

namespace npusan::plugin {

struct Kernel {
  llvm::Function* function = nullptr;
  uint32_t cubes_per_block = 0;
  uint32_t vectors_per_block = 0;
};

// Reads and removes the annotations that the prelude's qualifiers leave.
std::vector<Kernel> TakeKernels(llvm::Module& module);

// How a kernel's arguments lie in the block that the host hands to the runtime.
llvm::StructType* ArgumentBlock(const llvm::Function& kernel);

// Host pass: each kernel's body becomes a stub that stages its launch. The kernels' ELF image is
// linked in between the symbols `image` + "_start" and `image` + "_end".
void ReplaceKernelsWithStubs(llvm::Module& module, const std::string& image);

// Device pass: keeps only what the kernels of this kind of core reach, and gives each an entry.
// Lists all kernels in the file `manifest`.
void KeepDeviceCode(llvm::Module& module, bool for_cube, const std::string& manifest);

// Every pass: removes the device's assembly, and keeps calls from different lines apart.
void PrepareCalls(llvm::Module& module);

// Device pass, after optimization: routes loads and stores through the simulator.
void InstrumentAccesses(llvm::Module& module);

}  // namespace npusan::plugin
