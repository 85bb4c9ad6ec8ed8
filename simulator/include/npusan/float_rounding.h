// Rounding in every mode of the device, for the simulator, for SIMT kernels and for cases.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

namespace npusan::floats {

// To nearest even, to nearest away from zero, down, up, towards zero, and to odd.
enum class Mode : uint8_t { rn, rna, rd, ru, rz, ro };

template <typename Real>
[[gnu::always_inline]] inline Real Whole(Real value, Mode mode) {
  switch (mode) {
    case Mode::rn:
      return std::nearbyint(value);
    case Mode::rna:
      return std::round(value);
    case Mode::rd:
      return std::floor(value);
    case Mode::ru:
      return std::ceil(value);
    case Mode::rz:
      return std::trunc(value);
    case Mode::ro:
      break;
  }
  const Real whole = std::trunc(value);
  return whole == value || std::fmod(whole, Real{2}) != 0 ? whole
                                                          : whole + std::copysign(Real{1}, value);
}

// A value that half, bfloat16 or float holds exactly: the one with 10, 7 or 23 fraction bits.
// `Real` must hold `value` exactly.
template <typename Real>
float InFormat(Real value, int fraction_bits, Mode mode, bool saturates = false) {
  if (value == 0 || __builtin_isnan(value)) return value;
  const int top_exponent = fraction_bits == 10 ? 15 : 127;
  const Real largest = std::ldexp(2 - std::ldexp(Real{1}, -fraction_bits), top_exponent);
  if (__builtin_isinf(value)) return saturates ? std::copysign(largest, value) : value;
  const int exponent = std::ilogb(value);
  const int unit = (exponent > 1 - top_exponent ? exponent : 1 - top_exponent) - fraction_bits;
  const Real rounded = std::ldexp(Whole(std::ldexp(value, -unit), mode), unit);
  if (std::fabs(rounded) <= largest) return rounded;
  const bool outward =
      mode == Mode::rn || mode == Mode::rna || mode == (value < 0 ? Mode::rd : Mode::ru);
  return std::copysign(outward && !saturates ? std::numeric_limits<Real>::infinity() : largest,
                       value);
}

}  // namespace npusan::floats
