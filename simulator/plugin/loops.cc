// Lets the simulator see the loops of a kernel that may wait. Whether one does is decided when it
// runs; see simulator/core/polls.
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"
#include "simulator/include/npusan/device_abi.h"
#include "simulator/plugin/plugin.h"
#include "simulator/plugin/values.h"

namespace npusan::plugin {
namespace {

using Instructions = llvm::SetVector<llvm::Instruction*>;

bool Calls(const llvm::Value* value, llvm::StringRef name) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(value);
  return call != nullptr && call->getCalledOperand()->getName() == name;
}

bool ComesFromOutside(const llvm::Instruction* instruction) {
  return llvm::isa<llvm::LoadInst, llvm::AtomicRMWInst, llvm::CallBase>(instruction) &&
         !llvm::isa<llvm::IntrinsicInst>(instruction);
}

// The call that routes a load of the device's memory, or null for any other instruction.
llvm::CallBase* RouterOf(llvm::Value* value) {
  auto* load = llvm::dyn_cast<llvm::LoadInst>(value);
  return load != nullptr && Calls(load->getPointerOperand(), "__npusan_access")
             ? llvm::cast<llvm::CallBase>(load->getPointerOperand())
             : nullptr;
}

// Whether an instruction may get a new value from GM each time that it runs. `visited` has the
// functions that need no second look.
bool ReadsAnew(llvm::Instruction& instruction, llvm::SmallPtrSetImpl<llvm::Function*>& visited) {
  if (const std::optional<Op> op = IssuedOp(&instruction)) {
    const auto [target, source] = SpacesOf(*op);
    return *op == Op::dcci || (source == Space::kGm && target == Space::kUb);
  }
  if (RouterOf(&instruction) != nullptr) return instruction.isVolatile();
  auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  if (call == nullptr || llvm::isa<llvm::IntrinsicInst>(call)) return false;
  if (Calls(call, "__npusan_access")) {
    const auto* flags = llvm::dyn_cast<llvm::ConstantInt>(call->getArgOperand(2));
    return flags == nullptr ||
           (flags->getZExtValue() & (abi::kUncached | abi::kStore)) == abi::kUncached;
  }
  llvm::Function* callee = call->getCalledFunction();
  if (callee == nullptr) return true;
  if (callee->isDeclaration()) {
    return !callee->getName().starts_with("__npusan_") && !call->onlyWritesMemory();
  }
  return visited.insert(callee).second &&
         llvm::any_of(llvm::instructions(*callee),
                      [&](llvm::Instruction& own) { return ReadsAnew(own, visited); });
}

// Null unless the block ends in a choice.
llvm::Value* ConditionOf(const llvm::BasicBlock& block) {
  const llvm::Instruction* end = block.getTerminator();
  const bool chooses = llvm::isa<llvm::BranchInst, llvm::SwitchInst>(end);
  return chooses && end->getNumSuccessors() > 1 ? end->getOperand(0) : nullptr;
}

// What `root` is computed from, within `loop` if there is one, as far back as loads and calls.
Instructions Slice(llvm::Value* root, const llvm::Loop* loop, const llvm::DominatorTree& tree) {
  Instructions found;
  const auto add = [&](llvm::Value* value) {
    auto* instruction = llvm::dyn_cast_or_null<llvm::Instruction>(value);
    if (instruction != nullptr && (loop == nullptr || loop->contains(instruction))) {
      found.insert(instruction);
    }
  };
  add(root);
  for (size_t next = 0; next < found.size(); ++next) {
    if (ComesFromOutside(found[next])) continue;
    for (llvm::Value* operand : found[next]->operands()) add(operand);
    const auto* choice = llvm::dyn_cast<llvm::PHINode>(found[next]);
    if (choice == nullptr || (loop != nullptr && choice->getParent() == loop->getHeader()))
      continue;
    const llvm::DomTreeNode* join = tree.getNode(choice->getParent());
    for (const llvm::BasicBlock* from : choice->blocks()) {
      // What an inner loop counts depends on when that ends.
      if (tree.dominates(choice->getParent(), from)) add(ConditionOf(*choice->getParent()));
      for (const auto* at = tree.getNode(from); at != nullptr && at != join; at = at->getIDom()) {
        add(ConditionOf(*at->getBlock()));
        if (at == join->getIDom()) break;
      }
    }
  }
  return found;
}

// Goes back through casts and operations with a constant.
llvm::Value* Stripped(llvm::Value* value) {
  const auto* step = llvm::dyn_cast<llvm::Instruction>(value);
  const bool is_plain = step != nullptr && (step->isCast() || llvm::isa<llvm::FreezeInst>(step) ||
                                            (step->getOpcode() == llvm::Instruction::Add &&
                                             llvm::isa<llvm::Constant>(step->getOperand(1))));
  return is_plain ? Stripped(step->getOperand(0)) : value;
}

// Whether every turn moves `value` on by the same step.
bool Counts(llvm::Value* value, const llvm::Loop& loop) {
  const auto* counter = llvm::dyn_cast<llvm::PHINode>(Stripped(value));
  if (counter == nullptr || counter->getParent() != loop.getHeader()) return false;
  return llvm::all_of(counter->incoming_values(), [&](const llvm::Use& use) {
    const auto* step = llvm::dyn_cast<llvm::Instruction>(use.get());
    return !loop.contains(counter->getIncomingBlock(use)) ||
           (step != nullptr &&
            llvm::is_contained<unsigned>(
                {llvm::Instruction::Add, llvm::Instruction::Sub, llvm::Instruction::GetElementPtr},
                step->getOpcode()) &&
            step->getNumOperands() == 2 && step->getOperand(0) == counter &&
            loop.isLoopInvariant(step->getOperand(1)));
  });
}

// Whether each turn reads at an address that the turn before has read from memory.
bool WalksLinks(const llvm::Loop& loop, const llvm::DominatorTree& tree) {
  return llvm::any_of(loop.getHeader()->phis(), [&](llvm::PHINode& link) {
    return llvm::all_of(link.incoming_values(), [&](const llvm::Use& use) {
      if (!loop.contains(link.getIncomingBlock(use))) return true;
      const llvm::CallBase* router = RouterOf(Stripped(use.get()));
      return router != nullptr && Slice(router->getArgOperand(0), &loop, tree).contains(&link);
    });
  });
}

// Whether a test loads from one place on every turn. A cached load that does so may be a poll that
// lacks its dcci.
bool LoadsInPlace(const Instructions& slice, const llvm::Loop& loop,
                  const llvm::DominatorTree& tree) {
  return llvm::any_of(slice, [&](llvm::Instruction* instruction) {
    const llvm::CallBase* router = RouterOf(instruction);
    return router != nullptr && llvm::none_of(Slice(router->getArgOperand(0), &loop, tree),
                                              llvm::IsaPred<llvm::PHINode>);
  });
}

void Call(llvm::IRBuilder<>& builder, const char* name, llvm::ArrayRef<llvm::Value*> arguments) {
  std::vector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  builder
      .CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(
                      name, llvm::FunctionType::get(builder.getVoidTy(), types, false)),
                  arguments)
      ->setDoesNotThrow();
}

void MarkBounds(llvm::Loop& loop, llvm::DominatorTree& tree, llvm::LoopInfo& loops) {
  if (loop.getLoopPreheader() == nullptr &&
      llvm::InsertPreheaderForLoop(&loop, &tree, &loops, nullptr, false) == nullptr) {
    return;
  }
  llvm::formDedicatedExitBlocks(&loop, &tree, &loops, nullptr, false);
  llvm::IRBuilder<> builder(loop.getLoopPreheader()->getTerminator());
  Call(builder, "__npusan_nest", builder.getInt32(1));
  llvm::SmallVector<llvm::BasicBlock*> exits;
  loop.getUniqueExitBlocks(exits);
  for (llvm::BasicBlock* exit : exits) {
    builder.SetInsertPoint(exit, exit->getFirstInsertionPt());
    Call(builder, "__npusan_nest", builder.getInt32(-1));
  }
}

class Loops {
 public:
  explicit Loops(llvm::Module& module) : module_(module) {
    for (llvm::Function& function : module) {
      if (!function.isDeclaration()) AddLoopsOf(function);
    }
    for (size_t next = 0; next < callees_.size(); ++next) AddResultOf(*callees_[next]);
  }

  LoopTests tests() const {
    return may_wait_ ? LoopTests(tests_.begin(), tests_.end()) : LoopTests();
  }

 private:
  void AddTests(const Instructions& slice) {
    for (llvm::Instruction* instruction : slice) {
      if (llvm::isa<llvm::CmpInst>(instruction)) tests_.insert(instruction);
      const auto* call = llvm::dyn_cast<llvm::CallBase>(instruction);
      if (call == nullptr) continue;
      if (llvm::Function* callee = call->getCalledFunction()) {
        if (!callee->isDeclaration()) callees_.insert(callee);
        continue;
      }
      for (llvm::Function& callee : module_) {
        if (!callee.isDeclaration() && callee.hasAddressTaken()) callees_.insert(&callee);
      }
    }
  }

  void AddResultOf(llvm::Function& function) {
    const llvm::DominatorTree tree(function);
    for (llvm::BasicBlock& block : function) {
      if (const auto* end = llvm::dyn_cast<llvm::ReturnInst>(block.getTerminator())) {
        AddTests(Slice(end->getReturnValue(), nullptr, tree));
      }
    }
  }

  // Returns whether memory alone may keep the loop going.
  bool AddExitsOf(const llvm::Loop& loop, const llvm::DominatorTree& tree) {
    llvm::SmallVector<llvm::BasicBlock*> exiting;
    loop.getExitingBlocks(exiting);
    llvm::erase_if(exiting, [](const llvm::BasicBlock* block) { return !ConditionOf(*block); });
    if (exiting.empty()) tests_.insert(loop.getHeader()->getTerminator());
    bool depends_on_memory = exiting.empty(), loads_in_place = false;
    for (llvm::BasicBlock* block : exiting) {
      Instructions slice = Slice(ConditionOf(*block), &loop, tree);
      // An exit under a condition depends on that too.
      for (const auto* at = tree.getNode(block)->getIDom();
           at != nullptr && loop.contains(at->getBlock()); at = at->getIDom()) {
        if (loop.isLoopExiting(at->getBlock()) || PassesAlways(loop, *block, tree)) continue;
        slice.set_union(Slice(ConditionOf(*at->getBlock()), &loop, tree));
      }
      AddTests(slice);
      const auto* test = llvm::dyn_cast<llvm::CmpInst>(ConditionOf(*block));
      if (test == nullptr || !loop.contains(test)) tests_.insert(block->getTerminator());
      const bool counts = test != nullptr && PassesAlways(loop, *block, tree) &&
                          llvm::any_of(test->operands(), [&](const llvm::Use& side) {
                            return Counts(side.get(), loop);
                          });
      depends_on_memory |= !counts && llvm::any_of(slice, ComesFromOutside);
      loads_in_place |= !counts && LoadsInPlace(slice, loop, tree);
    }
    llvm::SmallPtrSet<llvm::Function*, 8> visited;
    const auto reads_anew = [&](llvm::BasicBlock* block) {
      return llvm::any_of(*block, [&](llvm::Instruction& own) { return ReadsAnew(own, visited); });
    };
    return loads_in_place || (depends_on_memory && llvm::any_of(loop.blocks(), reads_anew));
  }

  static bool PassesAlways(const llvm::Loop& loop, const llvm::BasicBlock& block,
                           const llvm::DominatorTree& tree) {
    return llvm::all_of(llvm::predecessors(loop.getHeader()), [&](const llvm::BasicBlock* latch) {
      return !loop.contains(latch) || tree.dominates(&block, latch);
    });
  }

  void AddLoopsOf(llvm::Function& function) {
    llvm::DominatorTree tree(function);
    llvm::LoopInfo loops(tree);
    std::vector<llvm::Loop*> suspects;
    for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
      if (AddExitsOf(*loop, tree) && !WalksLinks(*loop, tree)) suspects.push_back(loop);
    }
    for (llvm::Loop* loop : suspects) MarkBounds(*loop, tree, loops);
    may_wait_ |= !suspects.empty();
  }

  llvm::Module& module_;
  Instructions tests_;                        // Comparisons, and branches on what is none.
  llvm::SetVector<llvm::Function*> callees_;  // Whose results they test.
  bool may_wait_ = false;
};

}  // namespace

LoopTests MarkLoops(llvm::Module& module) { return Loops(module).tests(); }

// The calls are made only while some core runs a trial.
void ReportTests(llvm::Module& module, const LoopTests& tests) {
  if (tests.empty()) return;
  llvm::IRBuilder<> builder(module.getContext());
  llvm::Constant* trials = module.getOrInsertGlobal("__npusan_trials", builder.getInt32Ty());
  const auto bits = [&](llvm::Value* value) -> llvm::Value* {
    llvm::Type* type = value->getType();
    if (!type->isIntOrPtrTy() && !type->isFloatingPointTy()) return builder.getInt64(0);
    llvm::Type* whole = builder.getIntNTy(module.getDataLayout().getTypeSizeInBits(type));
    return builder.CreateZExtOrTrunc(
        builder.CreateBitOrPointerCast(builder.CreateFreeze(value), whole), builder.getInt64Ty());
  };
  uint32_t number = 0;
  for (llvm::Value* kept : tests) {
    auto* test = llvm::cast_or_null<llvm::Instruction>(kept);
    if (test == nullptr) continue;
    builder.SetInsertPoint(test);
    llvm::LoadInst* count = builder.CreateLoad(builder.getInt32Ty(), trials);
    count->setAtomic(llvm::AtomicOrdering::Monotonic);
    builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(
        builder.CreateIsNotNull(count), test, false,
        llvm::MDBuilder(module.getContext()).createUnlikelyBranchWeights()));
    Call(builder, "__npusan_test",
         {builder.getInt32(++number), bits(test->getOperand(0)),
          llvm::isa<llvm::CmpInst>(test) ? bits(test->getOperand(1)) : builder.getInt64(0)});
  }
  MarkAsPolling(module);
}

void MarkAsPolling(llvm::Module& module) {
  llvm::Constant* byte = llvm::ConstantInt::get(llvm::Type::getInt8Ty(module.getContext()), 1);
  auto* marker =
      llvm::cast<llvm::GlobalVariable>(module.getOrInsertGlobal("npusan.polls", byte->getType()));
  marker->setInitializer(byte);
  marker->setLinkage(llvm::GlobalValue::InternalLinkage);
  marker->setSection(abi::kPollsSection);
  llvm::appendToUsed(module, {marker});
}

}  // namespace npusan::plugin
