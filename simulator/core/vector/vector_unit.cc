// Runs vector instructions, and finds what their footprints need from memory and result registers.
#include "common/isa/lanes.h"
#include "common/isa/operand_overlap.h"
#include "simulator/core/vector/vector_arithmetic.h"

namespace npusan::simulator {
namespace {

// More than UB holds, and few enough for one record.
constexpr uint64_t kMostOffsetBytes = 1 << 20;

bool LoadRowAddresses(Execution& execution) {
  const Bytes rows = execution.Read(0);
  const auto pair = [&](size_t i) {
    return At<uint64_t>(rows, 2 * i + 1) << 32 | At<uint32_t>(rows, 4 * i);
  };
  const uint64_t name = execution.instruction.As<forms::LoadRowAddresses>().name;
  forms::RowAddresses{name, pair(0), pair(1), pair(2), pair(3)}.Apply(Op::npusan_set_va_reg,
                                                                      execution.results);
  execution.results.Set(Register::kRowAddressesAreLoaded, 1);
  return true;
}

bool Compute(Execution& execution) {
  if (execution.instruction.info->effect == Effect::kReduce) return ExecuteReduction(execution);
  if (execution.instruction.op() == Op::vld_va_reg) return LoadRowAddresses(execution);
  return ExecuteLanes(execution) || ExecuteConversion(execution) || ExecuteSelection(execution) ||
         ExecuteSort(execution);
}

// Calls body(execution) with the footprint that the instruction has while it lacks its list.
template <typename Body>
void Preview(const Instruction& instruction, const Registers& registers, CoreMemory& memory,
             Body body) {
  thread_local Footprint footprint;
  ComputeFootprint(instruction, registers, footprint);
  if (footprint.accesses.empty() || std::ranges::any_of(footprint.accesses, IsRunaway)) return;
  Registers unused;
  Execution execution(instruction, footprint, registers, unused, memory);
  body(execution);
}

}  // namespace

std::span<const uint8_t> EnabledLaneNumbers(const Registers& registers, uint32_t widest_bits) {
  thread_local LaneMask known;
  thread_local std::vector<uint8_t> numbers;
  if (const LaneMask mask = EnabledLanes(registers, widest_bits); mask != known) {
    known = mask;
    numbers.clear();
    for (size_t lane = 0; lane < mask.size(); ++lane) {
      if (mask[lane]) numbers.push_back(lane);
    }
  }
  return numbers;
}

void ResolveVector(const Instruction& instruction, const Registers& registers, CoreMemory& memory,
                   std::vector<uint64_t>& list) {
  switch (instruction.op()) {
    case Op::vsel:
      if (instruction.As<forms::Select>().mode != forms::kAddressInRegister) return;
      return list.push_back(Field(registers[Register::kCompareLow], 31, 0));
    case Op::vreducev2:
      if (instruction.As<forms::Compact>().pattern != 0) return;
      return Preview(instruction, registers, memory,
                     [&](Execution& execution) { list.push_back(CountKept(execution)); });
    case Op::vmrgsort4:
      if (Field(instruction.As<forms::Merge>().config, 12, 12) == 0) return;
      return Preview(instruction, registers, memory,
                     [&](Execution& execution) { list.push_back(CountMerged(execution)); });
    case Op::vgather:
    case Op::vgatherb:
      return Preview(instruction, registers, memory, [&](Execution& execution) {
        const Bytes offsets = execution.Read(2);
        list.assign(DivideUp(std::min(offsets.size(), kMostOffsetBytes), 8), 0);
        std::memcpy(list.data(), offsets.data(), std::min(offsets.size(), kMostOffsetBytes));
      });
    case Op::scatter_vnchwconv_b8:
    case Op::scatter_vnchwconv_b16:
    case Op::scatter_vnchwconv_b32:
      if (registers[Register::kRowAddressesAreLoaded] == 0) return;
      for (size_t word = Index(Register::kRowAddresses); word <= Index(Register::kLastRowAddresses);
           ++word) {
        list.push_back(registers[static_cast<Register>(word)]);
      }
      return;
    default:
      return;
  }
}

bool ExecuteVector(Execution& execution) {
  const Footprint& footprint = execution.footprint;
  // The device reads a few repeats ahead, and kernels rely on it to widen or reduce in place.
  const bool feeds_itself = std::ranges::any_of(footprint.accesses, [&](const Access& access) {
    return MayReadEarlierRepeat(footprint, access) &&
           KeepsWidth(execution.instruction, footprint, access);
  });
  if (!feeds_itself) return Compute(execution);
  thread_local Footprint part;
  for (uint64_t repeat = 0; repeat < footprint.repeats; ++repeat) {
    ComputeRepeat(execution.instruction, execution.registers, repeat, part);
    Execution one = execution.On(part);
    if (!Compute(one)) return false;
  }
  return true;
}

}  // namespace npusan::simulator
