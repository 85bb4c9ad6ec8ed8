// Which operands of an instruction account for each non-finite element of its result.
#pragma once

#include <functional>
#include <vector>

#include "common/isa/non_finite.h"
#include "simulator/core/memory/core_memory.h"

namespace npusan::simulator {

// What some elements say about a non-finite result.
struct Cause {
  bool non_finite = false;
  Origin origin;  // The earliest. None if they all came from outside, or were meant.

  void Join(const Cause& other) {
    non_finite |= other.non_finite;
    if (other.origin && (!origin || other.origin.id < origin.id)) origin = other.origin;
  }
};

// The packed data of an access.
struct TracedData {
  Type type = Type::kNone;
  std::vector<std::byte> bytes;
  std::vector<Origin> origins;  // By byte.

  size_t width() const { return std::max(BitsOf(type) / 8, 1U); }
  size_t size() const { return bytes.size() / width(); }
  bool IsFinite(size_t index) const;
  bool IsNan(size_t index) const;
  Cause CauseIn(size_t first, size_t count) const;
};

// Whether the instruction computes floats of `type`, as against moving bits or making integers.
bool ComputesFloats(const Instruction& instruction, Type type);

// Each fills in the origins of `result`. `sources` are the accesses that were read, in order.
// make(index) gives the origin of an element that no source and no `scalar` accounts for.
void TraceArithmetic(Effect effect, const Footprint& footprint, std::span<const TracedData> sources,
                     const Cause& scalar, const std::function<Origin(size_t)>& make,
                     TracedData& result);
// A value that was picked or sorted is known by its bits.
void TraceMoves(Effect effect, const Footprint& footprint, std::span<const TracedData> sources,
                TracedData& result);

}  // namespace npusan::simulator
