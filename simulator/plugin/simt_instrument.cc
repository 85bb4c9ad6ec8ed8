// Routes the loads and stores of SIMT threads through the simulator, with what the code around
// each says about it.
#include "common/isa/simt_forms.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "simulator/include/npusan/simt_abi.h"
#include "simulator/plugin/simt.h"
#include "simulator/plugin/values.h"

namespace npusan::plugin {
namespace {

using Flags = llvm::DenseMap<const llvm::Instruction*, uint32_t>;

bool IsAtomic(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  return call != nullptr && call->getCalledOperand()->getName() == "__npusan_simt_atomic";
}

bool SeesOthers(const llvm::Instruction& instruction) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
  return IsAtomic(instruction) || (load != nullptr && !load->isSimple());
}

// The polls whose values are all that a loop stores at the address of `load`. One thread shares
// what it has read in this way.
std::vector<llvm::Value*> SharedPolls(const llvm::LoadInst& load, const llvm::Loop& loop) {
  std::vector<llvm::Value*> polls;
  for (llvm::BasicBlock* block : loop.blocks()) {
    for (llvm::Instruction& other : *block) {
      auto* store = llvm::dyn_cast<llvm::StoreInst>(&other);
      if (store == nullptr || store->getPointerOperand() != load.getPointerOperand()) continue;
      auto* source = llvm::dyn_cast<llvm::Instruction>(store->getValueOperand());
      while (source != nullptr &&
             (source->isCast() ||
              (llvm::isa<llvm::CmpInst>(source) && loop.isLoopInvariant(source->getOperand(1))))) {
        source = llvm::dyn_cast<llvm::Instruction>(source->getOperand(0));
      }
      if (source == nullptr || !SeesOthers(*source)) return {};
      polls.push_back(source);
    }
  }
  return polls;
}

// The instructions of a loop that decide when it ends, as far back as its polls.
llvm::SetVector<llvm::Instruction*> Deciders(const llvm::Loop& loop,
                                             const llvm::DominatorTree& tree) {
  llvm::SetVector<llvm::Instruction*> found;
  const auto add = [&](llvm::Value* value) {
    auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
    if (instruction != nullptr && loop.contains(instruction)) found.insert(instruction);
  };
  llvm::SmallVector<llvm::BasicBlock*> exiting;
  loop.getExitingBlocks(exiting);
  for (llvm::BasicBlock* block : exiting) add(block->getTerminator());
  for (size_t next = 0; next < found.size(); ++next) {
    llvm::Instruction* instruction = found[next];
    if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(instruction)) {
      llvm::for_each(SharedPolls(*load, loop), add);
    }
    if (SeesOthers(*instruction)) continue;
    for (llvm::Value* operand : instruction->operands()) add(operand);
    if (llvm::isa<llvm::PHINode>(instruction)) {
      add(tree.getNode(instruction->getParent())->getIDom()->getBlock()->getTerminator());
    }
  }
  return found;
}

void FlagPolls(llvm::Function& function, Flags& flags) {
  const llvm::DominatorTree tree(function);
  const llvm::LoopInfo loops(tree);
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    const auto deciders = Deciders(*loop, tree);
    if (llvm::none_of(deciders, [](const auto* one) { return SeesOthers(*one); })) continue;
    const bool counts = llvm::any_of(deciders, [&](const llvm::Instruction* step) {
      const auto* counter =
          step->isBinaryOp() ? llvm::dyn_cast<llvm::PHINode>(step->getOperand(0)) : nullptr;
      return counter != nullptr && !step->getType()->isIntegerTy(1) &&
             llvm::is_contained(counter->incoming_values(), step);
    });
    for (const llvm::Instruction* poll : deciders) {
      if (!SeesOthers(*poll)) continue;
      const bool is_own = loops.getLoopFor(poll->getParent()) == loop;
      flags[poll] |= kPolling | (is_own && !counts ? abi::kSimtMayNeverEnd : 0);
    }
    for (llvm::BasicBlock* before : llvm::predecessors(loop->getHeader())) {
      if (loop->contains(before)) continue;
      llvm::IRBuilder<> builder(before->getTerminator());
      builder.CreateCall(function.getParent()->getOrInsertFunction(
          "__npusan_simt_enter_polling_loop", builder.getVoidTy()));
    }
  }
}

// Whether a store may hand its value to a later load: it goes to a variable or to UB, or its
// function loads from the same array.
bool MayBeReadBack(const llvm::StoreInst& store) {
  const llvm::Value* array = llvm::getUnderlyingObject(store.getPointerOperand());
  const auto* parameter = llvm::dyn_cast<llvm::Argument>(array);
  const auto is_entry = [](const llvm::User* user) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(user);
    return call != nullptr && call->getFunction()->hasFnAttribute("npusan.entry");
  };
  return parameter == nullptr || parameter->hasByValAttr() ||
         llvm::none_of(parameter->getParent()->users(), is_entry) ||
         llvm::any_of(llvm::instructions(*store.getFunction()),
                      [&](const llvm::Instruction& other) {
                        const auto* load = llvm::dyn_cast<llvm::LoadInst>(&other);
                        return load != nullptr &&
                               llvm::getUnderlyingObject(load->getPointerOperand()) == array;
                      });
}

bool DrawsTicket(const llvm::Instruction& read) {
  if (!IsAtomic(read)) return false;
  const auto* flags = llvm::dyn_cast<llvm::ConstantInt>(read.getOperand(1));
  const auto* step = llvm::dyn_cast<llvm::ConstantInt>(read.getOperand(3));
  if (flags == nullptr) return false;
  const auto operation = abi::Atomic(flags->getZExtValue() >> abi::kSimtOperationShift & 0xf);
  return operation == abi::Atomic::kInc ||
         (operation == abi::Atomic::kAdd && step != nullptr && !step->isZero());
}

// Whether a value may decide what a thread does, or where. One that only ends in GM does not, nor
// does a ticket that only picks a place to write, since the thread goes on whichever it has drawn.
bool MayDecide(llvm::Instruction& read) {
  const bool is_ticket = DrawsTicket(read);
  llvm::SetVector<llvm::Value*> values;
  values.insert(&read);
  for (size_t next = 0; next < values.size(); ++next) {
    for (const llvm::Use& use : values[next]->uses()) {
      auto* user = llvm::cast<llvm::Instruction>(use.getUser());
      if (auto* store = llvm::dyn_cast<llvm::StoreInst>(user)) {
        if (use.getOperandNo() != 0 ? !is_ticket : MayBeReadBack(*store)) return true;
      } else if (user->isTerminator() || user->mayReadOrWriteMemory()) {
        return true;
      } else {
        values.insert(user);
      }
    }
  }
  return false;
}

void FlagBlindReads(llvm::Function& function, Flags& flags) {
  for (llvm::Instruction& read : llvm::instructions(function)) {
    if (SeesOthers(read) && !MayDecide(read)) flags[&read] |= kBlind;
  }
}

// The optimized code no longer knows which integers are signed.
uint32_t TypeFlags(const llvm::Type& type) {
  const Type known = type.isFloatTy()       ? Type::kF32
                     : type.isHalfTy()      ? Type::kF16
                     : type.isBFloatTy()    ? Type::kBf16
                     : type.isIntegerTy(8)  ? Type::kU8
                     : type.isIntegerTy(16) ? Type::kU16
                     : type.isIntegerTy(32) ? Type::kU32
                     : type.isIntegerTy(64) ? Type::kU64
                                            : Type::kNone;
  return Index(known) << abi::kSimtTypeShift;
}

void Route(llvm::Instruction& access, unsigned operand, llvm::Value* bytes, llvm::Align alignment,
           uint32_t flags) {
  constexpr uint64_t kWidestAccess = 16;
  llvm::Value* pointer = access.getOperand(operand);
  if (IsPrivate(pointer)) return;
  llvm::IRBuilder<> builder(&access);
  builder.SetCurrentDebugLocation(LocationOf(access));
  llvm::Type* word = builder.getInt64Ty();
  llvm::CallInst* call = builder.CreateCall(
      access.getModule()->getOrInsertFunction("__npusan_simt_access", builder.getPtrTy(), word,
                                              word, builder.getInt32Ty()),
      {builder.CreatePtrToInt(pointer, word), builder.CreateZExt(bytes, word),
       builder.getInt32(flags | std::min(alignment.value(), kWidestAccess)
                                    << abi::kSimtAlignmentShift)});
  call->setCannotMerge();
  access.setOperand(operand, call);
}

void RouteValue(llvm::Instruction& access, unsigned operand, uint32_t flags) {
  llvm::Type* type = llvm::getLoadStoreType(&access);
  Route(access, operand,
        llvm::ConstantInt::get(llvm::Type::getInt64Ty(access.getContext()),
                               access.getDataLayout().getTypeStoreSize(type)),
        llvm::getLoadStoreAlignment(&access), flags | TypeFlags(*type));
}

bool IsOnlyStored(const llvm::LoadInst& load) {
  return llvm::all_of(load.uses(), [](const llvm::Use& use) {
    return llvm::isa<llvm::StoreInst>(use.getUser()) && use.getOperandNo() == 0;
  });
}

// Gives each store of a loaded value the number of copying loads from that one on, so that
// undefined bytes can be followed. Within a basic block the count is the same for every thread.
void FlagCopies(llvm::BasicBlock& block, Flags& flags) {
  constexpr uint32_t kOldest = 15;
  std::vector<const llvm::Value*> loads;
  for (llvm::Instruction& access : block) {
    const llvm::Value* stored = nullptr;
    if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&access)) {
      if (IsOnlyStored(*load) && !IsPrivate(load->getPointerOperand())) loads.push_back(load);
    } else if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&access)) {
      stored = store->getValueOperand();
    } else if (const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&access)) {
      if (!IsPrivate(copy->getRawSource())) loads.push_back(stored = copy);
    } else if (llvm::isa<llvm::CallBase>(access) && !llvm::isa<llvm::IntrinsicInst>(access) &&
               !llvm::cast<llvm::CallBase>(access).getCalledOperand()->getName().starts_with(
                   "__npusan_simt_")) {
      loads.clear();
    }
    const uint32_t age = loads.end() - llvm::find(loads, stored);
    if (age != 0 && age <= kOldest) flags[&access] |= age << abi::kSimtOperationShift;
  }
}

// These functions of the C library store a 4-byte result through each of their pointers.
bool StoresResults(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  return call != nullptr &&
         llvm::is_contained<llvm::StringRef>({"sincosf", "modff", "frexpf", "remquof"},
                                             call->getCalledOperand()->getName());
}

void RouteResults(llvm::CallBase& call) {
  constexpr uint64_t kBytes = 4;
  for (unsigned index = 0; index < call.arg_size(); ++index) {
    if (!call.getArgOperand(index)->getType()->isPointerTy()) continue;
    Route(call, index, llvm::ConstantInt::get(llvm::Type::getInt64Ty(call.getContext()), kBytes),
          llvm::Align(kBytes), abi::kSimtStore);
  }
}

// The host's code must not count on an alignment that the kernel fails to keep.
void Instrument(llvm::Instruction& access, uint32_t flags) {
  const llvm::Align any;
  if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&access)) {
    RouteValue(access, 0,
               flags | (load->isSimple() ? 0 : kVolatile) | (IsOnlyStored(*load) ? kCopying : 0));
    if (!load->isAtomic()) load->setAlignment(any);
  } else if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&access)) {
    RouteValue(access, 1, flags | abi::kSimtStore | (store->isSimple() ? 0 : kVolatile));
    if (!store->isAtomic()) store->setAlignment(any);
  } else if (auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&access)) {
    if (auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(block)) {
      Route(access, 1, block->getLength(), copy->getSourceAlign().valueOrOne(), kCopying);
      copy->setSourceAlignment(any);
    }
    Route(access, 0, block->getLength(), block->getDestAlign().valueOrOne(),
          flags | abi::kSimtStore);
    block->setDestAlignment(any);
  } else if (StoresResults(access)) {
    RouteResults(llvm::cast<llvm::CallBase>(access));
  } else if (IsAtomic(access)) {
    llvm::IRBuilder<> builder(&access);
    access.setOperand(1, builder.CreateOr(access.getOperand(1), flags));
  } else if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(access) &&
             !IsPrivate(access.getOperand(0))) {
    access.getContext().emitError(&access, "a SIMT kernel's atomics are the asc_atomic_ functions");
  }
}

}  // namespace

void InstrumentSimtAccesses(llvm::Module& module) {
  bool polls = false;
  for (llvm::Function& function : module) {
    if (function.isDeclaration() || function.hasFnAttribute("npusan.entry")) continue;
    Flags flags;
    FlagPolls(function, flags);
    polls |= !flags.empty();
    FlagBlindReads(function, flags);
    for (llvm::BasicBlock& block : function) FlagCopies(block, flags);
    for (llvm::Instruction& access : llvm::instructions(function)) {
      Instrument(access, flags.lookup(&access));
    }
  }
  if (polls) MarkAsPolling(module);
}

}  // namespace npusan::plugin
