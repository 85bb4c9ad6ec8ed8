// The types and the rounding of each plain conversion.
#pragma once

#include <optional>

#include "common/isa/instruction.h"

namespace npusan {

// kEven and kAway round to nearest, and say where a tie goes.
enum class Rounding : uint8_t { kEven, kAway, kFloor, kCeiling, kZero, kOdd };

struct Conversion {
  Type from;
  Type to;
  Rounding rounding;
};

constexpr std::optional<Conversion> ConversionOf(Op op) {
  switch (op) {
#define NPUSAN_CONVERSION(id, name, from, to, rounding) \
  case Op::name:                                        \
    return Conversion{Type::k##from, Type::k##to, Rounding::k##rounding};
    // NOLINTBEGIN(bugprone-branch-clone): a name without a rounding letter rounds to even.
#include "common/isa/vector_conversions.def"
    // NOLINTEND(bugprone-branch-clone)
#undef NPUSAN_CONVERSION
    default:
      return std::nullopt;
  }
}

}  // namespace npusan
