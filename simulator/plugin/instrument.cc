// Routes scalar accesses to device memory through the simulator, each with its source line.
#include "common/isa/hardware.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/DemandedBits.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "simulator/include/npusan/device_abi.h"
#include "simulator/plugin/plugin.h"
#include "simulator/plugin/values.h"

namespace npusan::plugin {
namespace {

class Router {
 public:
  explicit Router(llvm::Instruction& access) : access_(access), builder_(&access) {
    builder_.SetCurrentDebugLocation(LocationOf(access));
  }

  void Value(unsigned operand, llvm::Type* type, llvm::Align alignment, uint32_t flags) {
    const uint64_t bytes = access_.getDataLayout().getTypeStoreSize(type);
    const uint64_t width = std::min({alignment.value(), llvm::bit_floor(bytes), uint64_t{8}});
    access_.setOperand(operand, Route(access_.getOperand(operand), builder_.getInt64(bytes),
                                      width << abi::kWidthShift | flags));
  }

  // The intrinsic's name holds its address spaces, so it is made anew.
  void Block(llvm::MemIntrinsic& block) {
    const llvm::MaybeAlign any;
    llvm::Value* bytes = builder_.CreateZExt(block.getLength(), builder_.getInt64Ty());
    if (auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&block)) {
      if (IsPrivate(copy->getRawSource()) && IsPrivate(copy->getRawDest())) return;
      llvm::Value* source = Route(copy->getRawSource(), bytes, 0);
      builder_.CreateMemMove(Route(copy->getRawDest(), bytes, abi::kStore), any, source, any,
                             bytes);
    } else {
      if (IsPrivate(block.getRawDest())) return;
      builder_.CreateMemSet(Route(block.getRawDest(), bytes, abi::kStore),
                            llvm::cast<llvm::MemSetInst>(block).getValue(), bytes, any);
    }
    block.eraseFromParent();
  }

 private:
  llvm::Value* Route(llvm::Value* pointer, llvm::Value* bytes, uint32_t flags) {
    if (IsPrivate(pointer)) return pointer;
    const unsigned space = pointer->getType()->getPointerAddressSpace();
    flags |= space == 0                            ? Index(Space::kGm)
             : space == abi::kUncachedAddressSpace ? Index(Space::kGm) | abi::kUncached
             : space <= abi::kLastAddressSpace     ? space
                                                   : 0;
    llvm::CallInst* call = builder_.CreateCall(
        access_.getModule()->getOrInsertFunction("__npusan_access", builder_.getPtrTy(),
                                                 builder_.getInt64Ty(), builder_.getInt64Ty(),
                                                 builder_.getInt32Ty()),
        {builder_.CreatePtrToInt(pointer, builder_.getInt64Ty()), bytes, builder_.getInt32(flags)});
    call->setCannotMerge();
    return call;
  }

  llvm::Instruction& access_;
  llvm::IRBuilder<> builder_;
};

// For each integer load of which the code uses only some bytes, the flags that name the others.
llvm::DenseMap<const llvm::Value*, uint32_t> FindUnusedBytes(llvm::Function& function) {
  llvm::DenseMap<const llvm::Value*, uint32_t> flags;
  llvm::AssumptionCache assumptions(function);
  llvm::DominatorTree tree(function);
  llvm::DemandedBits demanded(function, assumptions, tree);
  for (llvm::Instruction& load : llvm::instructions(function)) {
    if (!llvm::isa<llvm::LoadInst>(load) || !load.getType()->isIntegerTy() ||
        IsPrivate(load.getOperand(0))) {
      continue;
    }
    const llvm::APInt used = demanded.getDemandedBits(&load);
    if (used.isZero() || used.getBitWidth() > 64) continue;
    for (unsigned byte = 0; byte < used.getBitWidth() / 8; ++byte) {
      if (used.extractBits(8, 8 * byte).isZero())
        flags[&load] |= 1U << (abi::kUnusedBytesShift + byte);
    }
  }
  return flags;
}

}  // namespace

llvm::DebugLoc LocationOf(const llvm::Instruction& access) {
  for (const llvm::Instruction* at = &access; at != nullptr;) {
    if (at->getDebugLoc() && at->getDebugLoc().getLine() != 0) return at->getDebugLoc();
    const llvm::BasicBlock* block = at->getParent();
    at = at->getPrevNode();
    if (at == nullptr && block == access.getParent() && !llvm::pred_empty(block) &&
        *llvm::pred_begin(block) != block) {
      at = (*llvm::pred_begin(block))->getTerminator();
    }
  }
  return access.getDebugLoc();
}

void KeepCallsApart(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call != nullptr && !llvm::isa<llvm::IntrinsicInst>(call)) call->setCannotMerge();
    }
  }
}

void InstrumentAccesses(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (function.isDeclaration() || function.hasFnAttribute("npusan.entry")) continue;
    const auto unused = FindUnusedBytes(function);
    for (llvm::Instruction& access : llvm::make_early_inc_range(llvm::instructions(function))) {
      if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&access)) {
        Router(access).Value(0, load->getType(), load->getAlign(), unused.lookup(load));
      } else if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&access)) {
        Router(access).Value(1, store->getValueOperand()->getType(), store->getAlign(),
                             abi::kStore);
      } else if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&access)) {
        Router(access).Value(0, update->getType(), update->getAlign(), abi::kStore | abi::kAtomic);
      } else if (auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&access)) {
        Router(access).Block(*block);
      }
    }
  }
}

}  // namespace npusan::plugin
