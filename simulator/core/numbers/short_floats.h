// The bits of half and bfloat16 from a float, rounded to nearest even, and back.
#pragma once

#include <bit>
#include <cstdint>

namespace npusan::simulator {

// The half conversions have no branches, so that their loops become vector code.
inline float FromHalf(uint16_t half) {
  const uint32_t magnitude = (half & 0x7fffU) << 13;
  const auto scaled = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) * 0x1p112F);
  const uint32_t special = magnitude >= 0x0f800000U ? 0x7f800000U : 0;
  return std::bit_cast<float>(scaled | special | (half & 0x8000U) << 16);
}

inline uint16_t ToHalf(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t magnitude = bits & 0x7fffffffU;
  // Adding 0.5 lets the hardware round a subnormal result.
  const uint32_t small = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) & 0x7ffU;
  const uint32_t normal = (magnitude - 0x38000000U + 0xfffU + (magnitude >> 13 & 1)) >> 13;
  const uint32_t huge = magnitude > 0x7f800000U ? 0x7e00U : 0x7c00U;
  const uint32_t finite = magnitude < 0x38800000U ? small : normal;
  return (bits >> 16 & 0x8000U) | (magnitude >= 0x47800000U ? huge : finite);
}

inline float FromBfloat(uint16_t bfloat) { return std::bit_cast<float>(uint32_t{bfloat} << 16); }

inline uint16_t ToBfloat(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return (bits & 0x7fffffffU) > 0x7f800000U ? 0x7fc0 : (bits + 0x7fffU + (bits >> 16 & 1)) >> 16;
}

}  // namespace npusan::simulator
