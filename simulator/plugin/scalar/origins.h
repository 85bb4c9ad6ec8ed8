// Computes at run time where a value's undefined or cut bits came from.
//
// The optimizer packs a struct's members, padding included, into words. So an origin is asked for
// some bits of a value, and the question goes back through the instructions that made those bits.
#pragma once

#include <deque>
#include <functional>

#include "simulator/plugin/scalar/runtime_calls.h"
#include "simulator/plugin/scalar/stack.h"

namespace npusan::plugin {

class Origins {
 public:
  Origins(const Doubts& doubts, Frames& frames, RareCalls& calls)
      : doubts_(doubts), frames_(frames), calls_(calls) {}

  // Null if those bits are always sound. The result is at hand wherever `value` is.
  llvm::Value* Of(llvm::Value* value, llvm::APInt bits);
  llvm::Value* Of(llvm::Value* value);
  // Adds what the origins of loops and calls still lack.
  void Finish();

 private:
  llvm::Value* OfInstruction(llvm::Instruction& instruction, const llvm::APInt& bits);
  llvm::Value* OfPart(llvm::Instruction& instruction, const llvm::APInt& bits, Builder& builder);
  llvm::Value* OfShift(llvm::Instruction& shift, const llvm::APInt& bits, Builder& builder);
  llvm::Value* OfLogic(llvm::Instruction& logic, const llvm::APInt& bits, Builder& builder);
  llvm::Value* OfSelect(llvm::SelectInst& select, const llvm::APInt& bits, Builder& builder);
  llvm::Value* OfCall(llvm::CallInst& call, const llvm::APInt& bits, Builder& builder);
  llvm::Value* OfPhi(llvm::PHINode& phi, const llvm::APInt& bits);
  llvm::Value* OfOperands(llvm::Instruction& instruction, Builder& builder);
  // Of a parameter, or with a function of its result.
  llvm::Value* Passed(llvm::Value& passed, const llvm::APInt& bits, Builder& builder);

  using Key = std::pair<llvm::Value*, llvm::APInt>;

  const Doubts& doubts_;
  Frames& frames_;
  RareCalls& calls_;
  llvm::DenseMap<Key, llvm::Value*> known_;
  llvm::DenseMap<llvm::Value*, uint32_t> questions_;
  llvm::DenseMap<Key, uint32_t> slots_;
  llvm::DenseMap<llvm::Function*, uint32_t> slot_counts_;
  std::deque<std::function<void()>> later_;
};

inline llvm::Value* OrZero(llvm::Value* origin, Builder& builder) {
  return origin == nullptr ? builder.getInt32(0) : origin;
}

}  // namespace npusan::plugin
