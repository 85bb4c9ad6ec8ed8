// What each kernel's code can get to: the evidence for its type, and its on-chip arrays.
#include "common/isa/hardware.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "simulator/include/npusan/device_abi.h"
#include "simulator/plugin/plugin.h"

namespace npusan::plugin {
namespace {

constexpr uint64_t kWorkspaceFlag = 15;
constexpr uint64_t kPairMode = 2;  // Of a signal between a cube core and its vector cores.
constexpr uint64_t kArrayAlignment = 32;

struct Row {
  uint32_t id;
  llvm::StringLiteral name;
  Space target;
  Space source;
};

constexpr Row kInstructions[] = {
#define NPUSAN_INSTRUCTION(id, name, pipe, form, effect, target, source, bits) \
  {id, #name, Space::k##target, Space::k##source},
#include "common/isa/instructions.def"
#undef NPUSAN_INSTRUCTION
};

bool BelongsTo(bool cube, Space space) {
  return space > Space::kGm && (space == Space::kUb) != cube;
}

bool IsOnChip(unsigned address_space) {
  return address_space > Index(Space::kGm) && address_space <= abi::kLastAddressSpace;
}

std::optional<uint64_t> Constant(const llvm::CallBase& call, unsigned operand) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(operand));
  return constant == nullptr ? std::nullopt : std::optional(constant->getZExtValue());
}

const Row* IssuedBy(const llvm::CallBase& call) {
  const llvm::Function* callee = call.getCalledFunction();
  if (callee == nullptr || callee->getName() != "__npusan_issue") return nullptr;
  const uint64_t id = Constant(call, 0).value_or(0) & 0xffff;
  const Row* row = llvm::find_if(kInstructions, [id](const Row& row) { return row.id == id; });
  return row == std::end(kInstructions) ? nullptr : row;
}

// Returns whether the function may wait for the workspace flag.
bool AddFacts(llvm::Function& function, bool for_cube, KernelFacts& facts) {
  bool may_wait = false;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    if (const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&instruction)) {
      const unsigned space = pointer->getType()->getPointerAddressSpace();
      facts.uses_own_unit |= IsOnChip(space) && BelongsTo(for_cube, static_cast<Space>(space));
    }
    const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    const Row* row = call == nullptr ? nullptr : IssuedBy(*call);
    if (row == nullptr) continue;
    facts.uses_own_unit |= BelongsTo(for_cube, row->target) || BelongsTo(for_cube, row->source);
    if (row->name == "ffts_cross_core_sync") {
      facts.meets_other_kind |= (Constant(*call, 2).value_or(0) >> 4 & 3) == kPairMode;
    } else if (row->name == "wait_flag_dev") {
      may_wait |= Constant(*call, 1).value_or(kWorkspaceFlag) == kWorkspaceFlag;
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
    for (llvm::GlobalObject* global : Reached(*kernel)) {
      if (auto* function = llvm::dyn_cast<llvm::Function>(global)) {
        may_wait |= AddFacts(*function, for_cube, facts);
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

// The arrays of one kernel follow each other from address 0, and those of different kernels may
// share addresses. An `extern` array, which has no size, takes what is left.
void PlaceOnChipArrays(llvm::Module& module, const std::vector<Kernel>& kernels) {
  std::vector<llvm::GlobalVariable*> arrays;
  for (const bool is_extern : {false, true}) {
    for (llvm::GlobalVariable& global : module.globals()) {
      if (IsOnChip(global.getAddressSpace()) && global.isDeclaration() == is_extern) {
        arrays.push_back(&global);
      }
    }
  }
  if (arrays.empty()) return;
  struct Owner {
    llvm::SetVector<llvm::GlobalObject*> reached;
    std::array<uint64_t, kSpaceCount> used{};
  };
  std::vector<Owner> owners;
  owners.reserve(kernels.size());
  for (const Kernel& kernel : kernels) owners.push_back({Reached(*kernel.function)});
  for (llvm::GlobalVariable* array : arrays) {
    const unsigned space = array->getAddressSpace();
    auto users = llvm::make_filter_range(
        owners, [array](const Owner& owner) { return owner.reached.contains(array); });
    uint64_t address = 0;
    for (const Owner& user : users) address = std::max(address, user.used[space]);
    address = llvm::alignTo(address, std::max(kArrayAlignment, array->getAlignment()));
    for (Owner& user : users) {
      user.used[space] = address + module.getDataLayout().getTypeAllocSize(array->getValueType());
    }
    array->replaceAllUsesWith(llvm::ConstantExpr::getIntToPtr(
        llvm::ConstantInt::get(llvm::Type::getInt64Ty(module.getContext()), address),
        array->getType()));
    array->eraseFromParent();
  }
}

}  // namespace npusan::plugin
