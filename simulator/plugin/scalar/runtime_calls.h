// Adds the calls of scalar_abi.h to a kernel.
#pragma once

#include <vector>

#include "llvm/IR/IRBuilder.h"

namespace npusan::plugin {

using Builder = llvm::IRBuilder<>;

// Inserts at `place`, with the source line of `like`.
class BuilderAt : public Builder {
 public:
  explicit BuilderAt(llvm::Instruction& place) : BuilderAt(place, place) {}
  BuilderAt(llvm::Instruction& place, const llvm::Instruction& like);
};

// The first instruction of a function that follows its variables.
llvm::Instruction& StartOf(llvm::Function& function);

// Empty unless `value` is a direct call.
llvm::StringRef CalleeName(const llvm::Value* value);

llvm::CallInst* Call(Builder& builder, llvm::StringRef name, llvm::Type* result,
                     llvm::ArrayRef<llvm::Value*> arguments);

// Calls that are made only under a condition. They get their branches all at once, so that the
// analyses before that see blocks that do not change.
class RareCalls {
 public:
  // Where `condition` is false, the call's result is `otherwise`.
  llvm::CallInst* Add(llvm::CallInst* call, llvm::Value* condition,
                      llvm::Value* otherwise = nullptr);
  void Branch();

 private:
  struct Rare {
    llvm::CallInst* call;
    llvm::TrackingVH<llvm::Value> condition;
    llvm::TrackingVH<llvm::Value> otherwise;
  };

  std::vector<Rare> calls_;
};

// Gives the code of each function its abi::Locals.
class Frames {
 public:
  // The address of what stands `offset` bytes into them.
  llvm::Value* Field(Builder& builder, size_t offset);
  // Where the origins of the bytes at `pointer` are, for reading or for writing them.
  llvm::Value* Origins(Builder& builder, llvm::Value* pointer, bool writes);
  // `pointer` must lead to the stack.
  llvm::Value* IsVariable(Builder& builder, llvm::Value* pointer);
  // The first instruction of a function that may use these.
  llvm::Instruction& Start(llvm::Function& function) { return *Of(function).last->getNextNode(); }

 private:
  struct Frame {
    llvm::Value* locals = nullptr;
    llvm::Value* stack = nullptr;
    llvm::Value* stack_bytes = nullptr;
    llvm::Instruction* last = nullptr;  // Where the origin of address 0 would be.
  };

  Frame Of(llvm::Function& function);

  llvm::DenseMap<llvm::Function*, Frame> frames_;
};

}  // namespace npusan::plugin
