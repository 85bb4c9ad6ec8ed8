// Scalar builtins that touch neither memory nor registers. They are computed
// in place and leave no record.
#pragma once

#include <cstdint>
#include <type_traits>

#include "qualifiers.h"

// Counts of clear and of set bits.
inline int64_t bcnt0(uint64_t x) { return __builtin_popcountll(~x); }
inline int64_t bcnt1(uint64_t x) { return __builtin_popcountll(x); }

// Count of leading zeros.
inline int64_t clz(uint64_t x) { return x == 0 ? 64 : __builtin_clzll(x); }

// Position of the lowest set or clear bit, or -1 if there is none.
inline int64_t sff1(uint64_t x) { return x == 0 ? -1 : __builtin_ctzll(x); }
inline int64_t sff0(uint64_t x) { return sff1(~x); }

// How many bits below the sign bit repeat it, or -1 if all of them do.
inline int64_t sflbits(int64_t x) { return x == 0 || x == -1 ? -1 : __builtin_clrsbll(x); }

// `x` with one bit cleared or set.
inline uint64_t sbitset0(uint64_t x, int64_t bit) { return x & ~(uint64_t{1} << (bit & 63)); }
inline uint64_t sbitset1(uint64_t x, int64_t bit) { return x | uint64_t{1} << (bit & 63); }

namespace npusan::prelude {

// Clamps a whole number to 32 bits. NaN becomes 0.
inline int64_t SaturateToInt32(float x) {
  if (x != x) return 0;
  if (x >= 0x1p31f) return INT32_MAX;
  if (x <= -0x1p31f) return INT32_MIN;
  return static_cast<int32_t>(x);
}

}  // namespace npusan::prelude

// Float to integer: ties away from zero, up, down, and ties to even.
inline int64_t conv_f322s32a(float x) {
  return npusan::prelude::SaturateToInt32(__builtin_roundf(x));
}
inline int64_t conv_f322s32c(float x) {
  return npusan::prelude::SaturateToInt32(__builtin_ceilf(x));
}
inline int64_t conv_f322s32f(float x) {
  return npusan::prelude::SaturateToInt32(__builtin_floorf(x));
}
inline int64_t conv_f322s32r(float x) {
  return npusan::prelude::SaturateToInt32(__builtin_nearbyintf(x));
}

// Float to half, rounding to odd: truncates, then marks an inexact result in
// the last bit.
inline half conv_f322f16o(float x) {
  const half nearest = static_cast<half>(x);
  const float back = static_cast<float>(nearest);
  if (back == x || x != x) return nearest;
  uint16_t bits = __builtin_bit_cast(uint16_t, nearest);
  if (__builtin_fabsf(back) > __builtin_fabsf(x)) --bits;
  return __builtin_bit_cast(half, static_cast<uint16_t>(bits | 1));
}

// The empty pack makes these lose to any other min and max that a source can see, such as std's.
template <typename A, typename B, typename... None>
constexpr std::common_type_t<A, B> min(const A& a, const B& b, None...) {
  static_assert(sizeof...(None) == 0, "min takes two values");
  return b < a ? b : a;
}
template <typename A, typename B, typename... None>
constexpr std::common_type_t<A, B> max(const A& a, const B& b, None...) {
  static_assert(sizeof...(None) == 0, "max takes two values");
  return a < b ? b : a;
}
