#include "simulator/plugin/call_tree.h"

#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"

namespace npusan::plugin {
namespace {

// Bounds the work on call graphs that fan out at every level.
constexpr size_t kMostFrames = 1 << 14;

bool IsThreadLocal(const llvm::Value* value) {
  const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(value);
  return intrinsic != nullptr &&
         intrinsic->getIntrinsicID() == llvm::Intrinsic::threadlocal_address;
}

Node InCaller(Node node) {
  while (node.As<llvm::Argument>() != nullptr && node.frame->parent != nullptr) {
    node = {node.frame->call->getArgOperand(node.As<llvm::Argument>()->getArgNo()),
            node.frame->parent};
  }
  return node;
}

}  // namespace

bool IsPrivate(const llvm::Value* pointer) {
  if (pointer->getType()->getPointerAddressSpace() != 0) return false;
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(pointer, objects);
  return llvm::all_of(objects, [](const llvm::Value* object) {
    const auto* argument = llvm::dyn_cast<llvm::Argument>(object);
    return llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(object) ||
           (argument != nullptr && argument->hasByValAttr()) || IsThreadLocal(object);
  });
}

std::optional<Op> IssuedOp(const llvm::Value* value) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(value);
  if (call == nullptr || call->getCalledOperand()->getName() != "__npusan_issue") return {};
  const auto* code = llvm::dyn_cast<llvm::ConstantInt>(call->getArgOperand(0));
  if (code == nullptr) return {};
  return static_cast<Op>(code->getZExtValue() & 0xffff);
}

Spaces SpacesOf(Op op) {
  static constexpr std::pair<Op, Spaces> kRows[] = {
#define NPUSAN_INSTRUCTION(id, name, pipe, form, effect, target, source, bits) \
  {Op::name, {Space::k##target, Space::k##source}},
#include "common/isa/instructions.def"
#undef NPUSAN_INSTRUCTION
  };
  const auto* row = std::ranges::find(kRows, op, &std::pair<Op, Spaces>::first);
  return row == std::end(kRows) ? Spaces() : row->second;
}

bool CopiesGmToUb(const llvm::Value* value) {
  const std::optional<Op> op = IssuedOp(value);
  return op && SpacesOf(*op).target == Space::kUb && SpacesOf(*op).source == Space::kGm;
}

llvm::Value* SourceOf(llvm::Value* value) {
  if (auto* load = llvm::dyn_cast<llvm::LoadInst>(value)) return load->getPointerOperand();
  if (auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(value)) return copy->getRawSource();
  return CopiesGmToUb(value) ? llvm::cast<llvm::CallBase>(value)->getArgOperand(2) : nullptr;
}

Place PlaceOf(Node pointer) {
  const llvm::DataLayout& layout = pointer.frame->function->getParent()->getDataLayout();
  int64_t offset = 0;
  int64_t spread = 0;
  bool known = true;
  for (;;) {
    pointer = InCaller(pointer);
    auto* step = pointer.As<llvm::Operator>();
    llvm::SmallVector<const llvm::Value*> objects;
    if (auto* element = pointer.As<llvm::GEPOperator>()) {
      llvm::APInt bytes(64, 0);
      llvm::MapVector<llvm::Value*, llvm::APInt> indices;
      known &= element->collectOffset(layout, 64, indices, bytes);
      offset += bytes.getSExtValue();
      if (!indices.empty()) {
        // Only the first index can leave the type that it steps through.
        known &= llvm::isa<llvm::Constant>(element->getOperand(1));
        const auto stride = indices.back().second.getSExtValue();
        spread +=
            static_cast<int64_t>(layout.getTypeAllocSize(element->getSourceElementType())) - stride;
      }
    } else if (llvm::isa<llvm::PHINode, llvm::SelectInst>(pointer.value)) {
      llvm::getUnderlyingObjects(pointer.value, objects);
      if (objects.size() != 1 || objects[0] == pointer.value) break;
      known = false;
      pointer.value = const_cast<llvm::Value*>(objects[0]);
      continue;
    } else if (step == nullptr ||
               !(llvm::Instruction::isCast(step->getOpcode()) || IsThreadLocal(step))) {
      break;
    }
    pointer.value = step->getOperand(0);
  }
  if (const auto* number = pointer.As<llvm::ConstantInt>()) offset += number->getSExtValue();
  if (llvm::isa<llvm::Constant>(pointer.value)) {
    pointer = {pointer.As<llvm::GlobalValue>(), nullptr};
  }
  return {pointer, offset, known ? std::optional(spread) : std::nullopt};
}

bool Alike(Node a, Node b, int depth) {
  if (a.frame == nullptr || b.frame == nullptr) return a == b;
  a = InCaller(a);
  b = InCaller(b);
  if (a.value == b.value && (a.frame == b.frame || llvm::isa<llvm::Constant>(a.value))) return true;
  const auto* first = a.As<llvm::Instruction>();
  const auto* second = b.As<llvm::Instruction>();
  if (first == nullptr || second == nullptr || depth == 8 ||
      llvm::isa<llvm::PHINode, llvm::AllocaInst>(first) ||
      !first->isSameOperationAs(second, llvm::Instruction::CompareIgnoringAlignment)) {
    return false;
  }
  return llvm::all_of(first->operands(), [&](const llvm::Use& use) {
    return Alike(a.Beside(use), b.Beside(second->getOperand(use.getOperandNo())), depth + 1);
  });
}

Frame* CallTree::Callee(Node call) {
  auto* site = call.As<llvm::CallBase>();
  llvm::Function* function = site == nullptr ? nullptr : site->getCalledFunction();
  if (function == nullptr || function->isDeclaration()) return nullptr;
  for (const Frame* at = call.frame; at != nullptr; at = at->parent) {
    if (at->function == function) return nullptr;
  }
  if (Frame* known = call.frame->callees[site]) return known;
  if (frames_.size() == kMostFrames) return nullptr;
  frames_.push_back({function, call.frame, site});
  return call.frame->callees[site] = &frames_.back();
}

void CallTree::CollectEffects(llvm::BasicBlock& block, Frame* frame, std::vector<Node>& effects) {
  for (llvm::Instruction& instruction : block) {
    if (Frame* callee = Callee({&instruction, frame})) {
      for (llvm::BasicBlock& inner : *callee->function) CollectEffects(inner, callee, effects);
    } else if (llvm::isa<llvm::LoadInst, llvm::StoreInst, llvm::MemTransferInst>(instruction) ||
               IssuedOp(&instruction)) {
      effects.push_back({&instruction, frame});
    }
  }
}

llvm::ArrayRef<llvm::Instruction*> CallTree::Deciders(llvm::BasicBlock* block) {
  if (!deciders_.contains(block)) {
    const llvm::PostDominatorTree tree(*block->getParent());
    for (llvm::BasicBlock& from : *block->getParent()) {
      deciders_[&from];
      const llvm::DomTreeNode* join = tree.getNode(&from)->getIDom();
      for (llvm::BasicBlock* to : llvm::successors(&from)) {
        for (auto* at = tree.getNode(to); at != nullptr && at != join; at = at->getIDom()) {
          if (at->getBlock() != nullptr) deciders_[at->getBlock()].push_back(from.getTerminator());
        }
      }
    }
  }
  return deciders_[block];
}

}  // namespace npusan::plugin
