#include "simulator/plugin/scalar/uses.h"

#include "common/isa/scalar_forms.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "simulator/include/npusan/scalar_abi.h"
#include "simulator/plugin/scalar/marks.h"
#include "simulator/plugin/scalar/origins.h"
#include "simulator/plugin/values.h"

namespace npusan::plugin {
namespace {

constexpr llvm::Align kOriginAlignment = llvm::Align::Constant<4>();

// 0 unless it is a small constant.
uint64_t InlineLength(const llvm::Value* bytes) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(bytes);
  return constant != nullptr && constant->getValue().ule(abi::Locals::kWidestAccess)
             ? constant->getZExtValue()
             : 0;
}

// Whether a pointer may lead to GM or UB.
bool MayLeave(llvm::Value* pointer) {
  return Unrouted(pointer) != pointer && !IsPrivate(Unrouted(pointer));
}

class Follower {
 public:
  Follower(const Doubts& doubts, Frames& frames, RareCalls& calls)
      : doubts_(doubts), frames_(frames), calls_(calls), origins_(doubts, frames, calls) {}

  void Visit(llvm::Instruction& instruction) {
    if (std::exchange(function_, instruction.getFunction()) != function_) {
      dominators_.recalculate(*function_);
      checked_.clear();
    }
    if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
      Check(store->getPointerOperand(), instruction, forms::kInAddress);
      Store(*store);
    } else if (llvm::isa<llvm::LoadInst>(instruction)) {
      Check(instruction.getOperand(0), instruction, forms::kInAddress);
    } else if (auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
      Check(block->getLength(), instruction, forms::kInAddress);
      Block(*block);
    } else if (llvm::isa<llvm::BranchInst, llvm::SwitchInst>(instruction)) {
      Check(instruction.getOperand(0), instruction, forms::kInBranch);
    } else if (auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) {
      VisitCall(*call);
    }
  }

  void Finish() { origins_.Finish(); }

 private:
  static llvm::Value* IsQuotient(llvm::Value* origin, Builder& builder) {
    return builder.CreateICmpUGE(
        origin, builder.getInt32(uint32_t{forms::kQuotient} << abi::kOriginKindShift));
  }

  // A cut has the sign bit, and matters only in an operand.
  static llvm::Value* IsUndefined(llvm::Value* origin, Builder& builder) {
    static_assert(forms::kConversion << abi::kOriginKindShift == INT32_MIN);
    llvm::Value* is_unwritten = builder.CreateICmpSGT(origin, builder.getInt32(0));
    return builder.CreateOr(is_unwritten, IsQuotient(origin, builder));
  }

  void Check(llvm::Value* value, llvm::Instruction& user, forms::UseKind use) {
    llvm::Value* origin = origins_.Of(value);
    if (origin == nullptr) return;
    llvm::SmallVector<llvm::Instruction*, 1>& checks = checked_[origin];
    if (llvm::any_of(checks, [&](auto* check) { return dominators_.dominates(check, &user); }))
      return;
    BuilderAt builder(user);
    llvm::Value* is_undefined = IsUndefined(origin, builder);
    checks.push_back(calls_.Add(Call(builder, "__npusan_undefined_use", builder.getVoidTy(),
                                     {origin, builder.getInt32(use)}),
                                is_undefined));
  }

  void VisitCall(llvm::CallBase& call) {
    const llvm::StringRef name = CalleeName(&call);
    if (name == "__npusan_issue") return Issue(call);
    if (name == "__npusan_access" || name == "__npusan_simt_access" ||
        name == "__npusan_simt_atomic") {
      Check(call.getArgOperand(0), call, forms::kInAddress);
      if (name == "__npusan_simt_atomic") Check(call.getArgOperand(3), call, forms::kInStore);
    } else if (name == "__npusan_declare") {
      Check(call.getArgOperand(4), call, forms::kInAddress);
    } else if (name == "__npusan_simt_meet") {
      if (llvm::Value* origin = origins_.Of(call.getArgOperand(1))) {
        BuilderAt builder(call);
        Call(builder, "__npusan_offer_origin", builder.getVoidTy(), {origin});
      }
    } else if (const llvm::Function* callee = call.getCalledFunction();
               callee != nullptr && callee->isDeclaration() && !callee->isIntrinsic() &&
               !name.starts_with("__npusan")) {
      DefineResults(call);
    }
  }

  // The C library may write through any pointer that it is given.
  void DefineResults(llvm::CallBase& call) {
    for (llvm::Value* pointer : call.args()) {
      if (!pointer->getType()->isPointerTy() || !doubts_.HasMemory(pointer)) continue;
      BuilderAt builder(call);
      auto* variable = llvm::dyn_cast<llvm::AllocaInst>(llvm::getUnderlyingObject(pointer));
      const auto bytes =
          variable == nullptr ? std::nullopt : variable->getAllocationSize(call.getDataLayout());
      Fill(bytes ? variable : pointer, nullptr, builder.getInt64(bytes ? *bytes : sizeof(double)),
           builder);
    }
  }

  void Issue(llvm::CallBase& call) {
    BuilderAt builder(call);
    llvm::SmallVector<llvm::Value*, 32> arguments(call.args());
    llvm::Value* any = nullptr;
    for (llvm::Value* operand : llvm::drop_begin(call.args())) {
      llvm::Value* origin = origins_.Of(operand);
      arguments.push_back(OrZero(origin, builder));
      if (origin != nullptr) any = any == nullptr ? origin : builder.CreateOr(any, origin);
    }
    if (any == nullptr) return;
    llvm::Value* is_doubtful = builder.CreateIsNotNull(any);
    llvm::CallInst* report = builder.CreateCall(
        call.getModule()->getOrInsertFunction("__npusan_doubtful_issue", call.getFunctionType()),
        arguments);
    report->setCannotMerge();
    calls_.Add(report, is_doubtful);
  }

  void Fill(llvm::Value* pointer, llvm::Value* origin, llvm::Value* bytes, Builder& builder) {
    if (const uint64_t length = InlineLength(bytes)) {
      llvm::Value* target = frames_.Origins(builder, pointer, true);
      builder.CreateAlignedStore(builder.CreateVectorSplat(length, OrZero(origin, builder)), target,
                                 kOriginAlignment);
      return;
    }
    Call(builder, "__npusan_set_origins", builder.getVoidTy(),
         {pointer, OrZero(origin, builder), builder.CreateZExt(bytes, builder.getInt64Ty())});
  }

  void Block(llvm::MemIntrinsic& block) {
    llvm::Value* target = block.getRawDest();
    llvm::Value* source = block.getArgOperand(1);
    const bool has_origins = !llvm::isa<llvm::MemSetInst>(block) && doubts_.HasMemory(source);
    // The simulator then looks for a quotient among the bytes.
    const bool may_store = has_origins && MayLeave(target);
    if (!may_store && !doubts_.HasMemory(target)) return;
    BuilderAt builder(block);
    if (!has_origins) {
      llvm::Value* origin = llvm::isa<llvm::MemSetInst>(block) ? origins_.Of(source) : nullptr;
      Fill(target, origin, block.getLength(), builder);
    } else if (const uint64_t length = may_store ? 0 : InlineLength(block.getLength())) {
      llvm::Value* from = frames_.Origins(builder, source, false);
      builder.CreateMemMove(frames_.Origins(builder, target, true), kOriginAlignment, from,
                            kOriginAlignment, sizeof(uint32_t) * length);
    } else {
      Call(builder, "__npusan_copy_origins", builder.getVoidTy(),
           {target, source, builder.CreateZExt(block.getLength(), builder.getInt64Ty())});
    }
  }

  void Store(llvm::StoreInst& store) {
    llvm::Value* value = store.getValueOperand();
    llvm::Value* pointer = store.getPointerOperand();
    if (doubts_.HasMemory(pointer)) Keep(store);
    if (!MayLeave(pointer)) return;
    const bool is_scalar = IsScalarStore(store);
    llvm::Value* origin = is_scalar ? origins_.Of(value) : GreatestOrigin(value);
    if (origin == nullptr) return;
    BuilderAt builder(store);
    // A whole struct may carry padding, and members that nothing has written.
    llvm::Value* is_faulty = is_scalar ? IsUndefined(origin, builder) : IsQuotient(origin, builder);
    calls_.Add(Call(builder, "__npusan_undefined_store", builder.getVoidTy(), {origin, pointer}),
               is_faulty);
  }

  // Of all the bytes of a value. A load's own origin is only that of its first byte.
  llvm::Value* GreatestOrigin(llvm::Value* value) {
    auto* load = llvm::dyn_cast<llvm::LoadInst>(value);
    if (load == nullptr || !doubts_.Has(load)) return origins_.Of(value);
    const uint64_t bytes = load->getDataLayout().getTypeStoreSize(load->getType());
    if (bytes > abi::Locals::kWidestAccess) return nullptr;
    llvm::Instruction* all = LoadedOrigins(*load, bytes);
    return Builder(all->getNextNode()).CreateIntMaxReduce(all);
  }

  llvm::Instruction* LoadedOrigins(llvm::LoadInst& load, uint64_t bytes) {
    Builder after(load.getNextNode());
    return after.CreateAlignedLoad(llvm::FixedVectorType::get(after.getInt32Ty(), bytes),
                                   frames_.Origins(after, load.getPointerOperand(), false),
                                   kOriginAlignment);
  }

  // Stores the origins of a value's bytes.
  void Keep(llvm::StoreInst& store) {
    llvm::Value* value = store.getValueOperand();
    llvm::Value* pointer = store.getPointerOperand();
    const llvm::DataLayout& layout = store.getDataLayout();
    const uint64_t bytes = layout.getTypeStoreSize(value->getType());
    BuilderAt builder(store);
    if (!doubts_.Has(value) || bytes > abi::Locals::kWidestAccess) {
      return Fill(pointer, nullptr, builder.getInt64(bytes), builder);
    }
    auto* type = llvm::FixedVectorType::get(builder.getInt32Ty(), bytes);
    llvm::Value* all = llvm::Constant::getNullValue(type);
    if (auto* load = llvm::dyn_cast<llvm::LoadInst>(value)) {
      all = LoadedOrigins(*load, bytes);
    } else if (IsScalarStore(store)) {
      all = builder.CreateVectorSplat(bytes, OrZero(origins_.Of(value), builder));
    } else {
      const unsigned bits = layout.getTypeSizeInBits(value->getType());
      llvm::SmallVector<llvm::Value*, 8> origins;
      for (unsigned low = 0; low < bits; low += 8) {
        origins.push_back(
            OrZero(origins_.Of(value, llvm::APInt::getBitsSet(bits, low, std::min(low + 8, bits))),
                   builder));
      }
      if (llvm::all_equal(origins))
        return Fill(pointer, origins[0], builder.getInt64(bytes), builder);
      for (const auto [byte, origin] : llvm::enumerate(origins)) {
        all = builder.CreateInsertElement(all, origin, byte);
      }
    }
    builder.CreateAlignedStore(all, frames_.Origins(builder, pointer, true), kOriginAlignment);
  }

  const Doubts& doubts_;
  Frames& frames_;
  RareCalls& calls_;
  Origins origins_;
  llvm::Function* function_ = nullptr;
  llvm::DominatorTree dominators_;
  // An origin that has been checked on the way needs no second check.
  llvm::DenseMap<llvm::Value*, llvm::SmallVector<llvm::Instruction*, 1>> checked_;
};

}  // namespace

void FollowOrigins(llvm::ArrayRef<llvm::Instruction*> instructions, const Doubts& doubts,
                   Frames& frames, RareCalls& calls) {
  Follower follower(doubts, frames, calls);
  for (llvm::Instruction* instruction : instructions) follower.Visit(*instruction);
  follower.Finish();
}

}  // namespace npusan::plugin
