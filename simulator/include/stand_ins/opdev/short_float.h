// Stand-in for the host's 16-bit floats. They round to the nearest even.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace op {

template <int kFractionBits>
class ShortFloat {
 public:
  ShortFloat() = default;
  template <typename Number, typename = std::enable_if_t<std::is_convertible<Number, float>::value>>
  ShortFloat(Number number)  // NOLINT(google-explicit-constructor)
      : bits_(Rounded(static_cast<float>(number))) {}

  operator float() const {  // NOLINT(google-explicit-constructor)
    const uint32_t size = bits_ & 0x7fffU;
    float number = size >= kInfinity ? (size == kInfinity ? INFINITY : NAN)
                   : size >> kFractionBits == 0
                       ? std::ldexp(static_cast<float>(size), 1 - kBias - kFractionBits)
                       : Cast<float>((size << kDropped) + kRebias);
    return bits_ == size ? number : -number;
  }

  ShortFloat& operator+=(float other) { return *this = *this + other; }
  ShortFloat& operator-=(float other) { return *this = *this - other; }
  ShortFloat& operator*=(float other) { return *this = *this * other; }
  ShortFloat& operator/=(float other) { return *this = *this / other; }

 private:
  static constexpr int kDropped = 23 - kFractionBits;
  static constexpr int kBias = (1 << (14 - kFractionBits)) - 1;
  static constexpr uint32_t kRebias = (127U - kBias) << 23;
  static constexpr uint32_t kInfinity = 0x7fffU >> kFractionBits << kFractionBits;

  template <typename To, typename From>
  static To Cast(From from) {
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
  }

  static uint16_t Rounded(float number) {
    const uint32_t all = Cast<uint32_t>(number), sign = all >> 16 & 0x8000U;
    const uint32_t size = all & 0x7fffffffU;
    if (std::isnan(number)) return static_cast<uint16_t>(sign | 0x7fffU);
    if (size < kRebias + (1U << 23)) {
      const float steps = std::nearbyint(std::ldexp(std::fabs(number), kBias - 1 + kFractionBits));
      return static_cast<uint16_t>(sign | static_cast<uint32_t>(steps));
    }
    const uint32_t half = (1U << (kDropped - 1)) - 1 + (size >> kDropped & 1);
    const uint32_t rounded = (size - kRebias + half) >> kDropped;
    return static_cast<uint16_t>(sign | (rounded < kInfinity ? rounded : kInfinity));
  }

  uint16_t bits_ = 0;
};

// Between two of one type, each step rounds, as on the device. With any other number it is a
// float's.
#define NPUSAN_ROUNDING_OPERATOR(symbol)                                        \
  template <int kBits>                                                          \
  ShortFloat<kBits> operator symbol(ShortFloat<kBits> a, ShortFloat<kBits> b) { \
    return static_cast<float>(a) symbol static_cast<float>(b);                  \
  }
NPUSAN_ROUNDING_OPERATOR(+)
NPUSAN_ROUNDING_OPERATOR(-)
NPUSAN_ROUNDING_OPERATOR(*)
NPUSAN_ROUNDING_OPERATOR(/)
#undef NPUSAN_ROUNDING_OPERATOR

}  // namespace op
