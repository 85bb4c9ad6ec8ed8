// A kernel whose bad read gave it a bad divisor must go on, so that the read can be reported.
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
      llvm::Type* type = divisor->getType();
      llvm::Value* traps = builder.CreateIsNull(divisor);
      if (llvm::is_contained({llvm::Instruction::SDiv, llvm::Instruction::SRem},
                             division.getOpcode())) {
        llvm::Value* least = llvm::ConstantInt::get(
            type, llvm::APInt::getSignedMinValue(type->getScalarSizeInBits()));
        traps = builder.CreateOr(
            traps, builder.CreateAnd(
                       builder.CreateICmpEQ(division.getOperand(0), least),
                       builder.CreateICmpEQ(divisor, llvm::Constant::getAllOnesValue(type))));
      }
      division.setOperand(1, builder.CreateSelect(traps, llvm::ConstantInt::get(type, 1), divisor));
    }
  }
}

}  // namespace npusan::plugin
