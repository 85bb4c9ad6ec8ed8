// A pointer carries the tensor, array or kernel argument that it came from, in bits that no address
// uses. The program must never see those bits, so they go wherever a pointer is read as a number.
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "simulator/include/npusan/device_abi.h"
#include "simulator/plugin/plugin.h"
#include "simulator/plugin/values.h"

namespace npusan::plugin {
namespace {

bool IsOnChipPointer(const llvm::Value* value) {
  return value->getType()->isPointerTy() && IsOnChip(value->getType()->getPointerAddressSpace());
}

bool MayBeInGm(const llvm::Value* value) {
  return value->getType()->isPointerTy() && value->getType()->getPointerAddressSpace() == 0 &&
         !llvm::isa<llvm::Constant>(value) && !IsPrivate(value);
}

bool Issues(const llvm::User* user) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(user);
  return call != nullptr && call->getCalledOperand()->getName() == "__npusan_issue";
}

// LocalTensor::GetPhyAddr, whose number has a tag too.
bool GivesTaggedNumber(const llvm::Function* function) {
  return function != nullptr && function->getName().starts_with("_ZNK7AscendC11LocalTensorI") &&
         function->getName().contains("E10GetPhyAddrE");
}

// Whether a number goes to the simulator, or straight back into a pointer.
bool KeepsTag(const llvm::User* user) {
  if (Issues(user)) return true;
  const auto* sum = llvm::dyn_cast<llvm::BinaryOperator>(user);
  if (sum != nullptr && sum->getOpcode() == llvm::Instruction::Add && sum->hasOneUse()) {
    user = sum->user_back();
  }
  return llvm::isa<llvm::IntToPtrInst>(user) && IsOnChipPointer(user);
}

// As abi::Tag::Remove.
llvm::Value* WithoutTag(llvm::IRBuilder<>& builder, llvm::Value* number, abi::Tag tag) {
  const unsigned spare = 64 - tag.address_bits;
  llvm::Value* address = builder.CreateAShr(builder.CreateShl(number, spare), spare);
  llvm::Value* mark = builder.CreateLShr(builder.CreateSub(number, address), abi::Tag::kMarkShift);
  return builder.CreateSelect(builder.CreateICmpEQ(mark, builder.getInt64(tag.mark)), address,
                              number);
}

llvm::Value* AddressOf(llvm::IRBuilder<>& builder, llvm::Value* pointer, abi::Tag tag) {
  return WithoutTag(builder, builder.CreatePtrToInt(pointer, builder.getInt64Ty()), tag);
}

void HideTagOf(llvm::Use& pointer, abi::Tag tag) {
  llvm::IRBuilder<> builder(llvm::cast<llvm::Instruction>(pointer.getUser()));
  pointer.set(builder.CreateIntToPtr(AddressOf(builder, pointer, tag), pointer->getType()));
}

// The number may still reach an instruction, as a gather's base does, so the simulator is told.
void HideTagOfNumber(llvm::Instruction& number, bool exposes) {
  llvm::SmallVector<llvm::Use*> uses;
  for (llvm::Use& use : number.uses()) {
    if (!KeepsTag(use.getUser())) uses.push_back(&use);
  }
  if (uses.empty() || !number.getType()->isIntegerTy(64)) return;
  llvm::IRBuilder<> builder(number.getContext());
  builder.SetInsertPoint(*number.getInsertionPointAfterDef());
  builder.SetCurrentDebugLocation(number.getDebugLoc());
  llvm::Value* address = WithoutTag(builder, &number, abi::kViewTag);
  for (llvm::Use* use : uses) use->set(address);
  if (!exposes) return;
  llvm::CallInst* call =
      builder.CreateCall(number.getModule()->getOrInsertFunction(
                             "__npusan_expose", builder.getVoidTy(), builder.getInt64Ty()),
                         &number);
  call->setOnlyAccessesInaccessibleMemory();
  call->setDoesNotThrow();
}

void HideViewTag(llvm::Instruction& instruction, bool exposes) {
  if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) {
    if (GivesTaggedNumber(call->getCalledFunction())) HideTagOfNumber(instruction, exposes);
  } else if (instruction.getNumOperands() == 0 || !IsOnChipPointer(instruction.getOperand(0))) {
    return;
  } else if (llvm::isa<llvm::PtrToIntInst>(instruction)) {
    HideTagOfNumber(instruction, exposes);
  } else if (llvm::isa<llvm::ICmpInst>(instruction) ||
             (llvm::isa<llvm::AddrSpaceCastInst>(instruction) && !IsOnChipPointer(&instruction))) {
    for (llvm::Use& pointer : instruction.operands()) HideTagOf(pointer, abi::kViewTag);
  }
}

// A pointer that is stored into the device's memory may be read by the host or another launch.
void HideTagOfStored(llvm::StoreInst& store) {
  llvm::IRBuilder<> builder(&store);
  llvm::Value* pointer = store.getValueOperand();
  llvm::Value* place = store.getPointerOperand();
  if (store.getPointerAddressSpace() != 0)
    return HideTagOf(store.getOperandUse(0), abi::kArgumentTag);
  llvm::Value* is_in_gm = builder.CreateIsNeg(builder.CreatePtrToInt(place, builder.getInt64Ty()));
  llvm::Value* plain =
      builder.CreateIntToPtr(AddressOf(builder, pointer, abi::kArgumentTag), pointer->getType());
  store.setOperand(0, builder.CreateSelect(is_in_gm, plain, pointer));
}

// Whether the host's own instructions or libraries get the pointers among its operands.
bool ShowsPointers(const llvm::Instruction& instruction) {
  if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) {
    const llvm::Function* callee = call->getCalledFunction();
    return callee != nullptr && callee->isDeclaration() && !Issues(call) &&
           !callee->getName().starts_with("llvm.") && !callee->getName().starts_with("npusan.");
  }
  if (llvm::isa<llvm::ICmpInst>(instruction)) {
    return !llvm::isa<llvm::ConstantPointerNull>(instruction.getOperand(1));
  }
  return llvm::isa<llvm::PtrToIntInst, llvm::AtomicCmpXchgInst>(instruction);
}

auto InstructionsOf(llvm::Function& function) {
  return llvm::to_vector(llvm::make_pointer_range(llvm::instructions(function)));
}

}  // namespace

llvm::Value* TagArgument(llvm::IRBuilderBase& builder, llvm::Value* pointer, uint64_t offset) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(module.getOrInsertFunction("__npusan_tag_argument", builder.getPtrTy(),
                                                       builder.getPtrTy(), builder.getInt64Ty()),
                            {pointer, builder.getInt64(offset)});
}

void HideViewTags(llvm::Module& module) {
  if (module.getFunction("__npusan_view") == nullptr) return;
  for (llvm::Function& function : module) {
    if (GivesTaggedNumber(&function)) continue;
    // The library's reports for the vendor's tools take the address of every tensor.
    const bool exposes = !function.getName().contains("MstxTensor");
    for (llvm::Instruction* instruction : InstructionsOf(function)) {
      HideViewTag(*instruction, exposes);
    }
  }
}

void IssueGmPointers(llvm::Module& module) {
  llvm::Function* issue = module.getFunction("__npusan_issue");
  if (issue == nullptr) return;
  for (llvm::User* call : issue->users()) {
    for (llvm::Use& operand : call->operands()) {
      const auto* number = llvm::dyn_cast<llvm::PtrToIntInst>(operand);
      if (number != nullptr && number->getPointerAddressSpace() == 0) {
        operand.set(number->getOperand(0));
      }
    }
  }
}

void HideArgumentTags(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (function.hasFnAttribute("npusan.entry")) continue;
    for (llvm::Instruction* instruction : InstructionsOf(function)) {
      if (auto* store = llvm::dyn_cast<llvm::StoreInst>(instruction)) {
        if (MayBeInGm(store->getValueOperand()) && !IsPrivate(store->getPointerOperand())) {
          HideTagOfStored(*store);
        }
      } else if (ShowsPointers(*instruction)) {
        for (llvm::Use& operand : instruction->operands()) {
          if (MayBeInGm(operand)) HideTagOf(operand, abi::kArgumentTag);
        }
      }
    }
  }
}

}  // namespace npusan::plugin
