// Conversions in the rounding modes that their names end with. A long double holds every source
// value exactly.
#pragma once

#include <limits>

#include "../float_rounding.h"

namespace npusan::simt {

using floats::Mode;
using floats::Whole;

// Integers saturate, and take NaN as 0. So do other types if `saturates` is set.
template <typename To>
To Rounded(long double value, Mode mode, bool saturates = false) {
  if constexpr (std::is_integral_v<To>) {
    using Limits = std::numeric_limits<To>;
    return value != value ? 0 : To(fminl(fmaxl(Whole(value, mode), Limits::min()), Limits::max()));
  } else {
    constexpr int kFraction = std::is_same_v<To, half> ? 10 : sizeof(To) == 2 ? 7 : 23;
    if (value != value) return To(saturates ? 0.0F : NAN);
    return To(floats::InFormat(value, kFraction, mode, saturates));
  }
}

// Between equal types a conversion rounds to a whole number.
template <typename To, typename From>
To Convert(From value, Mode mode, bool saturates = false) {
  const std::conditional_t<std::is_integral_v<From>, From, float> wide = value;
  return Rounded<To>(std::is_same_v<To, From> ? Whole<long double>(wide, mode) : wide, mode,
                     saturates);
}

}  // namespace npusan::simt

#define NPUSAN_EACH_MODE(F, ...) \
  F(rn, __VA_ARGS__) F(rz, __VA_ARGS__) F(rd, __VA_ARGS__) F(ru, __VA_ARGS__) F(rna, __VA_ARGS__)
// Templates, so that only those in use are compiled.
#define NPUSAN_CONVERSION(mode, name, To, From)                        \
  template <typename = void>                                           \
  To name##_##mode(From value) {                                       \
    return npusan::simt::Convert<To>(value, npusan::simt::Mode::mode); \
  }
#define NPUSAN_SATURATING_CONVERSION(mode, name, To, From)                   \
  template <typename = void>                                                 \
  To name##_##mode##_sat(From value) {                                       \
    return npusan::simt::Convert<To>(value, npusan::simt::Mode::mode, true); \
  }
#define NPUSAN_INTEGER_CONVERSIONS(name, T, integer, Integer)           \
  NPUSAN_EACH_MODE(NPUSAN_CONVERSION, __##name##2##integer, Integer, T) \
  NPUSAN_EACH_MODE(NPUSAN_CONVERSION, __##integer##2##name, T, Integer) \
  NPUSAN_EACH_MODE(NPUSAN_SATURATING_CONVERSION, __##integer##2##name, T, Integer)
// Between the type T, which conversions call `name`, and the integers.
#define NPUSAN_WHOLE_NUMBER_CONVERSIONS(name, T)               \
  NPUSAN_EACH_MODE(NPUSAN_CONVERSION, __##name##2##name, T, T) \
  NPUSAN_INTEGER_CONVERSIONS(name, T, int, int32_t)            \
  NPUSAN_INTEGER_CONVERSIONS(name, T, uint, uint32_t)          \
  NPUSAN_INTEGER_CONVERSIONS(name, T, ll, int64_t)             \
  NPUSAN_INTEGER_CONVERSIONS(name, T, ull, uint64_t)
