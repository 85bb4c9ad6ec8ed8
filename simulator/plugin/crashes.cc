// What would kill the simulator's process ends only its kernel, at its own line.
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "simulator/plugin/plugin.h"

namespace npusan::plugin {
namespace {

// Frames below this size fit into the stack's reserve, unless they recur.
constexpr uint64_t kSmallFrameBytes = 4096;

void CallBefore(llvm::Instruction& place, llvm::DebugLoc location, const char* name,
                llvm::Value* argument) {
  llvm::IRBuilder<> builder(&place);
  llvm::DISubprogram* function = place.getFunction()->getSubprogram();
  if ((!location || location.getLine() == 0) && function != nullptr) {
    location = llvm::DILocation::get(place.getContext(), function->getLine(), 0, function);
  }
  builder.SetCurrentDebugLocation(location);
  llvm::CallInst* call = builder.CreateCall(
      place.getModule()->getOrInsertFunction(name, builder.getVoidTy(), argument->getType()),
      argument);
  call->setCannotMerge();
  call->setDoesNotThrow();
}

void CrashBefore(llvm::Instruction& place, const std::string& cause) {
  CallBefore(place, LocationOf(place), "__npusan_crash",
             llvm::IRBuilder<>(&place).CreateGlobalString(cause));
}

// Empty unless the call leaves the kernel for good.
std::string CauseOf(const llvm::CallBase& call) {
  const llvm::Function* callee = call.getCalledFunction();
  if (callee == nullptr || !callee->isDeclaration()) return "";
  const llvm::StringRef name = callee->getName();
  if (callee->isIntrinsic()) return name.ends_with("trap") ? "its trap" : "";
  if (name.starts_with("__npusan_") || !call.doesNotReturn()) return "";
  if (name == "__cxa_throw" || name.contains("__throw_")) return "its exception";
  return "its call of " + llvm::demangle(name);
}

// Where the source declares a local variable.
llvm::DebugLoc DeclarationOf(const llvm::AllocaInst& variable) {
  for (const llvm::User* user : variable.users()) {
    const auto* start = llvm::dyn_cast<llvm::IntrinsicInst>(user);
    if (start != nullptr && start->getIntrinsicID() == llvm::Intrinsic::lifetime_start) {
      return start->getDebugLoc();
    }
  }
  return variable.getDebugLoc();
}

void CheckStack(llvm::Function& function, bool may_recur) {
  const llvm::DataLayout& layout = function.getDataLayout();
  uint64_t bytes = 0, most = 0;
  llvm::DebugLoc largest;
  std::vector<llvm::AllocaInst*> variables;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (variable == nullptr) continue;
    if (variable->isStaticAlloca()) {
      const uint64_t size = variable->getAllocationSize(layout).value_or(llvm::TypeSize::getZero());
      bytes += size;
      variables.push_back(variable);
      if (size > std::exchange(most, std::max(most, size))) largest = DeclarationOf(*variable);
      continue;
    }
    llvm::IRBuilder<> builder(variable);
    llvm::Value* count = builder.CreateZExtOrTrunc(variable->getArraySize(), builder.getInt64Ty());
    CallBefore(*variable, LocationOf(*variable), "__npusan_need_stack",
               builder.CreateMul(
                   count, builder.getInt64(layout.getTypeAllocSize(variable->getAllocatedType()))));
  }
  const bool is_large = bytes > kSmallFrameBytes;
  if (!is_large && !may_recur) return;
  llvm::Instruction& start = function.front().front();
  llvm::IRBuilder<> builder(&start);
  CallBefore(start, is_large ? largest : llvm::DebugLoc(), "__npusan_need_stack",
             builder.getInt64(bytes));
  if (!is_large) return;
  // The prologue allocates variables of a known size before any check, so their sizes are hidden.
  for (llvm::AllocaInst* variable : variables) {
    builder.SetInsertPoint(variable);
    llvm::Value* count = variable->getArraySize();
    auto* identity = llvm::FunctionType::get(count->getType(), count->getType(), false);
    variable->setOperand(
        0, builder.CreateCall(llvm::InlineAsm::get(identity, "", "=r,0", true), count));
  }
}

}  // namespace

void RouteCrashes(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      const std::string cause = call == nullptr ? "" : CauseOf(*call);
      if (!cause.empty()) CrashBefore(instruction, cause);
    }
  }
}

void GuardStacksAndDeadEnds(llvm::Module& module) {
  llvm::SmallPtrSet<const llvm::Function*, 8> recursive;
  llvm::CallGraph graph(module);
  for (auto group = llvm::scc_begin(&graph); !group.isAtEnd(); ++group) {
    if (!group.hasCycle()) continue;
    for (const llvm::CallGraphNode* node : *group) recursive.insert(node->getFunction());
  }
  for (llvm::Function& function : module) {
    if (function.isDeclaration() || function.hasFnAttribute("npusan.entry")) continue;
    for (llvm::BasicBlock& block : function) {
      // A switch that covers all its cases has a lone one, and needs no range check because of it.
      const bool is_lone = block.size() == 1 && !block.isEntryBlock();
      if (llvm::isa<llvm::UnreachableInst>(block.back()) && !is_lone) {
        CrashBefore(block.back(), "code whose behaviour is undefined, such as a missing return,");
      }
    }
    CheckStack(function, recursive.contains(&function) || function.hasAddressTaken());
  }
}

}  // namespace npusan::plugin
