#include "common/isa/operand_limits.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "common/isa/footprint_builder.h"

namespace npusan {
namespace {

using Rule = Operand::Rule;

// By id, a bit for each operand whose parameter can hold a value that the hardware does not take.
const std::vector<uint32_t> kLimited = [] {
  std::vector<uint32_t> limited;
  for (const InstructionInfo& info : AllInstructions()) {
    limited.resize(std::max(limited.size(), Index(info.op) + 1));
    for (size_t i = 0; i < info.operands.size(); ++i) {
      const Operand& operand = info.operands[i];
      if (operand.rule != Rule::kNone || operand.most() != ~uint64_t{0} >> (64 - operand.bits)) {
        limited[Index(info.op)] |= 1U << i;
      }
    }
  }
  return limited;
}();

bool IsValid(const Instruction& instruction, size_t position) {
  const uint64_t value = instruction.operands[position];
  if (value == 0) return true;
  const Rule rule = instruction.info->operands[position].rule;
  return value <= MostOf(instruction, position) && (rule != Rule::kUnitFlag || value != 1) &&
         (rule != Rule::kWholeElements || (8 * value & (instruction.info->element_bits - 1)) == 0);
}

// Levels that each step over all of those inside them cannot visit a byte twice.
bool IsNested(const Box& extent) {
  uint64_t reach = extent.run;
  for (uint32_t i = 0; i < extent.depth; ++i) {
    if (static_cast<uint64_t>(extent.levels[i].stride) < reach) return false;
    reach += (extent.levels[i].count - 1) * extent.levels[i].stride;
  }
  return true;
}

std::optional<Range> VisitedTwice(const Box& box) {
  std::vector<uint64_t> starts;
  box.ForEachRun([&](uint64_t address, uint64_t) { starts.push_back(address); });
  std::ranges::sort(starts);
  const auto first =
      std::ranges::adjacent_find(starts, [&](uint64_t a, uint64_t b) { return b - a < box.run; });
  return first == starts.end() ? std::nullopt : std::optional(Range{first[1], *first + box.run});
}

}  // namespace

uint64_t MostOf(const Instruction& instruction, size_t position) {
  const Operand& operand = instruction.info->operands[position];
  if (operand.rule == Rule::kPad) return 8 * kBlock / instruction.info->element_bits;
  return operand.rule == Rule::kShift ? BitsOf(instruction.types[0]) : operand.most();
}

std::optional<size_t> InvalidOperand(const Instruction& instruction, const Registers& registers) {
  for (uint32_t rest = kLimited[Index(instruction.op())]; rest != 0; rest &= rest - 1) {
    const size_t position = std::countr_zero(rest);
    if (!IsValid(instruction, position) && OperandMatters(instruction, registers, position)) {
      return position;
    }
  }
  return std::nullopt;
}

bool OperandMatters(const Instruction& instruction, const Registers& registers, size_t position) {
  const InstructionInfo& info = *instruction.info;
  if (!info.touches_memory()) {
    return info.effect == Effect::kSync || instruction.op() == Op::set_vector_mask;
  }
  const Operand& operand = info.operands[position];
  thread_local Footprint given, other;
  ComputeFootprint(instruction, registers, given);
  const bool only_computes = operand.kind == Operand::Kind::kScalar || operand.bits == 1 ||
                             operand.rule == Rule::kShift || operand.rule == Rule::kUnitFlag;
  if (given.refused || (only_computes && !given.accesses.empty())) return true;
  std::array<uint64_t, kMaxOperands> operands{};
  std::copy_n(instruction.operands, info.operands.size(), operands.begin());
  ++operands[position];
  ComputeFootprint({&info, instruction.types, operands.data(), instruction.list}, registers, other);
  return !std::ranges::equal(given.pieces, other.pieces, {}, &Piece::box, &Piece::box);
}

std::optional<Range> WrittenTwice(const Instruction& instruction, const Footprint& footprint) {
  const Access& target = footprint.accesses[0];
  if (target.kind != AccessKind::kWrite || target.runs < 2 ||
      instruction.info->pipe == Pipe::kVector) {
    return std::nullopt;
  }
  for (const Piece& piece : footprint.PiecesOf(target)) {
    if (piece.content != Content::kData) continue;
    if (IsNested(piece.extent) && piece.extent.bytes() == piece.box.bytes()) continue;
    if (const auto twice = VisitedTwice(piece.box)) return twice;
  }
  return std::nullopt;
}

}  // namespace npusan
