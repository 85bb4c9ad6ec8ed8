#include "simulator/plugin/scalar/stack.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "simulator/plugin/scalar/marks.h"
#include "simulator/plugin/scalar/runtime_calls.h"

namespace npusan::plugin {
namespace {

bool Escapes(llvm::AllocaInst& variable) {
  llvm::SmallSetVector<llvm::Value*, 16> pointers;
  pointers.insert(&variable);
  for (size_t next = 0; next < pointers.size(); ++next) {
    for (const llvm::Use& use : pointers[next]->uses()) {
      llvm::User* user = use.getUser();
      if (llvm::isa<llvm::GetElementPtrInst, llvm::PHINode, llvm::SelectInst>(user)) {
        pointers.insert(user);
      } else if (llvm::isa<llvm::StoreInst>(user)
                     ? use.getOperandNo() == 0
                     : !llvm::isa<llvm::LoadInst, llvm::ICmpInst, llvm::MemIntrinsic,
                                  llvm::LifetimeIntrinsic>(user)) {
        return true;
      }
    }
  }
  return false;
}

// Its entry loads a kernel's own arguments from the block that the host gave.
bool IsFromTheHost(const llvm::Value* pointer) {
  const auto* parameter = llvm::dyn_cast<llvm::Argument>(pointer);
  return parameter != nullptr && llvm::all_of(parameter->getParent()->users(), [&](auto* user) {
           const auto* call = llvm::dyn_cast<llvm::CallBase>(user);
           return call != nullptr && call->getFunction()->hasFnAttribute("npusan.entry") &&
                  llvm::isa<llvm::LoadInst>(call->getArgOperand(parameter->getArgNo()));
         });
}

}  // namespace

llvm::Value* Unrouted(llvm::Value* pointer) {
  const llvm::StringRef router = CalleeName(pointer);
  if (router != "__npusan_access" && router != "__npusan_simt_access" &&
      router != "__npusan_overrun") {
    return pointer;
  }
  llvm::Value* address = llvm::cast<llvm::CallBase>(pointer)->getArgOperand(0);
  auto* cast = llvm::dyn_cast<llvm::PtrToIntOperator>(address);
  return cast == nullptr ? address : cast->getPointerOperand();
}

Stack::Stack(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction :
         llvm::make_early_inc_range(llvm::instructions(function))) {
      auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
      if (variable == nullptr) continue;
      if (Escapes(*variable)) escaping_.insert(variable);
      // The checks go after the variables.
      if (variable->isStaticAlloca() && StartOf(function).comesBefore(variable)) {
        variable->moveBefore(&StartOf(function));
      }
    }
  }
}

llvm::SmallVector<Stack::Memory, 2> Stack::MemoriesOf(llvm::Value* pointer) const {
  pointer = Unrouted(pointer);
  const llvm::Type* type = pointer->getType();
  if (llvm::isa<llvm::Constant>(pointer) ||
      (type->isPointerTy() && type->getPointerAddressSpace() != 0)) {
    return {};
  }
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(pointer, objects);
  llvm::SmallVector<Memory, 2> memories;
  for (const llvm::Value* object : objects) {
    const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(object);
    if (variable != nullptr && !escaping_.contains(const_cast<llvm::AllocaInst*>(variable))) {
      memories.push_back(variable);
    } else if (!escaping_.empty() && !llvm::isa<llvm::Constant, llvm::IntrinsicInst>(object) &&
               !IsFromTheHost(object)) {
      memories.push_back(nullptr);
    }
  }
  return memories;
}

Doubts::Doubts(llvm::Module& module, const Stack& stack) : stack_(stack) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      const Mark mark = MarkOf(&instruction);
      if (mark != Mark::kNone && mark != Mark::kDefined) Add(&instruction);
      if (!llvm::isa<llvm::LoadInst, llvm::MemTransferInst>(instruction)) continue;
      llvm::Value* source = instruction.getOperand(llvm::isa<llvm::LoadInst>(instruction) ? 0 : 1);
      for (const Stack::Memory memory : stack.MemoriesOf(source)) {
        readers_[memory].push_back(&instruction);
      }
    }
  }
  while (!pending_.empty()) {
    llvm::Value* value = pending_.back();
    pending_.pop_back();
    for (llvm::Use& use : value->uses()) Follow(use);
  }
}

bool Doubts::HasMemory(llvm::Value* pointer) const {
  return !memories_.empty() && llvm::any_of(stack_.MemoriesOf(pointer), [&](Stack::Memory memory) {
    return memories_.contains(memory);
  });
}

void Doubts::Add(llvm::Value* value) {
  if (!value->getType()->isVoidTy() && values_.insert(value).second) pending_.push_back(value);
}

void Doubts::AddMemory(llvm::Value* pointer) {
  for (const Stack::Memory memory : stack_.MemoriesOf(pointer)) {
    if (!memories_.insert(memory).second) continue;
    for (llvm::Instruction* reader : readers_.lookup(memory)) {
      llvm::isa<llvm::LoadInst>(reader) ? Add(reader) : AddMemory(reader->getOperand(0));
    }
  }
}

void Doubts::Follow(llvm::Use& use) {
  auto* user = llvm::cast<llvm::Instruction>(use.getUser());
  auto* call = llvm::dyn_cast<llvm::CallBase>(user);
  const unsigned position = use.getOperandNo();
  const auto add_calls = [&](llvm::Function* function) {
    if (function == nullptr) return;
    for (llvm::User* caller : function->users()) Add(caller);
  };
  if (llvm::isa<llvm::StoreInst>(user)) {
    if (position == 0) AddMemory(user->getOperand(1));
  } else if (llvm::isa<llvm::MemSetInst>(user)) {
    if (position == 1) AddMemory(user->getOperand(0));
  } else if (llvm::isa<llvm::ReturnInst>(user)) {
    if (PassesOrigins(user->getFunction())) add_calls(user->getFunction());
  } else if (call == nullptr) {
    if (!llvm::isa<llvm::LoadInst, llvm::AllocaInst>(user)) Add(user);
  } else if (llvm::Function* callee = call->getCalledFunction(); PassesOrigins(callee)) {
    if (position < callee->arg_size()) Add(callee->getArg(position));
  } else if (CalleeName(call) == "__npusan_simt_meet") {
    add_calls(user->getModule()->getFunction("__npusan_simt_peer"));
  } else if (callee != nullptr && callee->isDeclaration() &&
             !callee->getName().starts_with("__npusan") && MarkOf(call) != Mark::kDefined) {
    Add(call);  // An intrinsic, or a function of the math library.
  }
}

}  // namespace npusan::plugin
