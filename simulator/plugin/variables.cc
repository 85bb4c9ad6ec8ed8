// A kernel's variables of static storage. Arrays in on-chip buffers get their addresses. A core may
// go on in another of the host's threads, and may run beside other cores, so the variables of one
// core cannot be thread-locals, and those of all cores need it to be alone.
#include "common/isa/hardware.h"
#include "common/isa/tensor_forms.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ReplaceConstant.h"
#include "simulator/include/npusan/device_abi.h"
#include "simulator/plugin/plugin.h"

namespace npusan::plugin {
namespace {

constexpr uint64_t kArrayAlignment = 32;

const llvm::Value* PointerOf(const llvm::Instruction& access) {
  if (const auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&access)) return block->getRawDest();
  if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(access)) return access.getOperand(0);
  return llvm::getLoadStorePointerOperand(&access);
}

bool IsShared(const llvm::Value* pointer) {
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(pointer, objects);
  return llvm::any_of(objects, [](const llvm::Value* object) {
    const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(object);
    return variable != nullptr && !variable->isConstant() && !variable->isThreadLocal();
  });
}

// Lays the variables out as one constant, of which each core gets a copy.
llvm::GlobalVariable* Gather(llvm::Module& module,
                             llvm::MapVector<llvm::Constant*, uint64_t>& offsets) {
  const llvm::DataLayout& layout = module.getDataLayout();
  std::vector<llvm::Constant*> fields;
  uint64_t end = 0;
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (!variable.isThreadLocal() || variable.isDeclaration()) continue;
    const uint64_t offset = offsets[&variable] = alignTo(end, layout.getPreferredAlign(&variable));
    fields.push_back(llvm::Constant::getNullValue(
        llvm::ArrayType::get(llvm::Type::getInt8Ty(module.getContext()), offset - end)));
    fields.push_back(variable.getInitializer());
    end = offset + layout.getTypeAllocSize(variable.getValueType());
  }
  llvm::Constant* initial = llvm::ConstantStruct::getAnon(module.getContext(), fields, true);
  return new llvm::GlobalVariable(module, initial->getType(), true,
                                  llvm::GlobalValue::InternalLinkage, initial, "npusan.locals");
}

// Declares the array at the start of `function`, and returns a pointer that carries its bounds.
llvm::Value* TaggedStart(const llvm::GlobalVariable& array, uint64_t address,
                         llvm::Function& function) {
  llvm::Module& module = *function.getParent();
  llvm::IRBuilder<> builder(&*function.front().getFirstNonPHIOrDbgOrAlloca());
  if (llvm::DISubprogram* scope = function.getSubprogram()) {
    builder.SetCurrentDebugLocation(
        llvm::DILocation::get(module.getContext(), scope->getLine(), 0, scope));
  }
  const auto call = [&](const char* name, llvm::Type* result, llvm::ArrayRef<llvm::Value*> values) {
    const auto types = llvm::map_to_vector(values, [](auto* value) { return value->getType(); });
    return builder.CreateCall(
        module.getOrInsertFunction(name, llvm::FunctionType::get(result, types, false)), values);
  };
  const uint64_t bytes = module.getDataLayout().getTypeAllocSize(array.getValueType());
  llvm::Value* null = llvm::ConstantPointerNull::get(builder.getPtrTy());
  llvm::Value* origin = call(
      "__npusan_declare", builder.getInt32Ty(),
      {null, builder.getInt32(Index(BufferKind::kArray)), builder.getInt32(array.getAddressSpace()),
       builder.getInt64(address), builder.getInt64(bytes), null});
  llvm::Value* tag =
      call("__npusan_view", builder.getInt64Ty(),
           {origin, builder.getInt32(address), builder.getInt32(bytes), builder.getInt32(0)});
  return builder.CreateIntToPtr(builder.CreateAdd(tag, builder.getInt64(address)), array.getType());
}

void TagUses(llvm::GlobalVariable& array, uint64_t address) {
  llvm::convertUsersOfConstantsToInstructions({&array});
  llvm::DenseMap<llvm::Function*, llvm::Value*> starts;
  for (llvm::Use& use : llvm::make_early_inc_range(array.uses())) {
    auto* user = llvm::dyn_cast<llvm::Instruction>(use.getUser());
    if (user == nullptr) continue;
    llvm::Value*& start = starts[user->getFunction()];
    if (start == nullptr) start = TaggedStart(array, address, *user->getFunction());
    use.set(start);
  }
}

}  // namespace

bool IsOnChip(unsigned address_space) {
  return address_space > Index(Space::kGm) && address_space <= abi::kLastAddressSpace;
}

// The arrays of one kernel follow each other from address 0, and those of different kernels may
// share addresses. An `extern` array, which has no size, takes what is left.
void PlaceOnChipArrays(llvm::Module& module, const std::vector<Kernel>& kernels, bool tags) {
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
    if (tags && !array->isDeclaration()) TagUses(*array, address);
    array->replaceAllUsesWith(llvm::ConstantExpr::getIntToPtr(
        llvm::ConstantInt::get(llvm::Type::getInt64Ty(module.getContext()), address),
        array->getType()));
    array->eraseFromParent();
  }
}

void GuardSharedVariables(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& access : llvm::instructions(function)) {
      if (const llvm::Value* pointer = PointerOf(access); pointer == nullptr || !IsShared(pointer))
        continue;
      llvm::IRBuilder<> builder(&access);
      builder.CreateCall(
          module.getOrInsertFunction("__npusan_rejoin", builder.getVoidTy(), builder.getInt32Ty()),
          builder.getInt32(llvm::isa<llvm::LoadInst>(access) ? 0 : 1));
    }
  }
}

void LowerBlockLocals(llvm::Module& module) {
  // A core's variables end with its kernel, and no destructor runs then.
  if (llvm::Function* at_exit = module.getFunction("__cxa_thread_atexit")) {
    llvm::IRBuilder<> builder(llvm::BasicBlock::Create(module.getContext(), "", at_exit));
    builder.CreateRet(builder.getInt32(0));
    at_exit->setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  llvm::MapVector<llvm::Constant*, uint64_t> offsets;
  llvm::GlobalVariable* initial = Gather(module, offsets);
  llvm::convertUsersOfConstantsToInstructions(llvm::to_vector(llvm::make_first_range(offsets)));
  const uint64_t bytes = module.getDataLayout().getTypeAllocSize(initial->getValueType());
  llvm::DenseMap<llvm::Function*, llvm::Instruction*> bases;
  for (const auto& [variable, offset] : offsets) {
    for (llvm::Use& use : llvm::make_early_inc_range(variable->uses())) {
      auto* user = llvm::dyn_cast<llvm::Instruction>(use.getUser());
      if (user == nullptr) continue;
      llvm::IRBuilder<> builder(&*user->getFunction()->front().getFirstInsertionPt());
      llvm::Instruction*& base = bases[user->getFunction()];
      if (base == nullptr) {
        base = builder.CreateCall(
            module.getOrInsertFunction("__npusan_block_locals", builder.getPtrTy(),
                                       builder.getPtrTy(), builder.getInt64Ty()),
            {initial, builder.getInt64(bytes)});
      }
      builder.SetInsertPoint(base->getNextNode());
      llvm::Value* address = builder.CreateConstGEP1_64(builder.getInt8Ty(), base, offset);
      const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(user);
      if (intrinsic != nullptr &&
          intrinsic->getIntrinsicID() == llvm::Intrinsic::threadlocal_address) {
        user->replaceAllUsesWith(address);
        user->eraseFromParent();
      } else {
        use.set(address);
      }
    }
  }
}

}  // namespace npusan::plugin
