#include "common/isa/registers.h"

#include "common/isa/scramble.h"

namespace npusan {

Registers::Registers() {
  Set(Register::kMaskLow, ~uint64_t{0});
  Set(Register::kMaskHigh, ~uint64_t{0});
}

void Registers::Set(Register name, uint64_t value) {
  uint64_t& slot = values_[Index(name)];
  fingerprint_ += Scramble(value, Index(name)) - Scramble(slot, Index(name));
  slot = value;
}

void Registers::SetControl(int high, int low, uint64_t value) {
  const uint64_t bits = Field(~uint64_t{0}, high, low) << low;
  Set(Register::kControl, ((*this)[Register::kControl] & ~bits) | value << low);
}

Type Registers::atomic_type() const {
  constexpr std::array<Type, 8> kTypes{Type::kNone, Type::kF32, Type::kF16,  Type::kS16,
                                       Type::kS32,  Type::kS8,  Type::kBf16, Type::kNone};
  return kTypes[Field((*this)[Register::kControl], 8, 6)];
}

void Registers::Apply(const Instruction& instruction) {
  const uint64_t* operands = instruction.operands;
  const size_t id = Index(instruction.op());
  switch (instruction.op()) {
    case Op::set_vector_mask:
      Set(Register::kMaskHigh, operands[0]);
      return Set(Register::kMaskLow, operands[1]);
    case Op::set_mask_norm:
    case Op::set_mask_count:
      return SetControl(56, 56, id - Index(Op::set_mask_norm));
    case Op::set_ctrl:
      return Set(Register::kControl, operands[0]);
    case Op::set_ffts_base_addr:
      return Set(Register::kFftsBase, operands[0]);
    case Op::set_st_atomic_cfg:
      return Set(Register::kScalarAtomic, operands[0]);
    case Op::set_atomic_none:
    case Op::set_atomic_f32:
    case Op::set_atomic_f16:
    case Op::set_atomic_s16:
    case Op::set_atomic_s32:
    case Op::set_atomic_s8:
    case Op::set_atomic_bf16:
      return SetControl(8, 6, id - Index(Op::set_atomic_none));
    case Op::set_atomic_add:
    case Op::set_atomic_max:
    case Op::set_atomic_min:
      return SetControl(10, 9, id - Index(Op::set_atomic_add));
    default:
      if (instruction.info->apply != nullptr) instruction.info->apply(instruction, *this);
  }
}

}  // namespace npusan
