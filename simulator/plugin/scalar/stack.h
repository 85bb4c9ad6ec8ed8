// What can be told of a module's local variables without running it.
#pragma once

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

namespace npusan::plugin {

// The pointer that the source gave to an access, which may have been routed since.
llvm::Value* Unrouted(llvm::Value* pointer);

class Stack {
 public:
  // A variable whose address stays in its function, or null for all the others as one.
  using Memory = const llvm::AllocaInst*;

  explicit Stack(llvm::Module& module);

  // Those whose addresses may get anywhere.
  const llvm::SetVector<llvm::AllocaInst*>& escaping() const { return escaping_; }
  // Empty if `pointer` cannot lead to the stack.
  llvm::SmallVector<Memory, 2> MemoriesOf(llvm::Value* pointer) const;

 private:
  llvm::SetVector<llvm::AllocaInst*> escaping_;
};

// The values and memories that a mark may reach. All others need no origins.
class Doubts {
 public:
  Doubts(llvm::Module& module, const Stack& stack);

  bool Has(const llvm::Value* value) const { return values_.contains(value); }
  // Whether the memory behind a pointer has origins.
  bool HasMemory(llvm::Value* pointer) const;

 private:
  void Add(llvm::Value* value);
  void AddMemory(llvm::Value* pointer);
  void Follow(llvm::Use& use);

  const Stack& stack_;
  llvm::DenseSet<const llvm::Value*> values_;
  llvm::DenseSet<Stack::Memory> memories_;
  llvm::DenseMap<Stack::Memory, std::vector<llvm::Instruction*>> readers_;
  std::vector<llvm::Value*> pending_;
};

// Whether all calls of a function are known, so that origins can be passed with them.
inline bool PassesOrigins(const llvm::Function* function) {
  return function != nullptr && !function->isDeclaration() && function->hasLocalLinkage() &&
         !function->hasAddressTaken();
}

}  // namespace npusan::plugin
