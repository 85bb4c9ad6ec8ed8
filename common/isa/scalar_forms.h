// Operands of the notes about a kernel's scalar code.
#pragma once

#include "common/isa/instruction.h"

namespace npusan {

constexpr bool IsScalarNote(Op op) {
  return op >= Op::npusan_origin && op <= Op::npusan_launch_bounds;
}

}  // namespace npusan

namespace npusan::forms {

enum OriginKind : uint8_t {
  kLocalVariable,
  kInactiveLane,    // A shuffle's source took no part in it.
  kConversion = 4,  // To a narrower type.
  kQuotient,        // Or a remainder, of a division by zero.
};

enum UseKind : uint8_t { kInBranch, kInAddress, kInStore, kInOperand };

enum LibraryParameter : uint8_t {
  kCountOfBlocks,   // Elements, which the library rounds down to 32 bytes.
  kCountOfRepeats,  // The same, to 256 bytes.
  kLaneCount,       // A mask, as the number of lanes in a repeat.
  kPosition,        // Of a tensor, for which the call does nothing. It is noted inside the library.
};

// In the list that describes an instruction, after its id and its three types.
constexpr size_t kFirstOperand = 4;

// clang-format off
// Each of these notes starts with the SIMT thread that it is about. Other cores have no lanes.
#define NPUSAN_THREAD(F) F(warp, kU8) F(lanes, kU32)
NPUSAN_CONTROL_FORM(ZeroDivisor, NPUSAN_THREAD);

#define NPUSAN_VALUE_ORIGIN(F) NPUSAN_THREAD(F) F(kind, kU8)
NPUSAN_CONTROL_FORM(ValueOrigin, NPUSAN_VALUE_ORIGIN);

// With kInOperand, and for a cut, the list describes the instruction that has this `operand`.
#define NPUSAN_UNDEFINED_USE(F) NPUSAN_THREAD(F) F(use, kU8) F(operand, kU8)
NPUSAN_CONTROL_FORM(UndefinedUse, NPUSAN_UNDEFINED_USE);

// `value` is signed, and is what the operand was before it was cut to `bits`.
#define NPUSAN_CUT_OPERAND(F) NPUSAN_THREAD(F) F(operand, kU8) F(value, kU64) F(bits, kU8)
NPUSAN_CONTROL_FORM(CutOperand, NPUSAN_CUT_OPERAND);

// `index` is signed.
#define NPUSAN_BAD_INDEX(F) NPUSAN_THREAD(F) F(index, kU64) F(elements, kU64)
NPUSAN_CONTROL_FORM(BadIndex, NPUSAN_BAD_INDEX);

// `offset` is signed. It and `size` are 0 if the variable is not known.
#define NPUSAN_LOCAL_OVERRUN(F) NPUSAN_THREAD(F) \
  F(offset, kU64) F(bytes, kU64) F(size, kU64) F(stores, kBool)
NPUSAN_CONTROL_FORM(LocalOverrun, NPUSAN_LOCAL_OVERRUN);

// Its call stack starts at the call.
#define NPUSAN_LIBRARY_ARGUMENT(F) NPUSAN_THREAD(F) \
  F(parameter, kU8) F(value, kU64) F(element_bits, kU8)
NPUSAN_CONTROL_FORM(LibraryArgument, NPUSAN_LIBRARY_ARGUMENT);

#define NPUSAN_LAUNCH_BOUNDS(F) NPUSAN_THREAD(F) F(most_threads, kU32) F(is_declared, kBool)
NPUSAN_CONTROL_FORM(LaunchBounds, NPUSAN_LAUNCH_BOUNDS);
// clang-format on

}  // namespace npusan::forms
