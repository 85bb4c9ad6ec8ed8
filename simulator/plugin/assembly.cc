// The inline assembly of the device's headers, which the host's assembler would refuse.
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "simulator/plugin/plugin.h"

namespace npusan::plugin {

void LowerAssembly(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction :
         llvm::make_early_inc_range(llvm::instructions(function))) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      if (call == nullptr || !call->isInlineAsm()) continue;
      const llvm::StringRef text =
          llvm::cast<llvm::InlineAsm>(call->getCalledOperand())->getAsmString();
      llvm::IRBuilder<> builder(call);
      if (text.contains("SYS_CNT") && call->getType()->isIntegerTy()) {
        llvm::Value* clock = builder.CreateCall(module.getFunction("__npusan_clock"));
        call->replaceAllUsesWith(builder.CreateZExtOrTrunc(clock, call->getType()));
      } else if (text.contains("SYS_CNT") || text.contains("NOP") || text.contains("MOV COND") ||
                 text.contains_insensitive(", pc")) {
        // Pauses, profiler marks and the program counter mean nothing here.
        if (!call->use_empty()) {
          call->replaceAllUsesWith(llvm::Constant::getNullValue(call->getType()));
        }
      } else {
        continue;
      }
      call->eraseFromParent();
    }
  }
}

}  // namespace npusan::plugin
