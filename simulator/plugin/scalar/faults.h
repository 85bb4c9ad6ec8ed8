// The faults that show in a function before it is optimized.
#pragma once

#include <optional>

#include "common/isa/scalar_forms.h"
#include "simulator/plugin/scalar/runtime_calls.h"

namespace npusan::plugin {

// After such a fault the kernel goes on with the last element, or with a divisor of 1.
void CheckIndexesAndDivisors(llvm::Function& function, RareCalls& calls);

void CheckLaunchBounds(llvm::Function& kernel);

// Adds the note `op` of scalar_forms.h. Operands that are left out are zero.
void NoteIf(Builder& builder, llvm::Value* condition, Op op,
            llvm::SmallVector<llvm::Value*, 3> operands, RareCalls& calls);

// Notes the arguments that Ascend C would round down or clamp before any instruction shows them.
class LibraryCalls {
 public:
  struct Parameter {
    unsigned position;
    forms::LibraryParameter kind;
    uint32_t element_bits;
  };

  void Check(llvm::Function& function, RareCalls& calls);

 private:
  llvm::DenseMap<llvm::Function*, std::optional<Parameter>> parameters_;
};

}  // namespace npusan::plugin
