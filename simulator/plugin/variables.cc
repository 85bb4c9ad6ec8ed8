// A kernel's variables of static storage. A core may go on in another of the host's threads, and
// may run beside other cores, so those of one core cannot be thread-locals, and those of all cores
// need it to be alone.
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ReplaceConstant.h"
#include "simulator/plugin/plugin.h"

namespace npusan::plugin {
namespace {

const llvm::Value* PlaceOf(const llvm::Instruction& access) {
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

}  // namespace

void GuardSharedVariables(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& access : llvm::instructions(function)) {
      if (const llvm::Value* place = PlaceOf(access); place == nullptr || !IsShared(place))
        continue;
      llvm::IRBuilder<> builder(&access);
      builder.CreateCall(module.getOrInsertFunction("__npusan_rejoin", builder.getVoidTy()));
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
