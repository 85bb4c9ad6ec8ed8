// Finds the kernels of a module, with their declared types and the layout of their arguments.
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "simulator/plugin/plugin.h"

namespace npusan::plugin {
namespace {

// An annotation's operands are its target, its text, its file and line, and its numbers.
class Annotation {
 public:
  explicit Annotation(llvm::User& operands) : operands_(operands) {}

  llvm::Value* target() const { return operands_.getOperand(0)->stripPointerCasts(); }
  llvm::StringRef text() const {
    return llvm::cast<llvm::ConstantDataArray>(Contents(1))->getAsCString();
  }
  uint32_t operator[](unsigned index) const {
    return Contents(4)->getAggregateElement(index)->getUniqueInteger().getZExtValue();
  }

 private:
  llvm::Constant* Contents(unsigned operand) const {
    return llvm::cast<llvm::GlobalVariable>(operands_.getOperand(operand)->stripPointerCasts())
        ->getInitializer();
  }

  llvm::User& operands_;
};

// Ways to declare a kernel's type. A later one overrules an earlier one.
enum class Rank { kCommandLine, kTaskTypeDefault, kTaskTypeOfKey, kAttribute };

struct Candidate {
  void Declare(Rank by, uint32_t cubes, uint32_t vectors) {
    if (by < rank) return;
    rank = by;
    kernel.cubes_per_block = cubes;
    kernel.vectors_per_block = vectors;
  }

  Kernel kernel;
  Rank rank = Rank::kCommandLine;
};

// `type` is a KernelMetaType of Ascend C. Those past the table are for other chips.
void DeclareTaskType(Candidate& candidate, Rank rank, uint32_t type) {
  constexpr uint32_t kCores[][2] = {{0, 1}, {1, 0}, {0, 1}, {1, 0}, {1, 1}, {1, 2}};
  if (type < std::size(kCores)) candidate.Declare(rank, kCores[type][0], kCores[type][1]);
}

// Before optimization, clang stores each parameter in a slot of its own.
llvm::Value* SlotOf(llvm::Argument& parameter) {
  for (llvm::User* user : parameter.users()) {
    auto* store = llvm::dyn_cast<llvm::StoreInst>(user);
    if (store == nullptr || store->getValueOperand() != &parameter) continue;
    llvm::Value* slot = llvm::getUnderlyingObject(store->getPointerOperand());
    // Local variables have lifetime markers, and these slots have none.
    if (llvm::isa<llvm::AllocaInst>(slot) && llvm::none_of(slot->users(), [](llvm::User* use) {
          return llvm::isa<llvm::LifetimeIntrinsic>(use);
        })) {
      return slot;
    }
  }
  return nullptr;
}

void TakeLocalAnnotations(Candidate& candidate) {
  llvm::Function& function = *candidate.kernel.function;
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    if (call == nullptr || call->getIntrinsicID() != llvm::Intrinsic::var_annotation) continue;
    const Annotation annotation(*call);
    if (annotation.text() == "npusan.default_task") {
      DeclareTaskType(candidate, Rank::kTaskTypeDefault, annotation[0]);
    } else if (annotation.text() == "npusan.task" && annotation[1] != 0) {
      DeclareTaskType(candidate, Rank::kTaskTypeOfKey, annotation[0]);
    } else if (annotation.text() == "npusan.workspace") {
      for (llvm::Argument& parameter : function.args()) {
        if (SlotOf(parameter) == annotation.target()) candidate.kernel.workspace = &parameter;
      }
    }
    call->eraseFromParent();
  }
}

// The struct behind a parameter that is passed by value but arrives as a pointer, or null. On
// aarch64 that is any struct over 16 bytes, and only the debug information has its size.
llvm::Type* IndirectType(llvm::Argument& parameter) {
  if (parameter.hasByValAttr()) return parameter.getParamByValType();
  // A real pointer is used only to fill its slot. Such a struct has a slot just for debuggers.
  llvm::Value* slot = SlotOf(parameter);
  if (!parameter.getType()->isPointerTy() || !parameter.hasNUsesOrMore(slot != nullptr ? 2 : 1)) {
    return nullptr;
  }
  llvm::LLVMContext& context = parameter.getContext();
  for (const llvm::DbgVariableRecord* record :
       llvm::findDVRDeclares(slot != nullptr ? slot : &parameter)) {
    if (const auto bits = record->getVariable()->getSizeInBits()) {
      return llvm::ArrayType::get(llvm::Type::getInt64Ty(context), llvm::divideCeil(*bits, 64));
    }
  }
  context.emitError("the kernel " + llvm::demangle(parameter.getParent()->getName()) +
                    " takes a class with its own copy constructor or destructor; build with -g, "
                    "which gives npusan the size of that class");
  return nullptr;
}

void LayOutArguments(Kernel& kernel) {
  std::vector<llvm::Type*> fields;
  for (llvm::Argument& parameter : kernel.function->args()) {
    llvm::Type* indirect = IndirectType(parameter);
    kernel.is_indirect.push_back(indirect != nullptr);
    fields.push_back(indirect != nullptr ? indirect : parameter.getType());
  }
  kernel.arguments = llvm::StructType::get(kernel.function->getContext(), fields);
}

}  // namespace

std::vector<Kernel> TakeKernels(llvm::Module& module) {
  llvm::GlobalVariable* annotations = module.getNamedGlobal("llvm.global.annotations");
  if (annotations == nullptr) return {};
  llvm::MapVector<llvm::Value*, Candidate> found;
  for (const llvm::Use& use : annotations->getInitializer()->operands()) {
    const Annotation annotation(*llvm::cast<llvm::User>(use.get()));
    Candidate& candidate = found[annotation.target()];
    if (annotation.text() == "npusan.kernel") {
      candidate.kernel.function = llvm::dyn_cast<llvm::Function>(annotation.target());
      candidate.Declare(Rank::kCommandLine, annotation[0], annotation[1]);
    } else if (annotation.text() == "npusan.cores") {
      candidate.Declare(Rank::kAttribute, annotation[0], annotation[1]);
    } else if (annotation.text() == "npusan.schedule_mode") {
      candidate.kernel.has_batch_mode = annotation[0] == 1;
    } else if (annotation.text() == "npusan.workspace_from_end") {
      auto* function = llvm::dyn_cast<llvm::Function>(annotation.target());
      if (function == nullptr || function->arg_empty()) continue;
      llvm::Argument* parameter =
          function->arg_end() - std::min<size_t>(annotation[0], function->arg_size());
      if (parameter->getType()->isPointerTy() && !parameter->hasByValAttr()) {
        candidate.kernel.workspace = parameter;
      }
    } else if (annotation.text() == "npusan.workspace_parameter") {
      // An operator's build marks every kernel of the file alike.
      auto* function = llvm::dyn_cast<llvm::Function>(annotation.target());
      if (function != nullptr && annotation[0] + 2 == function->arg_size() &&
          function->getArg(annotation[0])->getType()->isPointerTy()) {
        candidate.kernel.workspace = function->getArg(annotation[0]);
      }
    }
  }
  annotations->eraseFromParent();
  std::vector<Kernel> kernels;
  for (auto& [target, candidate] : found) {
    Kernel& kernel = candidate.kernel;
    if (kernel.function == nullptr || kernel.function->isDeclaration()) continue;
    TakeLocalAnnotations(candidate);
    LayOutArguments(kernel);
    if (kernel.cubes_per_block > 1 || kernel.vectors_per_block > 2) {
      module.getContext().emitError("the kernel " + llvm::demangle(kernel.function->getName()) +
                                    " asks for more than 1 cube and 2 vector cores in a block");
    }
    kernels.push_back(kernel);
  }
  return kernels;
}

KernelFacts Describe(const Kernel& kernel) {
  const llvm::DataLayout& layout = kernel.function->getDataLayout();
  const uint32_t bytes = layout.getTypeAllocSize(kernel.arguments);
  KernelFacts facts{
      {kernel.function->getName().str(), kernel.cubes_per_block, kernel.vectors_per_block, bytes},
      kernel.workspace != nullptr};
  facts.kernel.has_batch_mode = kernel.has_batch_mode;
  facts.kernel.has_probes =
      !kernel.function->hasFnAttribute(llvm::Attribute::DisableSanitizerInstrumentation);
  for (unsigned index = 0; index < kernel.arguments->getNumElements(); ++index) {
    facts.kernel.parameters.emplace_back(
        layout.getStructLayout(kernel.arguments)->getElementOffset(index),
        layout.getTypeAllocSize(kernel.arguments->getElementType(index)));
  }
  return facts;
}

}  // namespace npusan::plugin
