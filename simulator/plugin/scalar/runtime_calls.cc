#include "simulator/plugin/scalar/runtime_calls.h"

#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "simulator/include/npusan/scalar_abi.h"
#include "simulator/plugin/plugin.h"

namespace npusan::plugin {

BuilderAt::BuilderAt(llvm::Instruction& place, const llvm::Instruction& like) : Builder(&place) {
  SetCurrentDebugLocation(LocationOf(like));
}

llvm::Instruction& StartOf(llvm::Function& function) {
  return *function.front().getFirstNonPHIOrDbgOrAlloca();
}

llvm::StringRef CalleeName(const llvm::Value* value) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(value);
  return call != nullptr && llvm::isa<llvm::Function>(call->getCalledOperand())
             ? call->getCalledOperand()->getName()
             : "";
}

llvm::CallInst* Call(Builder& builder, llvm::StringRef name, llvm::Type* result,
                     llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  llvm::CallInst* call =
      builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(
                             name, llvm::FunctionType::get(result, types, false)),
                         arguments);
  call->setDoesNotThrow();
  call->setCannotMerge();
  // A check must not keep its function from being inlined.
  call->addFnAttr(llvm::Attribute::get(builder.getContext(), "call-inline-cost", "0"));
  return call;
}

llvm::CallInst* RareCalls::Add(llvm::CallInst* call, llvm::Value* condition,
                               llvm::Value* otherwise) {
  calls_.push_back({call, condition, otherwise});
  return call;
}

void RareCalls::Branch() {
  // From the end, each split moves few instructions.
  for (const auto& [call, condition, otherwise] : llvm::reverse(calls_)) {
    llvm::BasicBlock* head = call->getParent();
    llvm::Instruction* end = llvm::SplitBlockAndInsertIfThen(
        condition, call, false, llvm::MDBuilder(call->getContext()).createUnlikelyBranchWeights());
    llvm::BasicBlock* tail = call->getParent();
    call->moveBefore(end);
    if (call->use_empty()) continue;
    llvm::PHINode* result = llvm::PHINode::Create(call->getType(), 2, "", tail->begin());
    call->replaceAllUsesWith(result);
    result->addIncoming(call, end->getParent());
    result->addIncoming(otherwise, head);
  }
  calls_.clear();
}

Frames::Frame Frames::Of(llvm::Function& function) {
  Frame& frame = frames_[&function];
  if (frame.locals != nullptr) return frame;
  Builder builder(&StartOf(function));
  frame.locals = Call(builder, "__npusan_locals", builder.getPtrTy(), {});
  const auto load = [&](llvm::Type* type, size_t offset) {
    return builder.CreateLoad(
        type, builder.CreateConstGEP1_64(builder.getInt8Ty(), frame.locals, offset));
  };
  frame.stack = load(builder.getInt64Ty(), offsetof(abi::Locals, stack));
  frame.stack_bytes = load(builder.getInt64Ty(), offsetof(abi::Locals, stack_bytes));
  llvm::Value* origins = load(builder.getPtrTy(), offsetof(abi::Locals, origins));
  frame.last = llvm::cast<llvm::Instruction>(
      builder.CreateGEP(builder.getInt32Ty(), origins, builder.CreateNeg(frame.stack)));
  return frame;
}

llvm::Value* Frames::Field(Builder& builder, size_t offset) {
  return builder.CreateConstGEP1_64(builder.getInt8Ty(),
                                    Of(*builder.GetInsertBlock()->getParent()).locals, offset);
}

llvm::Value* Frames::Origins(Builder& builder, llvm::Value* pointer, bool writes) {
  const Frame frame = Of(*builder.GetInsertBlock()->getParent());
  llvm::Value* address = builder.CreatePtrToInt(pointer, builder.getInt64Ty());
  llvm::Value* origins = builder.CreateGEP(builder.getInt32Ty(), frame.last, address);
  // An access that leaves its variable has been given another pointer.
  if (llvm::isa<llvm::AllocaInst>(pointer->stripInBoundsOffsets())) return origins;
  llvm::Value* in_stack =
      builder.CreateICmpULT(builder.CreateSub(address, frame.stack), frame.stack_bytes);
  return builder.CreateSelect(
      in_stack, origins,
      Field(builder, writes ? offsetof(abi::Locals, ignored) : offsetof(abi::Locals, zeros)));
}

llvm::Value* Frames::IsVariable(Builder& builder, llvm::Value* pointer) {
  llvm::Value* bytes =
      builder.CreateLoad(builder.getPtrTy(), Field(builder, offsetof(abi::Locals, is_variable)));
  llvm::Value* address = builder.CreatePtrToInt(pointer, builder.getInt64Ty());
  return builder.CreateGEP(
      builder.getInt8Ty(), bytes,
      builder.CreateSub(address, Of(*builder.GetInsertBlock()->getParent()).stack));
}

}  // namespace npusan::plugin
