// The LLVM plugin of `npusan cc`. A source is compiled once for the host and once for each kind
// of core, and these steps make each object hold only its own part.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ValueHandle.h"
#include "simulator/plugin/kernel_facts.h"

namespace llvm {
class IRBuilderBase;
}

namespace npusan::plugin {

struct Kernel {
  llvm::Function* function = nullptr;
  // Both are zero if the source does not say.
  uint32_t cubes_per_block = 0;
  uint32_t vectors_per_block = 0;
  bool has_batch_mode = false;
  llvm::Argument* workspace = nullptr;  // The parameter marked __kfc_workspace__.
  // How the arguments lie in the block that the host hands to the runtime.
  llvm::StructType* arguments = nullptr;
  std::vector<bool> is_indirect;  // By parameter: it points to a struct that is passed by value.
};

// Reads and removes the annotations that the prelude's qualifiers leave.
std::vector<Kernel> TakeKernels(llvm::Module& module);

// Host pass: each kernel's body becomes a stub that stages its launch. The kernels' ELF image is
// linked in between the symbols `image` + "_start" and `image` + "_end".
void ReplaceKernelsWithStubs(const std::vector<Kernel>& kernels, const std::string& image);

// Device pass: keeps only what the kernels of this kind of core reach, and gives each an entry.
void KeepDeviceCode(llvm::Module& module, const std::vector<Kernel>& kernels, bool for_cube);

KernelFacts Describe(const Kernel& kernel);

// Device pass, after optimization: adds what each kernel's instructions say about its type.
void AddReachedFacts(llvm::Module& module, bool for_cube, std::vector<KernelFacts>& kernels);

// Exists in the image if the kernel's vector cores wait for its workspace to be cleared.
inline std::string WorkspaceWaitSymbol(llvm::StringRef kernel) { return kernel.str() + ".waits"; }

// `root`, and the functions and variables that its code can get to.
llvm::SetVector<llvm::GlobalObject*> Reached(llvm::Function& root);

bool IsOnChip(unsigned address_space);

// Every pass: gives each array in an on-chip buffer its address. With `tags`, the pointers into it
// carry its bounds.
void PlaceOnChipArrays(llvm::Module& module, const std::vector<Kernel>& kernels, bool tags);

// Device pass, before optimization: the program sees on-chip addresses without their tags.
void HideViewTags(llvm::Module& module);
// In an entry: the pointer at `offset` among the kernel's arguments, with its tag.
llvm::Value* TagArgument(llvm::IRBuilderBase& builder, llvm::Value* pointer, uint64_t offset);
// Device pass, before optimization: instructions get addresses in GM as pointers, with their tags.
void IssueGmPointers(llvm::Module& module);
// Device pass, after optimization, when most pointers are known to be to the stack: all else sees
// addresses in GM without their tags.
void HideArgumentTags(llvm::Module& module);

// Every pass: replaces the device's assembly, which the host's assembler would refuse.
void LowerAssembly(llvm::Module& module);

// Every pass: records the symbols of the kernels that aclrtc was asked for.
void ListLoweredNames(llvm::Module& module);

// Device passes: moves the functions that are declared noinline to kNoinlineSection. The optimizer
// leaves others as calls too, so a call stack alone does not tell them.
void SetApartNoinline(llvm::Module& module, const std::vector<Kernel>& kernels);

// Every pass: keeps the optimizer from merging calls of different lines.
void KeepCallsApart(llvm::Module& module);

// Device pass: an abort, a trap or an exception ends the kernel and not the process.
void RouteCrashes(llvm::Module& module);
// Device pass, last: so does a stack overflow, and code that the optimizer took for unreachable.
void GuardStacksAndDeadEnds(llvm::Module& module);

// An access merged from two lines has none. The nearest instruction before it stands in.
llvm::DebugLoc LocationOf(const llvm::Instruction& access);

// Device pass, after optimization: routes loads and stores through the simulator.
void InstrumentAccesses(llvm::Module& module);

// Device pass, after that: lets the simulator see the loops that may wait. If there are any,
// returns the tests that end loops. Those are reported once the checks of scalar code are in place.
using LoopTests = std::vector<llvm::WeakVH>;
LoopTests MarkLoops(llvm::Module& module);
void ReportTests(llvm::Module& module, const LoopTests& tests);
// Tells the simulator to log the writes of the image's kernels.
void MarkAsPolling(llvm::Module& module);

// Device pass, after that: a core is alone when it uses a variable that all cores share, and gets
// its thread-locals from the simulator.
void GuardSharedVariables(llvm::Module& module);
void LowerBlockLocals(llvm::Module& module);

}  // namespace npusan::plugin
