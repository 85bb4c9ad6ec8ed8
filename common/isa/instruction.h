// The instruction table as C++: opcodes, their descriptions, and one executed instruction.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "common/isa/hardware.h"
#include "common/isa/operand.h"

namespace npusan {

struct Instruction;

enum class Op : uint16_t {
#define NPUSAN_INSTRUCTION(id, name, ...) name = id,
#include "common/isa/instructions.def"
#undef NPUSAN_INSTRUCTION
};

// What an instruction does. From kScalar on it touches memory, and this says how its target's
// elements depend on its sources'. Elements are counted in footprint order.
enum class Effect : uint8_t {
  kNote,
  kRegister,
  kSync,
  kScalar,  // A load into, or a store from, a scalar register.
  kCopy,    // Byte i of the source becomes byte i of the target.
  kLanes,   // Element i of the target depends on element i of each source.
  kReduce,  // Each target element depends on one group of source elements.
  kMatrix,  // Element (i, j) depends on row i of the first source and row j of the second.
  kEither,  // Like kLanes, but values pick one source's element (select).
  kAnyOf,   // Values decide which source element goes where (sort, compaction).
};

struct InstructionInfo {
  Op op;
  std::string_view name;
  Pipe pipe;
  Effect effect;
  Space target;
  Space source;
  uint8_t element_bits;
  std::span<const Operand> operands;
  uint32_t address_mask;  // Bit i is set if operand i is an address.
  void (*describe)(FootprintBuilder&);
  void (*apply)(const Instruction&, Registers&);

  bool touches_memory() const { return effect >= Effect::kScalar; }
};

std::span<const InstructionInfo> AllInstructions();
// Null for an id that this version does not know.
const InstructionInfo* FindInstruction(uint32_t id);

// The element types of the first three address operands.
using Types = std::array<Type, 3>;

// One executed instruction. It points into memory that its producer owns.
struct Instruction {
  const InstructionInfo* info = nullptr;
  Types types{};
  const uint64_t* operands = nullptr;
  // What only the contents of memory could tell, such as a gather's offsets.
  std::span<const uint64_t> list;

  Op op() const { return info->op; }
  template <typename Form>
  Form As() const {
    Form form;
    std::memcpy(&form, operands, sizeof form);
    return form;
  }
};

}  // namespace npusan
