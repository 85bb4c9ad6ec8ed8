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
  const size_t count = instruction.info->operands.size();
  uint32_t changed = 0;
  for (size_t i = 0; i < count; ++i) {
    changed |= (instruction.operands[i] != operands_[i] ? 1U : 0U) << i;
    operands_[i] = instruction.operands[i];
  }
  if ((changed & ~movable_) != 0 || info_ != instruction.info || types_ != instruction.types ||
      fingerprint_ != registers.fingerprint() || !instruction.list.empty()) {
    ComputeFootprint(instruction, registers, footprint_);
    info_ = instruction.list.empty() ? instruction.info : nullptr;
    types_ = instruction.types;
    fingerprint_ = registers.fingerprint();
    const bool anchored = std::ranges::all_of(footprint_.accesses, [](const Access& access) {
      return access.operand >= 0 && access.hull.end <= INT64_MAX;
    });
    movable_ = anchored ? instruction.info->address_mask : 0;
  } else if (changed != 0) {
    for (Access& access : footprint_.accesses) {
      const uint64_t distance = operands_[access.operand] - access.address;
      access.address += distance;
      access.hull.begin += distance;
      access.hull.end += distance;
      for (uint32_t i = 0; i < access.piece_count; ++i) {
        Piece& piece = footprint_.pieces[access.first_piece + i];
        piece.box.base += distance;
        piece.extent.base += distance;
      }
    }
  }
  return footprint_;
}

}  // namespace npusan
