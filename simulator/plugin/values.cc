#include "simulator/plugin/values.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

namespace npusan::plugin {
namespace {

bool IsThreadLocal(const llvm::Value* value) {
  const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(value);
  return intrinsic != nullptr &&
         intrinsic->getIntrinsicID() == llvm::Intrinsic::threadlocal_address;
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

}  // namespace npusan::plugin
