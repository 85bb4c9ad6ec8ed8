// Marks the conversions that may cut an operand of an instruction.
#include <map>
#include <set>

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "simulator/plugin/scalar/marks.h"

namespace npusan::plugin {
namespace {

namespace match = llvm::PatternMatch;

// The type that a check of clang's converts from, or to.
llvm::IntegerType* TypeOf(const llvm::CallBase& handler, bool is_target) {
  const auto member = [](const llvm::Value* record, unsigned index) {
    return llvm::cast<llvm::GlobalVariable>(record)->getInitializer()->getAggregateElement(index);
  };
  const llvm::Constant* type = member(handler.getArgOperand(0), is_target ? 2 : 1);
  // The lowest bit is for the sign, and the others are the logarithm of the width.
  return llvm::IntegerType::get(handler.getContext(),
                                1U << (member(type, 1)->getUniqueInteger().getZExtValue() >> 1));
}

// Gives the first call or store from `start` on that has the cut constant a conversion in its
// place.
void Unfold(llvm::Constant* wide, llvm::IntegerType* type, llvm::Instruction* start) {
  const auto* narrow =
      llvm::ConstantInt::get(type, wide->getUniqueInteger().trunc(type->getBitWidth()));
  for (llvm::Instruction* user = start; user != nullptr; user = user->getNextNode()) {
    if (!llvm::isa<llvm::CallBase, llvm::StoreInst>(user) || llvm::isa<llvm::IntrinsicInst>(user) ||
        !llvm::is_contained(user->operand_values(), narrow)) {
      continue;
    }
    llvm::Value* conversion = BuilderAt(*user).Insert(new llvm::TruncInst(wide, type));
    for (llvm::Use& operand : user->operands()) {
      if (operand == narrow) operand.set(conversion);
    }
    return;
  }
}

// Clang folds the conversion of a constant, and leaves its value only in the check that
// -fsanitize=implicit-integer-truncation adds. This takes the values, and removes the checks.
void UnfoldConversions(llvm::Function& function) {
  std::vector<llvm::CallBase*> handlers;
  for (llvm::Instruction& call : llvm::instructions(function)) {
    if (CalleeName(&call).starts_with("__ubsan_handle_implicit_conversion")) {
      handlers.push_back(llvm::cast<llvm::CallBase>(&call));
    }
  }
  // From the end, so that the rest of a statement is one block again.
  for (llvm::CallBase* handler : llvm::reverse(handlers)) {
    llvm::BasicBlock* failed = handler->getParent();
    llvm::BasicBlock* head = failed->getSinglePredecessor();
    if (head == nullptr) continue;
    auto* check = llvm::cast<llvm::BranchInst>(head->getTerminator());
    llvm::BasicBlock* rest = check->getSuccessor(0);
    llvm::Value* passes = check->getCondition();
    auto* value = llvm::dyn_cast<llvm::ConstantInt>(handler->getArgOperand(1));
    if (value != nullptr && match::match(passes, match::m_Zero())) {
      Unfold(llvm::ConstantInt::get(TypeOf(*handler, false), value->getZExtValue()),
             TypeOf(*handler, true), &rest->front());
    }
    llvm::ReplaceInstWithInst(check, llvm::BranchInst::Create(rest));
    llvm::DeleteDeadBlock(failed);
    llvm::RecursivelyDeleteTriviallyDeadInstructions(passes);
    llvm::MergeBlockIntoPredecessor(rest);
  }
}

// Before optimization each use of a variable loads it anew. This is the same for all those loads.
std::vector<intptr_t> PathOf(const llvm::Value* value) {
  std::vector<intptr_t> path;
  while (const auto* load = llvm::dyn_cast<llvm::LoadInst>(value)) {
    llvm::APInt offset(load->getDataLayout().getIndexSizeInBits(load->getPointerAddressSpace()), 0);
    value = load->getPointerOperand()->stripAndAccumulateConstantOffsets(load->getDataLayout(),
                                                                         offset, true);
    path.push_back(offset.getSExtValue());
  }
  path.push_back(reinterpret_cast<intptr_t>(value));
  return path;
}

// The word that an instruction takes a field from, and the field's lowest bit.
std::pair<std::vector<intptr_t>, uint64_t> FieldOf(const llvm::Instruction& taker) {
  llvm::Value* word = nullptr;
  uint64_t shift = 0;
  if (match::match(taker.getOperand(0),
                   match::m_Shr(match::m_Value(word), match::m_ConstantInt(shift)))) {
    return {PathOf(word), shift};
  }
  return {PathOf(taker.getOperand(0)), 0};
}

}  // namespace

void MarkConversions(llvm::Function& function) {
  UnfoldConversions(function);
  std::vector<llvm::Instruction*> conversions;
  std::map<std::vector<intptr_t>, std::set<uint64_t>> fields;
  for (llvm::Instruction& taker : llvm::instructions(function)) {
    const bool converts = llvm::isa<llvm::TruncInst>(taker);
    if (!converts && taker.getOpcode() != llvm::Instruction::And) continue;
    const auto [word, shift] = FieldOf(taker);
    fields[word].insert(shift);
    if (converts && (taker.getType()->isIntegerTy(8) || taker.getType()->isIntegerTy(16))) {
      conversions.push_back(&taker);
    }
  }
  for (llvm::Instruction* conversion : conversions) {
    // Code that takes several fields from one word means to drop the other bits. But `n >> 6`
    // beside `n & 63` is a quotient.
    llvm::Value* wide = conversion->getOperand(0);
    const auto [word, shift] = FieldOf(*conversion);
    const bool is_quotient = shift % 8 != 0 && fields[word] == std::set<uint64_t>{0, shift};
    if (fields[word].size() > 1 && !is_quotient) continue;
    if (wide->getType()->getIntegerBitWidth() > 64) continue;
    BuilderAt builder(*conversion);
    llvm::Type* type = conversion->getType();
    llvm::Value* fits = builder.CreateICmpULE(
        wide, llvm::ConstantInt::get(wide->getType(), llvm::maxUIntN(type->getIntegerBitWidth())));
    llvm::Value* cut = AddMark(builder, "npusan.cut", type, wide);
    conversion->replaceAllUsesWith(
        builder.CreateSelect(fits, builder.CreateTrunc(wide, type), cut));
  }
}

}  // namespace npusan::plugin
