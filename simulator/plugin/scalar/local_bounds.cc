#include "simulator/plugin/scalar/local_bounds.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

namespace npusan::plugin {
namespace {

constexpr uint64_t kGapBytes = 32;

bool IsThreadLocal(const llvm::Value* object) {
  return CalleeName(object).starts_with("llvm.threadlocal.address");
}

// Null unless `object` is a variable.
llvm::Value* SizeOf(const llvm::Value* object, Builder& builder) {
  const llvm::DataLayout& layout = builder.GetInsertBlock()->getDataLayout();
  if (const auto* local = llvm::dyn_cast<llvm::AllocaInst>(object)) {
    return builder.CreateMul(
        builder.CreateZExt(const_cast<llvm::Value*>(local->getArraySize()), builder.getInt64Ty()),
        builder.getInt64(layout.getTypeAllocSize(local->getAllocatedType())));
  }
  if (IsThreadLocal(object)) object = llvm::cast<llvm::CallBase>(object)->getArgOperand(0);
  const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(object);
  if (global == nullptr || global->isDeclaration()) return nullptr;
  return builder.getInt64(layout.getTypeAllocSize(global->getValueType()));
}

// Whether the indexes cannot lead out of `size` bytes.
bool SurelyFits(llvm::Value* pointer, const llvm::Value* object, llvm::Value* bytes,
                llvm::Value* size, const llvm::DataLayout& layout) {
  if (!llvm::isa<llvm::ConstantInt>(bytes) || !llvm::isa<llvm::ConstantInt>(size)) return false;
  llvm::APInt fixed(64, 0);
  llvm::MapVector<llvm::Value*, llvm::APInt> indexes;
  while (auto* element = llvm::dyn_cast<llvm::GEPOperator>(pointer)) {
    if (!element->collectOffset(layout, 64, indexes, fixed)) return false;
    pointer = element->getPointerOperand();
  }
  llvm::ConstantRange offsets(fixed);
  for (const auto& [index, stride] : indexes) {
    offsets =
        offsets.add(llvm::computeConstantRange(index, false).sextOrTrunc(64).multiply(stride));
  }
  const uint64_t last = offsets.getUnsignedMax().getZExtValue();
  const uint64_t room = llvm::cast<llvm::ConstantInt>(size)->getZExtValue();
  return pointer == object && last <= room &&
         llvm::cast<llvm::ConstantInt>(bytes)->getZExtValue() <= room - last;
}

void Bound(llvm::Instruction& access, unsigned operand, llvm::Value* bytes, bool stores,
           RareCalls& calls) {
  llvm::Value* pointer = access.getOperand(operand);
  if (pointer->getType()->getPointerAddressSpace() != 0) return;
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(pointer, objects);
  BuilderAt builder(access);
  llvm::SmallVector<llvm::Value*> sizes;
  for (const llvm::Value* object : objects) {
    // Of several, only those can be named here that exist throughout the function.
    const auto* local = llvm::dyn_cast<llvm::AllocaInst>(object);
    if (objects.size() > 1 && (local != nullptr ? !local->isStaticAlloca() : IsThreadLocal(object)))
      return;
    if (sizes.emplace_back(SizeOf(object, builder)) == nullptr) return;
  }
  if (objects.empty() || SurelyFits(pointer, objects[0], bytes, sizes[0], access.getDataLayout()))
    return;
  bytes = builder.CreateZExt(bytes, builder.getInt64Ty());
  llvm::Value* leaves = builder.CreateIsNotNull(bytes);
  for (const auto [object, size] : llvm::zip(objects, sizes)) {
    llvm::Value* offset =
        builder.CreatePtrDiff(builder.getInt8Ty(), pointer, const_cast<llvm::Value*>(object));
    llvm::Value* too_long = builder.CreateICmpUGT(bytes, size);
    llvm::Value* too_far = builder.CreateICmpUGT(offset, builder.CreateSub(size, bytes));
    leaves = builder.CreateAnd(builder.CreateOr(too_far, too_long), leaves);
  }
  llvm::CallInst* call = Call(
      builder, "__npusan_overrun", builder.getPtrTy(),
      {pointer, bytes, const_cast<llvm::Value*>(objects[0]),
       objects.size() == 1 ? sizes[0] : builder.getInt64(0), builder.getInt32(stores ? 1 : 0)});
  access.setOperand(operand, calls.Add(call, leaves, pointer));
}

// Variables that share a place in the frame would hide each other's ends, so each gets its own.
void Announce(llvm::AllocaInst& variable, Frames& frames) {
  for (llvm::User* user : llvm::make_early_inc_range(variable.users())) {
    auto* marker = llvm::dyn_cast<llvm::LifetimeIntrinsic>(user);
    if (marker == nullptr) continue;
    if (marker->getIntrinsicID() == llvm::Intrinsic::lifetime_start) {
      variable.setDebugLoc(marker->getDebugLoc());
    }
    marker->eraseFromParent();
  }
  llvm::Function& function = *variable.getFunction();
  llvm::Instruction* start = &frames.Start(function);
  Builder builder(variable.isStaticAlloca() ? start : variable.getNextNode());
  llvm::Value* size = SizeOf(&variable, builder);
  const auto set = [&](uint8_t is_variable) {
    builder.CreateMemSet(frames.IsVariable(builder, &variable), builder.getInt8(is_variable), size,
                         llvm::MaybeAlign());
  };
  set(1);
  if (!variable.isStaticAlloca()) return;
  for (llvm::BasicBlock& block : function) {
    if (!llvm::isa<llvm::ReturnInst>(block.getTerminator())) continue;
    builder.SetInsertPoint(block.getTerminator());
    set(0);
  }
}

void AddGap(llvm::AllocaInst& variable) {
  if (!variable.isStaticAlloca()) return;
  const uint64_t bytes = *variable.getAllocationSize(variable.getDataLayout());
  variable.setAllocatedType(
      llvm::ArrayType::get(llvm::Type::getInt8Ty(variable.getContext()), bytes + kGapBytes));
  variable.setOperand(0, llvm::ConstantInt::get(variable.getArraySize()->getType(), 1));
}

}  // namespace

void BoundLocals(llvm::Module& module, RareCalls& calls) {
  llvm::Type* word = llvm::Type::getInt64Ty(module.getContext());
  for (llvm::Function& function : module) {
    for (llvm::Instruction& access : llvm::instructions(function)) {
      if (auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&access)) {
        if (llvm::isa<llvm::MemTransferInst>(block)) {
          Bound(access, 1, block->getLength(), false, calls);
        }
        Bound(access, 0, block->getLength(), true, calls);
      } else if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(access)) {
        const bool stores = llvm::isa<llvm::StoreInst>(access);
        const uint64_t bytes =
            module.getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(&access));
        Bound(access, stores ? 1 : 0, llvm::ConstantInt::get(word, bytes), stores, calls);
      }
    }
  }
}

void AnnounceLocals(const Stack& stack, Frames& frames) {
  for (llvm::AllocaInst* variable : stack.escaping()) {
    Announce(*variable, frames);
    AddGap(*variable);
  }
}

}  // namespace npusan::plugin
