// A function seen as if all its calls were inlined, with what each value depends on.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "common/isa/instruction.h"
#include "llvm/IR/Instructions.h"

namespace npusan::plugin {

// One call of a function. The root has no parent.
struct Frame {
  llvm::Function* function;
  Frame* parent = nullptr;
  llvm::CallBase* call = nullptr;
  std::map<llvm::CallBase*, Frame*> callees;
};

// A value in one frame.
struct Node {
  llvm::Value* value = nullptr;
  Frame* frame = nullptr;

  template <typename T>
  T* As() const {
    return llvm::dyn_cast<T>(value);
  }
  Node Beside(llvm::Value* other) const { return {other, frame}; }
  auto operator<=>(const Node&) const = default;
};

// Where a pointer leads. Constant addresses have no object.
struct Place {
  Node object;
  int64_t offset = 0;  // With all variable indices at zero.
  // How much those can add, if their types tell.
  std::optional<int64_t> spread = 0;
};

struct Spaces {
  Space target = Space::kNone;
  Space source = Space::kNone;
};

// Whether a pointer can only refer to a local, a global or a thread-local variable.
bool IsPrivate(const llvm::Value* pointer);
// The instruction of the table that a call issues, if any.
std::optional<Op> IssuedOp(const llvm::Value* value);
Spaces SpacesOf(Op op);
bool CopiesGmToUb(const llvm::Value* value);
// The address that a load, a block copy or a copy to UB reads, or null.
llvm::Value* SourceOf(llvm::Value* value);

Place PlaceOf(Node pointer);
// Whether two values are computed in the same way from the same things.
bool Alike(Node a, Node b, int depth = 0);

class CallTree {
 public:
  explicit CallTree(llvm::Function& root) { frames_.push_back({&root}); }

  Frame* root() { return &frames_.front(); }
  // Null unless `call` is a call of a function that can be followed.
  Frame* Callee(Node call);
  // Appends the memory accesses and the issued instructions of a block and of all that it calls.
  void CollectEffects(llvm::BasicBlock& block, Frame* frame, std::vector<Node>& effects);
  // The terminators that decide whether `block` runs.
  llvm::ArrayRef<llvm::Instruction*> Deciders(llvm::BasicBlock* block);

 private:
  std::deque<Frame> frames_;
  std::map<llvm::BasicBlock*, llvm::SmallVector<llvm::Instruction*, 2>> deciders_;
};

}  // namespace npusan::plugin
