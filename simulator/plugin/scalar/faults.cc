#include "simulator/plugin/scalar/faults.h"

#include "common/isa/instruction.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "simulator/plugin/scalar/marks.h"
#include "simulator/plugin/scalar/scalar.h"

namespace npusan::plugin {
namespace {

constexpr char kThreadsMark[] = "npusan.threads";
constexpr uint64_t kDefaultThreads = 1024;

bool IsReference(llvm::AttributeSet attributes) {
  return attributes.getDereferenceableBytes() + attributes.getDereferenceableOrNullBytes() != 0;
}

// The address of an element may be taken past the end, as long as nothing is there to be used.
bool IsAccessed(const llvm::Value& element) {
  return llvm::any_of(element.uses(), [&](const llvm::Use& use) {
    const auto* user = llvm::cast<llvm::Instruction>(use.getUser());
    const auto* call = llvm::dyn_cast<llvm::CallBase>(user);
    if (llvm::isa<llvm::GetElementPtrInst>(user)) return IsAccessed(*user);
    if (llvm::isa<llvm::ReturnInst>(user)) {
      return IsReference(user->getFunction()->getAttributes().getRetAttrs());
    }
    return llvm::getLoadStorePointerOperand(user) == &element ||
           llvm::isa<llvm::MemIntrinsic>(user) ||
           (call != nullptr &&
            IsReference(call->getAttributes().getParamAttrs(use.getOperandNo())));
  });
}

// This goes by the array's type, so it also finds an index that leads to another member.
void CheckIndex(llvm::GetElementPtrInst& element, RareCalls& calls) {
  const auto* array = llvm::dyn_cast<llvm::ArrayType>(element.getSourceElementType());
  if (array == nullptr || element.getNumIndices() != 2 || element.getAddressSpace() != 0) return;
  const uint64_t elements = array->getNumElements();
  // A last member of one element often stands for an array of any length.
  if (elements <= (llvm::isa<llvm::AllocaInst>(element.getPointerOperand()) ? 0 : 1)) return;
  // An array in a SIMT block's UB is a constant address by now, and replay knows its bounds.
  if (llvm::isa<llvm::ConstantExpr>(llvm::getUnderlyingObject(&element))) return;
  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(element.getOperand(2));
  if ((known != nullptr && known->getZExtValue() < elements) || !IsAccessed(element)) return;
  BuilderAt builder(element);
  llvm::Value* index = builder.CreateSExt(element.getOperand(2), builder.getInt64Ty());
  llvm::Value* last = builder.getInt64(elements - 1);
  NoteIf(builder, builder.CreateICmpUGT(index, last), Op::npusan_bad_index,
         {index, builder.getInt64(elements)}, calls);
  element.setOperand(2, builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, index, last));
}

// The choice folds away, with its mark, wherever the optimizer learns that the divisor is not zero.
void MarkQuotient(llvm::Instruction& division, llvm::Value* is_by_zero) {
  BuilderAt builder(*division.getNextNode(), division);
  llvm::Value* mark = AddMark(builder, "npusan.quotient", division.getType(), &division);
  llvm::Value* result = builder.CreateSelect(is_by_zero, mark, &division);
  division.replaceUsesWithIf(
      result, [&](llvm::Use& use) { return use.getUser() != mark && use.getUser() != result; });
}

// The host's processor would trap on a zero, and on the one signed division that overflows.
void CheckDivisor(llvm::Instruction& division, RareCalls& calls) {
  llvm::Value* divisor = division.getOperand(1);
  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(divisor);
  if (known != nullptr && !known->isZero() && !known->isMinusOne()) return;
  BuilderAt builder(division);
  llvm::Type* type = divisor->getType();
  llvm::Value* traps = builder.CreateIsNull(divisor);
  NoteIf(builder, type->isVectorTy() ? builder.CreateOrReduce(traps) : traps,
         Op::npusan_zero_divisor, {}, calls);
  if (!type->isVectorTy()) MarkQuotient(division, traps);
  if (llvm::is_contained({llvm::Instruction::SDiv, llvm::Instruction::SRem},
                         division.getOpcode())) {
    llvm::Value* least =
        llvm::ConstantInt::get(type, llvm::APInt::getSignedMinValue(type->getScalarSizeInBits()));
    llvm::Value* is_least = builder.CreateICmpEQ(division.getOperand(0), least);
    llvm::Value* negates = builder.CreateICmpEQ(divisor, llvm::Constant::getAllOnesValue(type));
    traps = builder.CreateOr(traps, builder.CreateAnd(is_least, negates));
  }
  division.setOperand(1, builder.CreateSelect(traps, llvm::ConstantInt::get(type, 1), divisor));
}

}  // namespace

void NoteIf(Builder& builder, llvm::Value* condition, Op op,
            llvm::SmallVector<llvm::Value*, 3> operands, RareCalls& calls) {
  operands.resize(3, builder.getInt64(0));
  operands.insert(operands.begin(), builder.getInt32(Index(op)));
  llvm::CallInst* call = Call(builder, "__npusan_note", builder.getVoidTy(), operands);
  call->setOnlyAccessesInaccessibleMemory();
  calls.Add(call, condition);
}

void CheckIndexesAndDivisors(llvm::Function& function, RareCalls& calls) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (auto* element = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction)) {
      CheckIndex(*element, calls);
    } else if (instruction.isIntDivRem()) {
      CheckDivisor(instruction, calls);
    }
  }
}

void KeepLaunchBounds(llvm::Module& module) {
  const llvm::GlobalVariable* annotations = module.getNamedGlobal("llvm.global.annotations");
  if (annotations == nullptr) return;
  for (const llvm::Value* entry : annotations->getInitializer()->operand_values()) {
    const auto* annotation = llvm::cast<llvm::User>(entry);
    auto* function = llvm::dyn_cast<llvm::Function>(annotation->getOperand(0));
    llvm::StringRef text;
    llvm::getConstantStringInfo(annotation->getOperand(1), text);
    if (function == nullptr || text != kThreadsMark) continue;
    const llvm::Constant* numbers =
        llvm::cast<llvm::GlobalVariable>(annotation->getOperand(4))->getInitializer();
    function->addFnAttr(
        kThreadsMark,
        std::to_string(numbers->getAggregateElement(0U)->getUniqueInteger().getZExtValue()));
  }
}

void CheckLaunchBounds(llvm::Function& kernel) {
  Builder builder(&StartOf(kernel));
  if (llvm::DISubprogram* source = kernel.getSubprogram()) {
    builder.SetCurrentDebugLocation(
        llvm::DILocation::get(kernel.getContext(), source->getLine(), 0, source));
  }
  Call(builder, "__npusan_bound_threads", builder.getVoidTy(),
       {builder.getInt32(kernel.getFnAttributeAsParsedInteger(kThreadsMark, kDefaultThreads)),
        builder.getInt32(kernel.hasFnAttribute(kThreadsMark) ? 1 : 0)})
      ->setOnlyAccessesInaccessibleMemory();
}

}  // namespace npusan::plugin
