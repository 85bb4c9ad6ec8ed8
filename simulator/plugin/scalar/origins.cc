#include "simulator/plugin/scalar/origins.h"

#include "common/isa/scalar_forms.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"
#include "simulator/include/npusan/scalar_abi.h"
#include "simulator/plugin/scalar/marks.h"

namespace npusan::plugin {
namespace {

namespace match = llvm::PatternMatch;
using llvm::APInt;

// A loop that shifts a value would ask about ever new bits of it.
constexpr uint32_t kMostQuestions = 24;

const llvm::DataLayout& LayoutOf(const llvm::Value& value) {
  const auto* parameter = llvm::dyn_cast<llvm::Argument>(&value);
  return parameter != nullptr ? parameter->getParent()->getDataLayout()
                              : llvm::cast<llvm::Instruction>(value).getDataLayout();
}

unsigned BitsOf(llvm::Type* type, const llvm::DataLayout& layout) {
  return layout.getTypeSizeInBits(type);
}

// A cut is greater than an undefined value, so that a struct with a cut member and padding never
// seems undefined. A quotient by zero is the greatest, so that nothing hides it.
llvm::Value* Either(llvm::Value* a, llvm::Value* b, Builder& builder) {
  if (a == nullptr || a == b) return b;
  return b == nullptr ? a : builder.CreateBinaryIntrinsic(llvm::Intrinsic::umax, a, b);
}

// The lowest bit of the member or element that an instruction extracts or inserts.
std::optional<unsigned> OffsetOfPart(const llvm::Instruction& instruction) {
  const llvm::DataLayout& layout = instruction.getDataLayout();
  llvm::Type* type = instruction.getOperand(0)->getType();
  if (auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type)) {
    const auto* index =
        llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(instruction.getNumOperands() - 1));
    if (index == nullptr || index->uge(vector->getNumElements())) return std::nullopt;
    return index->getZExtValue() * BitsOf(vector->getElementType(), layout);
  }
  const auto* extract = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction);
  uint64_t bytes = 0;
  for (const unsigned index : extract != nullptr
                                  ? extract->getIndices()
                                  : llvm::cast<llvm::InsertValueInst>(instruction).getIndices()) {
    auto* record = llvm::dyn_cast<llvm::StructType>(type);
    type = llvm::ExtractValueInst::getIndexedType(type, index);
    bytes += record != nullptr ? layout.getStructLayout(record)->getElementOffset(index)
                               : index * layout.getTypeAllocSize(type);
  }
  return 8 * bytes;
}

// A struct's undefined members may become one product, which repeats a byte in each of them.
std::optional<APInt> RepeatedBits(const llvm::Value& factor, APInt places, const APInt& bits) {
  const unsigned width = llvm::computeKnownBits(&factor, LayoutOf(factor)).countMaxActiveBits();
  APInt source = APInt::getZero(bits.getBitWidth());
  for (unsigned end = 0; !places.isZero(); places.clearBit(places.countr_zero())) {
    if (places.countr_zero() < std::exchange(end, places.countr_zero() + width))
      return std::nullopt;
    source |= bits.lshr(places.countr_zero());
  }
  return source;
}

// The bits of its first operand that give `bits` of an instruction, if no other operand counts.
std::optional<APInt> SourceBits(llvm::Instruction& instruction, const APInt& bits) {
  const unsigned width = BitsOf(instruction.getOperand(0)->getType(), instruction.getDataLayout());
  const unsigned opcode = instruction.getOpcode();
  if (opcode == llvm::Instruction::BitCast || opcode == llvm::Instruction::Freeze) return bits;
  if (!instruction.getType()->isIntOrPtrTy()) return std::nullopt;
  switch (opcode) {
    case llvm::Instruction::Trunc:
    case llvm::Instruction::ZExt:
    case llvm::Instruction::PtrToInt:
    case llvm::Instruction::IntToPtr:
      return bits.zextOrTrunc(width);
    case llvm::Instruction::SExt:
      return bits.getActiveBits() > width ? bits.trunc(width) | APInt::getSignMask(width)
                                          : bits.trunc(width);
  }
  const APInt* other = nullptr;
  if (instruction.getNumOperands() != 2 ||
      !match::match(instruction.getOperand(1), match::m_APInt(other))) {
    return std::nullopt;
  }
  switch (opcode) {
    case llvm::Instruction::Mul:
      return RepeatedBits(*instruction.getOperand(0), *other, bits);
    case llvm::Instruction::Shl:
      return bits.lshr(*other);
    case llvm::Instruction::LShr:
      return bits.shl(*other);
    case llvm::Instruction::AShr:
      return other->ugt(bits.countl_zero()) ? bits.shl(*other) | APInt::getSignMask(width)
                                            : bits.shl(*other);
    case llvm::Instruction::ICmp: {
      // A test of a word's upper member becomes a comparison of the whole word.
      const auto predicate = llvm::cast<llvm::ICmpInst>(instruction).getPredicate();
      const unsigned idle = llvm::ICmpInst::isLT(predicate)   ? other->countr_zero()
                            : llvm::ICmpInst::isGT(predicate) ? other->countr_one()
                                                              : 0;
      return APInt::getBitsSetFrom(width, std::min(idle, width - 1));
    }
    default:
      return std::nullopt;
  }
}

}  // namespace

llvm::Value* Origins::Of(llvm::Value* value) {
  if (!doubts_.Has(value)) return nullptr;
  return Of(value, APInt::getAllOnes(BitsOf(value->getType(), LayoutOf(*value))));
}

llvm::Value* Origins::Of(llvm::Value* value, APInt bits) {
  if (!doubts_.Has(value)) return nullptr;
  if (value->getType()->isIntegerTy()) {
    const llvm::KnownBits fixed = llvm::computeKnownBits(value, LayoutOf(*value));
    bits &= ~(fixed.Zero | fixed.One);
  }
  if (bits.isZero()) return nullptr;
  if (!known_.contains({value, bits}) && ++questions_[value] > kMostQuestions) bits.setAllBits();
  // Code that cannot be reached may define a value by itself.
  if (const auto [entry, is_new] = known_.try_emplace({value, bits}); !is_new) return entry->second;
  llvm::Value* origin = nullptr;
  if (auto* parameter = llvm::dyn_cast<llvm::Argument>(value)) {
    Builder builder(&frames_.Start(*parameter->getParent()));
    origin = Passed(*parameter, bits, builder);
  } else if (auto* phi = llvm::dyn_cast<llvm::PHINode>(value)) {
    origin = OfPhi(*phi, bits);
  } else if (!llvm::cast<llvm::Instruction>(value)->isTerminator()) {
    origin = OfInstruction(*llvm::cast<llvm::Instruction>(value), bits);
  }
  return known_[{value, bits}] = origin;
}

llvm::Value* Origins::OfInstruction(llvm::Instruction& instruction, const APInt& bits) {
  BuilderAt builder(*instruction.getNextNode(), instruction);
  if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction))
    return OfCall(*call, bits, builder);
  if (const auto source = SourceBits(instruction, bits)) {
    return Of(instruction.getOperand(0), *source);
  }
  const auto of_both = [&](const APInt& asked) {
    llvm::Value* first = Of(instruction.getOperand(0), asked);
    return Either(first, Of(instruction.getOperand(1), asked), builder);
  };
  const bool is_vector = instruction.getType()->isVectorTy();
  switch (instruction.getOpcode()) {
    case llvm::Instruction::Load: {
      const unsigned byte = bits.countr_zero() / 8;
      if (byte >= abi::Locals::kWidestAccess) return nullptr;
      llvm::Value* origins = frames_.Origins(builder, instruction.getOperand(0), false);
      return builder.CreateLoad(builder.getInt32Ty(),
                                builder.CreateConstGEP1_64(builder.getInt32Ty(), origins, byte));
    }
    case llvm::Instruction::Select:
      return OfSelect(llvm::cast<llvm::SelectInst>(instruction), bits, builder);
    case llvm::Instruction::And:
    case llvm::Instruction::Or:
      return is_vector ? of_both(bits) : OfLogic(instruction, bits, builder);
    case llvm::Instruction::LShr:
      return is_vector ? of_both(bits) : OfShift(instruction, bits, builder);
    case llvm::Instruction::Xor:
      return of_both(bits);
    case llvm::Instruction::Add:
    case llvm::Instruction::Sub:
    case llvm::Instruction::Mul:
      return of_both(is_vector ? bits
                               : APInt::getLowBitsSet(bits.getBitWidth(), bits.getActiveBits()));
    case llvm::Instruction::ExtractValue:
    case llvm::Instruction::ExtractElement:
    case llvm::Instruction::InsertValue:
    case llvm::Instruction::InsertElement:
      return OfPart(instruction, bits, builder);
    case llvm::Instruction::ShuffleVector:
      return nullptr;
    default:
      return is_vector && instruction.isBinaryOp() ? of_both(bits)
                                                   : OfOperands(instruction, builder);
  }
}

llvm::Value* Origins::OfOperands(llvm::Instruction& instruction, Builder& builder) {
  llvm::Value* origin = nullptr;
  for (llvm::Value* operand : instruction.operand_values()) {
    origin = Either(origin, Of(operand), builder);
  }
  return origin;
}

llvm::Value* Origins::OfPart(llvm::Instruction& instruction, const APInt& bits, Builder& builder) {
  const std::optional<unsigned> offset = OffsetOfPart(instruction);
  if (!offset) return nullptr;
  const llvm::DataLayout& layout = instruction.getDataLayout();
  llvm::Value* whole = instruction.getOperand(0);
  if (llvm::isa<llvm::ExtractValueInst, llvm::ExtractElementInst>(instruction)) {
    return Of(whole, bits.zext(BitsOf(whole->getType(), layout)).shl(*offset));
  }
  llvm::Value* part = instruction.getOperand(1);
  const unsigned width = BitsOf(part->getType(), layout);
  llvm::Value* of_rest =
      Of(whole, bits & ~APInt::getBitsSet(bits.getBitWidth(), *offset, *offset + width));
  return Either(of_rest, Of(part, bits.lshr(*offset).trunc(width)), builder);
}

// A choice between two members of a word becomes a shift by a distance that varies.
llvm::Value* Origins::OfShift(llvm::Instruction& shift, const APInt& bits, Builder& builder) {
  const unsigned width = bits.getBitWidth();
  llvm::Value* asked =
      builder.CreateFreeze(builder.CreateShl(builder.getInt(bits), shift.getOperand(1)));
  llvm::Value* origin = Of(shift.getOperand(1));
  for (unsigned low = 0; low < width; low += 8) {
    const APInt byte = APInt::getBitsSet(width, low, std::min(low + 8, width));
    llvm::Value* of_byte = Of(shift.getOperand(0), byte);
    if (of_byte == nullptr) continue;
    llvm::Value* is_idle = builder.CreateIsNull(builder.CreateAnd(asked, byte));
    origin = Either(origin, builder.CreateSelect(is_idle, builder.getInt32(0), of_byte), builder);
  }
  return origin;
}

// An operand does not count where the other is sound and decides the result alone.
llvm::Value* Origins::OfLogic(llvm::Instruction& logic, const APInt& bits, Builder& builder) {
  const std::array origins{Of(logic.getOperand(0), bits), Of(logic.getOperand(1), bits)};
  llvm::Value* origin = Either(origins[0], origins[1], builder);
  const bool is_and = logic.getOpcode() == llvm::Instruction::And;
  for (unsigned side = 0; side < 2; ++side) {
    llvm::Value* operand = logic.getOperand(side);
    if (origins[1 - side] == nullptr || llvm::isa<llvm::Constant>(operand)) continue;
    llvm::Value* decides = builder.CreateIsNull(
        builder.CreateAnd(is_and ? operand : builder.CreateNot(operand), bits));
    origin = builder.CreateSelect(decides, OrZero(origins[side], builder), origin);
  }
  return origin;
}

llvm::Value* Origins::OfSelect(llvm::SelectInst& select, const APInt& bits, Builder& builder) {
  llvm::Value* condition = select.getCondition();
  if (condition->getType()->isVectorTy()) return nullptr;
  llvm::Value* if_true = Of(select.getTrueValue(), bits);
  llvm::Value* if_false = Of(select.getFalseValue(), bits);
  llvm::Value* chosen =
      if_true == if_false
          ? if_true
          : builder.CreateSelect(condition, OrZero(if_true, builder), OrZero(if_false, builder));
  llvm::Value* of_choice = Of(condition);
  if (of_choice != nullptr && select.getType()->isIntegerTy()) {
    llvm::Value* difference =
        builder.CreateAnd(builder.CreateXor(select.getTrueValue(), select.getFalseValue()), bits);
    of_choice =
        builder.CreateSelect(builder.CreateIsNull(difference), builder.getInt32(0), of_choice);
  }
  return Either(chosen, of_choice, builder);
}

llvm::Value* Origins::OfCall(llvm::CallInst& call, const APInt& bits, Builder& builder) {
  llvm::Type* type = builder.getInt32Ty();
  switch (MarkOf(&call)) {
    case Mark::kUndefined:
      return Call(builder, "__npusan_origin", type, {builder.getInt32(forms::kLocalVariable)});
    case Mark::kInactiveLane:
      return Call(builder, "__npusan_origin", type, {builder.getInt32(forms::kInactiveLane)});
    case Mark::kQuotient:
      return Call(builder, "__npusan_origin", type, {builder.getInt32(forms::kQuotient)});
    case Mark::kCut: {
      llvm::Value* wide = call.getArgOperand(0);
      const unsigned width = bits.getBitWidth();
      llvm::Value* of_wide =
          OrZero(Of(wide, bits.zext(wide->getType()->getIntegerBitWidth())), builder);
      llvm::Value* is_cut = builder.CreateAnd(
          builder.CreateIsNotNull(builder.CreateLShr(wide, width)), builder.CreateIsNull(of_wide));
      llvm::Value* value = builder.CreateSExt(wide, builder.getInt64Ty());
      return calls_.Add(Call(builder, "__npusan_cut", type, {value, builder.getInt32(width)}),
                        is_cut, of_wide);
    }
    default:
      break;
  }
  if (CalleeName(&call) == "__npusan_simt_peer") {
    return Call(builder, "__npusan_peer_origin", type, {call.getArgOperand(0)});
  }
  llvm::Function* callee = call.getCalledFunction();
  return PassesOrigins(callee) ? Passed(*callee, bits, builder) : OfOperands(call, builder);
}

llvm::Value* Origins::OfPhi(llvm::PHINode& phi, const APInt& bits) {
  llvm::PHINode* origin = llvm::PHINode::Create(llvm::Type::getInt32Ty(phi.getContext()),
                                                phi.getNumIncomingValues(), "", phi.getIterator());
  later_.emplace_back([this, &phi, origin, bits] {
    Builder builder(phi.getContext());
    // A block may stand twice among them, and must have one value.
    for (llvm::BasicBlock* from : phi.blocks()) {
      const int earlier = origin->getBasicBlockIndex(from);
      origin->addIncoming(earlier >= 0
                              ? origin->getIncomingValue(earlier)
                              : OrZero(Of(phi.getIncomingValueForBlock(from), bits), builder),
                          from);
    }
  });
  return origin;
}

llvm::Value* Origins::Passed(llvm::Value& passed, const APInt& bits, Builder& builder) {
  auto* parameter = llvm::dyn_cast<llvm::Argument>(&passed);
  llvm::Function& function =
      parameter != nullptr ? *parameter->getParent() : llvm::cast<llvm::Function>(passed);
  const auto [entry, is_new] = slots_.try_emplace({&passed, bits}, slot_counts_[&function]);
  if (is_new) ++slot_counts_[&function];
  if (entry->second >= abi::Locals::kSlots) return nullptr;
  const size_t offset = offsetof(abi::Locals, slots) + sizeof(uint32_t) * entry->second;
  const auto pass = [=, this](llvm::Instruction& giver, unsigned operand) {
    llvm::Value* origin = Of(giver.getOperand(operand), bits);
    Builder before(&giver);
    before.CreateStore(OrZero(origin, before), frames_.Field(before, offset));
  };
  if (is_new) {
    later_.emplace_back([=, &function] {
      if (parameter != nullptr) {
        for (llvm::User* call : function.users()) {
          pass(*llvm::cast<llvm::Instruction>(call), parameter->getArgNo());
        }
        return;
      }
      for (llvm::BasicBlock& block : function) {
        if (llvm::isa<llvm::ReturnInst>(block.getTerminator())) pass(*block.getTerminator(), 0);
      }
    });
  }
  return builder.CreateLoad(builder.getInt32Ty(), frames_.Field(builder, offset));
}

void Origins::Finish() {
  for (; !later_.empty(); later_.pop_front()) later_.front()();
}

}  // namespace npusan::plugin
