// What several steps need to know of a pointer or a call.
#pragma once

#include <optional>

#include "common/isa/instruction.h"
#include "llvm/IR/Instructions.h"

namespace npusan::plugin {

struct Spaces {
  Space target = Space::kNone;
  Space source = Space::kNone;
};

// Whether a pointer can only refer to a local, a global or a thread-local variable.
bool IsPrivate(const llvm::Value* pointer);
// The instruction of the table that a call issues, if any.
std::optional<Op> IssuedOp(const llvm::Value* value);
Spaces SpacesOf(Op op);

}  // namespace npusan::plugin
