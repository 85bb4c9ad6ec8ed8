#include "simulator/plugin/scalar/marks.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

namespace npusan::plugin {
namespace {

namespace match = llvm::PatternMatch;

// Of all that describes an instruction, its source position best survives optimization.
constexpr unsigned kScalarStoreDiscriminator = 2;

// Whether the first thing that happens to a variable after `start` is that all of it is written.
bool IsInitialized(const llvm::AllocaInst& variable, uint64_t bytes,
                   const llvm::Instruction* start) {
  for (; start != nullptr; start = start->getNextNode()) {
    if (!llvm::is_contained(start->operand_values(), &variable)) continue;
    if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(start)) {
      return store->getPointerOperand() == &variable &&
             variable.getDataLayout().getTypeStoreSize(store->getAccessType()) == bytes;
    }
    const auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(start);
    return block != nullptr && block->getRawDest() == &variable &&
           match::match(block->getLength(), match::m_SpecificInt(bytes));
  }
  return false;
}

void MarkVariable(llvm::AllocaInst& variable) {
  const bool is_static = variable.isStaticAlloca();
  const uint64_t element = variable.getDataLayout().getTypeAllocSize(variable.getAllocatedType());
  llvm::Function& function = *variable.getFunction();
  llvm::SmallVector<llvm::Instruction*> starts;
  for (llvm::User* user : variable.users()) {
    auto* start = llvm::dyn_cast<llvm::IntrinsicInst>(user);
    if (start != nullptr && start->getIntrinsicID() == llvm::Intrinsic::lifetime_start) {
      starts.push_back(start);
    }
  }
  if (starts.empty()) {
    const bool leads = is_static && variable.comesBefore(&StartOf(function));
    starts.push_back(leads ? StartOf(function).getPrevNode() : &variable);
  }
  for (llvm::Instruction* start : starts) {
    if (is_static && IsInitialized(variable, element, start->getNextNode())) continue;
    Builder builder(start->getNextNode());
    llvm::DebugLoc line = start->getDebugLoc();
    if (llvm::DISubprogram* source = function.getSubprogram(); !line && source != nullptr) {
      line = llvm::DILocation::get(function.getContext(), source->getLine(), 0, source);
    }
    builder.SetCurrentDebugLocation(line);
    // The argument keeps the marks of different declarations apart.
    llvm::Value* byte = AddMark(builder, "npusan.undefined", builder.getInt8Ty(),
                                builder.getInt32(line ? line.getLine() << 8 ^ line.getCol() : 0));
    llvm::Value* count = builder.CreateZExt(variable.getArraySize(), builder.getInt64Ty());
    builder.CreateMemSet(&variable, byte, builder.CreateMul(count, builder.getInt64(element)),
                         variable.getAlign());
  }
}

// A small struct crosses a call as an integer, which clang does not promise to be defined.
bool IsPackedStruct(const llvm::Value& value) {
  if (const auto* argument = llvm::dyn_cast<llvm::Argument>(&value)) {
    return !argument->hasAttribute(llvm::Attribute::NoUndef);
  }
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&value);
  return llvm::isa<llvm::ExtractValueInst>(value) ||
         (call != nullptr && !llvm::isa<llvm::IntrinsicInst>(call) && value.hasOneUse() &&
          call->getCalledFunction() != nullptr && !call->getCalledFunction()->isDeclaration() &&
          call->getCalledFunction()->getName().starts_with("_Z") &&
          !call->hasRetAttr(llvm::Attribute::NoUndef));
}

void MarkStore(llvm::StoreInst& store) {
  // A byte has one origin, so setting a bit field defines those that share its word.
  llvm::Value* old = nullptr;
  const auto kept = match::m_And(match::m_Value(old), match::m_ConstantInt());
  llvm::Value* value = store.getValueOperand();
  if (match::match(value, match::m_Or(kept, match::m_Value())) &&
      llvm::getLoadStorePointerOperand(old) == store.getPointerOperand()) {
    BuilderAt builder(*llvm::cast<llvm::Instruction>(old)->getNextNode());
    llvm::Value* defined = AddMark(builder, "npusan.defined", old->getType(), old);
    old->replaceUsesWithIf(defined, [&](llvm::Use& use) { return use.getUser() != defined; });
  }
  if (store.getDebugLoc() && !IsPackedStruct(*value)) {
    store.setDebugLoc(store.getDebugLoc()->cloneWithDiscriminator(kScalarStoreDiscriminator));
  }
}

}  // namespace

llvm::Value* AddMark(Builder& builder, llvm::StringRef kind, llvm::Type* type,
                     llvm::Value* argument) {
  const std::string name = (kind + "." + llvm::Twine(type->getIntegerBitWidth()) + "." +
                            llvm::Twine(argument->getType()->getIntegerBitWidth()))
                               .str();
  llvm::CallInst* call = Call(builder, name, type, {argument});
  call->setDoesNotAccessMemory();
  call->addFnAttr(llvm::Attribute::WillReturn);
  return call;
}

Mark MarkOf(const llvm::Value* value) {
  return llvm::StringSwitch<Mark>(CalleeName(value))
      .StartsWith("npusan.undefined.", Mark::kUndefined)
      .Case("__npusan_inactive_lane", Mark::kInactiveLane)
      .StartsWith("npusan.cut.", Mark::kCut)
      .StartsWith("npusan.quotient.", Mark::kQuotient)
      .StartsWith("npusan.defined.", Mark::kDefined)
      .Default(Mark::kNone);
}

bool IsScalarStore(const llvm::StoreInst& store) {
  return store.getDebugLoc() &&
         store.getDebugLoc()->getDiscriminator() == kScalarStoreDiscriminator;
}

void CopyValueArguments(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    const llvm::Function* callee = call == nullptr ? nullptr : call->getCalledFunction();
    if (call == nullptr || (callee != nullptr && callee->isDeclaration())) continue;
    for (unsigned i = 0; i < call->getFunctionType()->getNumParams(); ++i) {
      call->removeParamAttr(i, llvm::Attribute::ByVal);
    }
  }
  for (llvm::Argument& parameter : function.args()) {
    if (!parameter.hasByValAttr()) continue;
    llvm::Type* type = parameter.getParamByValType();
    llvm::AllocaInst* copy = Builder(&function.front().front()).CreateAlloca(type);
    copy->setAlignment(std::max(copy->getAlign(), parameter.getParamAlign().valueOrOne()));
    parameter.replaceAllUsesWith(copy);
    parameter.removeAttr(llvm::Attribute::ByVal);
    Builder(&StartOf(function))
        .CreateMemCpy(copy, copy->getAlign(), &parameter, llvm::MaybeAlign(),
                      function.getDataLayout().getTypeAllocSize(type));
  }
}

void MarkUndefined(llvm::Function& function) {
  // This turns off the optimizations that would branch on a value where the source does not.
  function.addFnAttr(llvm::Attribute::SanitizeMemory);
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) MarkVariable(*variable);
    if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) MarkStore(*store);
  }
}

void RemoveMarks(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) continue;
    for (llvm::User* user : llvm::make_early_inc_range(function.users())) {
      const Mark mark = MarkOf(user);
      if (mark == Mark::kNone) break;
      auto* call = llvm::cast<llvm::CallBase>(user);
      call->replaceAllUsesWith(
          mark != Mark::kUndefined && mark != Mark::kInactiveLane
              ? Builder(call).CreateTrunc(call->getArgOperand(0), call->getType())
              : llvm::Constant::getNullValue(call->getType()));
      call->eraseFromParent();
    }
  }
}

}  // namespace npusan::plugin
