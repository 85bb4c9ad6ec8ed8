// Prepares SIMT code before it is optimized, while it still has the shape of its source.
#include "common/isa/simt_forms.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "simulator/include/npusan/simt_abi.h"
#include "simulator/plugin/simt.h"

namespace npusan::plugin {
namespace {

constexpr char kUbMark[] = "npusan.ub";

bool IsUbMark(const llvm::Value* text) {
  llvm::StringRef mark;
  return llvm::getConstantStringInfo(text, mark) && mark == kUbMark;
}

// On a pointer the qualifier says where it points, not where it lies.
bool HoldsData(llvm::Type* type) {
  while (type->isArrayTy()) type = type->getArrayElementType();
  return !type->isPointerTy();
}

void MoveToUb(llvm::AllocaInst& local) {
  llvm::Type* type = local.getAllocatedType();
  auto* array =
      new llvm::GlobalVariable(*local.getModule(), type, false, llvm::GlobalValue::InternalLinkage,
                               llvm::Constant::getNullValue(type));
  array->addAttribute(kUbMark);
  for (llvm::User* user : llvm::make_early_inc_range(local.users())) {
    if (auto* marker = llvm::dyn_cast<llvm::LifetimeIntrinsic>(user)) marker->eraseFromParent();
  }
  local.replaceAllUsesWith(array);
}

void PlaceUbArrays(llvm::Module& module, const std::vector<Kernel>& kernels) {
  llvm::MapVector<llvm::GlobalVariable*, uint64_t> slots;
  uint64_t last_slot = 0;
  for (llvm::GlobalVariable& global : module.globals()) {
    if (global.hasAttribute(kUbMark)) slots[&global] = global.isDeclaration() ? 0 : ++last_slot;
  }
  for (const Kernel& kernel : kernels) {
    const auto reached = Reached(*kernel.function);
    std::vector<uint64_t> table{0};
    for (const auto& [array, slot] : slots) {
      if (slot == 0 || !reached.contains(array)) continue;
      ++table[0];
      table.push_back(slot);
      table.push_back(module.getDataLayout().getTypeAllocSize(array->getValueType()));
    }
    llvm::Constant* contents = llvm::ConstantDataArray::get(module.getContext(), table);
    auto* global = llvm::cast<llvm::GlobalVariable>(module.getOrInsertGlobal(
        kernel.function->getName().str() + abi::kUbArraysSuffix, contents->getType()));
    global->setInitializer(contents);
  }
  llvm::IRBuilder<> builder(module.getContext());
  for (const auto& [array, slot] : slots) {
    array->replaceAllUsesWith(llvm::ConstantExpr::getIntToPtr(
        builder.getInt64(abi::kUbWindow + UbArrayAddress(slot)), array->getType()));
    array->eraseFromParent();
  }
}

// The threads of a warp that are furthest behind in the source go first, so that those which have
// branched apart come together again. For that they also wait for each other at a loop's end.
void NumberPlaces(llvm::Function& function, const llvm::SetVector<llvm::Function*>& meeting) {
  std::vector<llvm::CallBase*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    if (call != nullptr && meeting.contains(call->getCalledFunction())) calls.push_back(call);
  }
  llvm::Module& module = *function.getParent();
  llvm::IRBuilder<> builder(module.getContext());
  llvm::Type* none = builder.getVoidTy();
  const auto enter = module.getOrInsertFunction("__npusan_simt_enter", none, builder.getInt32Ty());
  const auto leave = module.getOrInsertFunction("__npusan_simt_leave", none);
  const llvm::DominatorTree tree(function);
  const llvm::LoopInfo loops(tree);
  llvm::MapVector<llvm::Loop*, uint32_t> ends;
  uint32_t place = 0;
  for (llvm::CallBase* call : calls) {
    builder.SetInsertPoint(call);
    builder.CreateCall(enter, builder.getInt32(++place));
    auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(call);
    builder.SetInsertPoint(invoke != nullptr ? &*invoke->getNormalDest()->getFirstInsertionPt()
                                             : call->getNextNode());
    builder.CreateCall(leave);
    for (llvm::Loop* loop = loops.getLoopFor(call->getParent()); loop != nullptr;
         loop = loop->getParentLoop()) {
      ends[loop] = ++place;
    }
  }
  for (const auto& [loop, end] : ends) {
    llvm::SmallVector<llvm::BasicBlock*> latches;
    loop->getLoopLatches(latches);
    for (llvm::BasicBlock* latch : latches) {
      builder.SetInsertPoint(latch->getTerminator());
      builder.CreateCall(enter, builder.getInt32(end));
      builder.CreateCall(
          module.getOrInsertFunction("__npusan_simt_converge", builder.getInt32Ty()));
      builder.CreateCall(leave);
    }
  }
}

}  // namespace

bool IsSimt(const llvm::Module& module) {
  return module.getNamedGlobal(abi::kSimtSocSymbol) != nullptr;
}

void FindUbArrays(llvm::Module& module) {
  for (llvm::GlobalVariable& global : module.globals()) {
    // `extern __ubuf__ T name[]`, whose mark clang drops, is the dynamic UB.
    llvm::Type* type = global.getValueType();
    if (global.isDeclaration() && type->isArrayTy() && type->getArrayNumElements() == 0 &&
        !global.getName().starts_with("_ZTV")) {
      global.addAttribute(kUbMark);
    }
  }
  if (const llvm::GlobalVariable* annotations = module.getNamedGlobal("llvm.global.annotations")) {
    for (const llvm::Use& use : annotations->getInitializer()->operands()) {
      const auto* annotation = llvm::cast<llvm::User>(use.get());
      auto* global = llvm::dyn_cast<llvm::GlobalVariable>(annotation->getOperand(0));
      if (global != nullptr && IsUbMark(annotation->getOperand(1)) &&
          HoldsData(global->getValueType())) {
        global->addAttribute(kUbMark);
      }
    }
  }
  for (llvm::Function& function : module) {
    if (function.getIntrinsicID() != llvm::Intrinsic::var_annotation &&
        function.getIntrinsicID() != llvm::Intrinsic::ptr_annotation) {
      continue;
    }
    for (llvm::User* user : llvm::make_early_inc_range(function.users())) {
      auto* call = llvm::cast<llvm::CallInst>(user);
      if (!IsUbMark(call->getArgOperand(1))) continue;
      llvm::Value* target = call->getArgOperand(0);
      auto* local = llvm::dyn_cast<llvm::AllocaInst>(target);
      if (!call->use_empty()) call->replaceAllUsesWith(target);
      call->eraseFromParent();
      if (local != nullptr && HoldsData(local->getAllocatedType())) MoveToUb(*local);
    }
  }
}

void AddShapeArguments(std::vector<Kernel>& kernels) {
  for (Kernel& kernel : kernels) {
    llvm::LLVMContext& context = kernel.function->getContext();
    std::vector<llvm::Type*> fields = kernel.arguments->elements();
    fields.push_back(
        llvm::ArrayType::get(llvm::Type::getInt64Ty(context), sizeof(abi::SimtShape) / 8));
    kernel.arguments = llvm::StructType::get(context, fields);
  }
}

void PrepareSimt(llvm::Module& module, const std::vector<Kernel>& kernels) {
  PlaceUbArrays(module, kernels);
  llvm::SetVector<llvm::Function*> meeting;  // Functions that lead to a meeting.
  for (const char* name : {"__npusan_simt_meet", "__npusan_simt_converge"}) {
    if (llvm::Function* function = module.getFunction(name)) meeting.insert(function);
  }
  for (size_t next = 0; next < meeting.size(); ++next) {
    for (llvm::User* user : meeting[next]->users()) {
      if (auto* call = llvm::dyn_cast<llvm::CallBase>(user)) meeting.insert(call->getFunction());
    }
  }
  for (llvm::Function* function : meeting) {
    if (!function->isDeclaration()) NumberPlaces(*function, meeting);
  }
}

}  // namespace npusan::plugin
