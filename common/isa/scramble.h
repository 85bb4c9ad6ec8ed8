// Hashing for sums that stand for a state.
#pragma once

#include <cstdint>

namespace npusan {

// The SplitMix64 finalizer. For each `name` it is one to one, so changing one term always shows.
constexpr uint64_t Scramble(uint64_t value, uint64_t name = 0) {
  value += 0x9e3779b97f4a7c15 * (name + 1);
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
  value = (value ^ value >> 27) * 0x94d049bb133111eb;
  return (value ^ value >> 31) * (2 * name + 1);
}

}  // namespace npusan
