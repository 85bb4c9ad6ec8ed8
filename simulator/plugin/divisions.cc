// A kernel whose bad read gave it a zero divisor must go on, so that the read can be reported.
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "simulator/plugin/plugin.h"

namespace npusan::plugin {

void GuardDivisions(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& division : llvm::instructions(function)) {
      if (!division.isIntDivRem() || llvm::isa<llvm::Constant>(division.getOperand(1))) continue;
      llvm::IRBuilder<> builder(&division);
      llvm::Value* divisor = division.getOperand(1);
      division.setOperand(
          1, builder.CreateSelect(builder.CreateIsNull(divisor),
                                  llvm::ConstantInt::get(divisor->getType(), 1), divisor));
    }
  }
}

}  // namespace npusan::plugin
