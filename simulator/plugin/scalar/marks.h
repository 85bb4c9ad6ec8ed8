// Calls that the optimizer can move and drop but not see through. They stand for undefined and cut
// values until those have been followed.
#pragma once

#include "llvm/IR/Module.h"
#include "simulator/plugin/scalar/runtime_calls.h"

namespace npusan::plugin {

enum class Mark : uint8_t {
  kNone,
  kUndefined,     // A byte of a new local variable.
  kInactiveLane,  // Zero, from the SIMT headers.
  kCut,           // Its argument in a narrower type.
  kQuotient,      // Its argument, which came from a division by zero.
  kDefined,       // Its argument.
};

// `kind` starts the name of the call, as MarkOf reads it.
llvm::Value* AddMark(Builder& builder, llvm::StringRef kind, llvm::Type* type,
                     llvm::Value* argument);
Mark MarkOf(const llvm::Value* value);
// Whether the source has this as the assignment of one number, and not as a part of a struct's
// copy.
bool IsScalarStore(const llvm::StoreInst& store);

// A callee makes its own copy of a struct that is passed by value, so that the copy can be
// followed.
void CopyValueArguments(llvm::Function& function);
void MarkUndefined(llvm::Function& function);
// Marks the conversions to 8 and 16 bits, which most operands have.
void MarkConversions(llvm::Function& function);

// An undefined value is zero from here on.
void RemoveMarks(llvm::Module& module);

}  // namespace npusan::plugin
