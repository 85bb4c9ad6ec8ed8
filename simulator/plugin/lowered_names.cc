// Tells aclrtc the symbols of the kernels that it was asked for.
#include "simulator/include/npusan/lowered_names.h"

#include "llvm/IR/Constants.h"
#include "simulator/plugin/plugin.h"

namespace npusan::plugin {

void ListLoweredNames(llvm::Module& module) {
  llvm::GlobalVariable* kernels = module.getNamedGlobal(abi::kNamedKernels);
  if (kernels == nullptr) return;
  std::string text = std::string(".pushsection ") + abi::kLoweredNamesSection + ",\"\"\n";
  for (const llvm::Use& kernel : kernels->getInitializer()->operands()) {
    text += ".asciz \"" + kernel->getName().str() + "\"\n";
  }
  module.appendModuleInlineAsm(text + ".popsection");
  kernels->eraseFromParent();
}

}  // namespace npusan::plugin
