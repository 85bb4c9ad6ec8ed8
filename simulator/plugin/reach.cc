// What each kernel's code can get to, which is the evidence for its type.
#include "common/isa/hardware.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "simulator/plugin/plugin.h"
#include "simulator/plugin/values.h"

namespace npusan::plugin {
namespace {

constexpr uint64_t kWorkspaceFlag = 15;
constexpr uint64_t kPairMode = 2;  // Of a signal between a cube core and its vector cores.

bool BelongsTo(bool cube, Space space) {
  return space > Space::kGm && (space == Space::kUb) != cube;
}

// DataCopy keeps a branch to such copies if the optimizer loses track of a UB tensor's position.
// An operator that really works on a cube core also reads what they fill.
bool OnlyFills(Space target) {
  return target == Space::kL1 || target == Space::kBias || target == Space::kFixpipe;
}

std::optional<uint64_t> Constant(const llvm::CallBase& call, unsigned operand) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(operand));
  return constant == nullptr ? std::nullopt : std::optional(constant->getZExtValue());
}

// Whether some caller spells the flag as the Matmul library does. One that the kernel computes is
// the user's own, whose signal the entry must not give.
bool IsWorkspaceFlag(const llvm::Value* flag, const llvm::SetVector<llvm::GlobalObject*>& reached,
                     int depth = 0) {
  constexpr int kDeepest = 8;
  const auto follow = [&](const llvm::Value* from) {
    return depth < kDeepest && IsWorkspaceFlag(from, reached, depth + 1);
  };
  if (const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(flag)) {
    return constant->getZExtValue() == kWorkspaceFlag;
  }
  if (const auto* cast = llvm::dyn_cast<llvm::CastInst>(flag)) return follow(cast->getOperand(0));
  const auto* parameter = llvm::dyn_cast<llvm::Argument>(flag);
  return parameter != nullptr &&
         llvm::any_of(parameter->getParent()->users(), [&](const llvm::User* user) {
           const auto* call = llvm::dyn_cast<llvm::CallBase>(user);
           return call != nullptr && call->getCalledFunction() == parameter->getParent() &&
                  reached.contains(const_cast<llvm::Function*>(call->getFunction())) &&
                  follow(call->getArgOperand(parameter->getArgNo()));
         });
}

// Returns whether the function may wait for the workspace flag.
bool AddFacts(llvm::Function& function, const llvm::SetVector<llvm::GlobalObject*>& reached,
              bool for_cube, KernelFacts& facts) {
  bool may_wait = false;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    if (const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&instruction)) {
      const unsigned space = pointer->getType()->getPointerAddressSpace();
      facts.uses_own_unit |= IsOnChip(space) && BelongsTo(for_cube, static_cast<Space>(space));
    }
    const std::optional<Op> op = IssuedOp(&instruction);
    if (!op) continue;
    const auto& call = llvm::cast<llvm::CallBase>(instruction);
    const auto [target, source] = SpacesOf(*op);
    if (facts.has_workspace && OnlyFills(target)) continue;
    facts.uses_own_unit |= BelongsTo(for_cube, target) || BelongsTo(for_cube, source);
    if (op == Op::ffts_cross_core_sync) {
      facts.meets_other_kind |= (Constant(call, 2).value_or(0) >> 4 & 3) == kPairMode;
    } else if (op == Op::wait_flag_dev) {
      may_wait |= IsWorkspaceFlag(call.getArgOperand(1), reached);
    }
  }
  return may_wait;
}

void AddGlobals(llvm::User& user, llvm::SetVector<llvm::GlobalObject*>& reached) {
  for (llvm::Value* operand : user.operand_values()) {
    if (auto* global = llvm::dyn_cast<llvm::GlobalObject>(operand)) {
      reached.insert(global);
    } else if (auto* constant = llvm::dyn_cast<llvm::Constant>(operand)) {
      AddGlobals(*constant, reached);
    }
  }
}

}  // namespace

llvm::SetVector<llvm::GlobalObject*> Reached(llvm::Function& root) {
  llvm::SetVector<llvm::GlobalObject*> reached;
  reached.insert(&root);
  for (size_t next = 0; next < reached.size(); ++next) {
    if (auto* function = llvm::dyn_cast<llvm::Function>(reached[next])) {
      for (llvm::Instruction& user : llvm::instructions(*function)) AddGlobals(user, reached);
    } else {
      AddGlobals(*reached[next], reached);
    }
  }
  return reached;
}

void AddReachedFacts(llvm::Module& module, bool for_cube, std::vector<KernelFacts>& kernels) {
  for (KernelFacts& facts : kernels) {
    // The optimizer drops a kernel that does nothing on this kind of core.
    llvm::Function* kernel = module.getFunction(facts.kernel.name);
    if (kernel == nullptr) continue;
    bool may_wait = false;
    const auto reached = Reached(*kernel);
    for (llvm::GlobalObject* global : reached) {
      if (auto* function = llvm::dyn_cast<llvm::Function>(global)) {
        may_wait |= AddFacts(*function, reached, for_cube, facts);
      }
    }
    if (for_cube || !facts.has_workspace || !may_wait) continue;
    facts.meets_other_kind = true;
    llvm::Constant* mark = llvm::ConstantInt::getTrue(module.getContext());
    module.insertGlobalVariable(new llvm::GlobalVariable(mark->getType(), true,
                                                         llvm::GlobalValue::ExternalLinkage, mark,
                                                         WorkspaceWaitSymbol(facts.kernel.name)));
  }
}

}  // namespace npusan::plugin
