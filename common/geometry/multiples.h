// Rounding up to a multiple of a unit.
#pragma once

#include <cstdint>

namespace npusan {

constexpr uint64_t DivideUp(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit; }
constexpr uint64_t RoundUp(uint64_t value, uint64_t unit) { return DivideUp(value, unit) * unit; }

}  // namespace npusan
