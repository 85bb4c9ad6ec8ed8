#include "common/isa/footprint.h"

#include <algorithm>

#include "common/isa/footprint_builder.h"

namespace npusan {

void ComputeFootprint(const Instruction& instruction, const Registers& registers, Footprint& out) {
  FootprintBuilder builder(instruction, registers, out);
  instruction.info->describe(builder);
  builder.Finish();
}

void ComputeRepeat(const Instruction& instruction, const Registers& registers, uint64_t repeat,
                   Footprint& out) {
  FootprintBuilder builder(instruction, registers, out, repeat);
  instruction.info->describe(builder);
  builder.Finish();
}

const Footprint& FootprintCache::Get(const Instruction& instruction, const Registers& registers) {
  if (info_ != instruction.info) return Compute(instruction, registers);
  uint64_t changed = (fingerprint_ ^ registers.fingerprint()) | instruction.list.size();
  for (const Fixed *fixed = fixed_.data(), *end = fixed + fixed_count_; fixed != end; ++fixed) {
    changed |= instruction.operands[fixed->operand] ^ fixed->value;
  }
  if (changed != 0 || std::memcmp(&types_, &instruction.types, sizeof types_) != 0) {
    return Compute(instruction, registers);
  }
  if (!moves_) return footprint_;
  for (Access& access : footprint_.accesses) {
    const uint64_t address = instruction.operands[access.operand];
    // The high half of an address may be another operand, or say that it has gone below zero.
    if ((address ^ access.address) >> 32 != 0) return Compute(instruction, registers);
    const uint64_t distance = address - access.address;
    access.address += distance;
    access.hull.begin += distance;
    access.hull.end += distance;
    for (Piece& piece :
         std::span(footprint_.pieces.data() + access.first_piece, access.piece_count)) {
      piece.box.base += distance;
      piece.extent.base += distance;
    }
  }
  return footprint_;
}

const Footprint& FootprintCache::Compute(const Instruction& instruction,
                                         const Registers& registers) {
  info_ = nullptr;
  ComputeFootprint(instruction, registers, footprint_);
  if (!instruction.list.empty()) return footprint_;
  info_ = instruction.info;
  types_ = instruction.types;
  fingerprint_ = registers.fingerprint();
  moves_ = std::ranges::all_of(footprint_.accesses, [](const Access& access) {
    return access.operand >= 0 && access.hull.end <= INT64_MAX;
  });
  const uint32_t movable = moves_ ? info_->address_mask : 0;
  fixed_count_ = 0;
  for (size_t i = 0; i < info_->operands.size(); ++i) {
    if ((movable >> i & 1) == 0) fixed_[fixed_count_++] = {i, instruction.operands[i]};
  }
  return footprint_;
}

}  // namespace npusan
