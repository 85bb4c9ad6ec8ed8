#include "simulator/plugin/scalar/scalar.h"

#include "llvm/IR/InstIterator.h"
#include "simulator/plugin/scalar/faults.h"
#include "simulator/plugin/scalar/local_bounds.h"
#include "simulator/plugin/scalar/marks.h"
#include "simulator/plugin/scalar/uses.h"

namespace npusan::plugin {

void PrepareScalarChecks(llvm::Module& module, const std::vector<Kernel>& kernels, bool is_simt) {
  llvm::SetVector<llvm::Function*> functions;
  for (llvm::Function& root : module) {
    if (!root.hasFnAttribute("npusan.entry")) continue;
    for (llvm::GlobalObject* global : Reached(root)) {
      auto* function = llvm::dyn_cast<llvm::Function>(global);
      if (function != nullptr && !function->isDeclaration()) functions.insert(function);
    }
  }
  RareCalls calls;
  LibraryCalls library;
  for (llvm::Function* function : functions) {
    CopyValueArguments(*function);
    if (!is_simt) MarkConversions(*function);
    MarkUndefined(*function);
    CheckIndexesAndDivisors(*function, calls);
    library.Check(*function, calls);
  }
  calls.Branch();
  for (const Kernel& kernel : kernels) {
    if (is_simt) CheckLaunchBounds(*kernel.function);
  }
}

void FinishScalarChecks(llvm::Module& module) {
  const Stack stack(module);
  const Doubts doubts(module, stack);
  // The checks themselves are not checked.
  std::vector<llvm::Instruction*> instructions;
  for (llvm::Function& function : module) {
    for (llvm::Instruction& own : llvm::instructions(function)) instructions.push_back(&own);
  }
  Frames frames;
  RareCalls calls;
  BoundLocals(module, calls);
  FollowOrigins(instructions, doubts, frames, calls);
  AnnounceLocals(stack, frames);
  calls.Branch();
  RemoveMarks(module);
}

}  // namespace npusan::plugin
