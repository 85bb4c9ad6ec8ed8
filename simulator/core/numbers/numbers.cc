#include "simulator/core/numbers/numbers.h"

#include <bit>
#include <cstring>

#include "simulator/core/numbers/short_floats.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace npusan::simulator {
namespace {

template <typename Element, typename Number, typename Convert>
[[gnu::always_inline]] inline void UnpackAs(std::span<const std::byte> packed,
                                            std::vector<Number>& numbers, Convert convert) {
  numbers.resize(packed.size() / sizeof(Element));
  Number* __restrict out = numbers.data();
  for (size_t i = 0, count = numbers.size(); i < count; ++i) {
    Element element;
    std::memcpy(&element, packed.data() + i * sizeof element, sizeof element);
    out[i] = convert(element);  // NOLINT(bugprone-signed-char-misuse): these are numbers.
  }
}

template <typename Element, typename Number, typename Convert>
[[gnu::always_inline]] inline void PackAs(std::span<const Number> numbers,
                                          std::vector<std::byte>& packed, Convert convert) {
  packed.resize(numbers.size() * sizeof(Element));
  std::byte* __restrict out = packed.data();
  for (size_t i = 0; i < numbers.size(); ++i) {
    const auto element = static_cast<Element>(convert(numbers[i]));
    std::memcpy(out + i * sizeof element, &element, sizeof element);
  }
}

constexpr auto kSame = [](auto value) { return value; };

NPUSAN_VECTORIZED void UnpackFloats(Type type, std::span<const std::byte> packed,
                                    std::vector<float>& numbers) {
  if (type == Type::kF16) return UnpackAs<uint16_t>(packed, numbers, FromHalf);
  if (type == Type::kBf16) return UnpackAs<uint16_t>(packed, numbers, FromBfloat);
  UnpackAs<float>(packed, numbers, kSame);
}

NPUSAN_VECTORIZED void PackFloats(Type type, std::span<const float> numbers,
                                  std::vector<std::byte>& packed) {
  if (type == Type::kF16) return PackAs<uint16_t>(numbers, packed, ToHalf);
  if (type == Type::kBf16) return PackAs<uint16_t>(numbers, packed, ToBfloat);
  PackAs<float>(numbers, packed, kSame);
}

#ifdef __x86_64__
bool HasHalfInstructions() {
  static const bool has = __builtin_cpu_supports("avx2") != 0;  // Implies F16C.
  return has;
}

__attribute__((target("avx,f16c"))) void UnpackHalves(std::span<const std::byte> packed,
                                                      std::vector<float>& numbers) {
  const size_t count = packed.size() / 2;
  numbers.resize(count);
  const std::byte* in = packed.data();
  float* out = numbers.data();
  size_t i = 0;
  for (; i + 8 <= count; i += 8) {
    const __m128i halves = _mm_loadu_si128(reinterpret_cast<const __m128i*>(in + 2 * i));
    _mm256_storeu_ps(out + i, _mm256_cvtph_ps(halves));
  }
  for (; i < count; ++i) {
    uint16_t half = 0;
    std::memcpy(&half, in + 2 * i, 2);
    out[i] = FromHalf(half);
  }
}

__attribute__((target("avx,f16c"))) void PackHalves(std::span<const float> numbers,
                                                    std::vector<std::byte>& packed) {
  packed.resize(numbers.size() * 2);
  std::byte* out = packed.data();
  size_t i = 0;
  for (; i + 8 <= numbers.size(); i += 8) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out + 2 * i),
                     _mm256_cvtps_ph(_mm256_loadu_ps(&numbers[i]), _MM_FROUND_TO_NEAREST_INT));
  }
  for (; i < numbers.size(); ++i) {
    const uint16_t half = ToHalf(numbers[i]);
    std::memcpy(out + 2 * i, &half, 2);
  }
}
#endif

// The first of two 4-bit elements is in the low half of their byte.
void UnpackNibbles(std::span<const std::byte> packed, std::vector<int64_t>& numbers) {
  numbers.resize(packed.size() * 2);
  for (size_t i = 0; i < numbers.size(); ++i) {
    numbers[i] = ((std::to_integer<int64_t>(packed[i / 2]) >> i % 2 * 4 & 15) ^ 8) - 8;
  }
}

void PackNibbles(std::span<const int64_t> numbers, std::vector<std::byte>& packed) {
  packed.assign((numbers.size() + 1) / 2, std::byte{0});
  for (size_t i = 0; i < numbers.size(); ++i) {
    packed[i / 2] |= static_cast<std::byte>((numbers[i] & 15) << i % 2 * 4);
  }
}

}  // namespace

void Unpack(Type type, std::span<const std::byte> packed, std::vector<float>& numbers) {
#ifdef __x86_64__
  if (type == Type::kF16 && HasHalfInstructions()) return UnpackHalves(packed, numbers);
#endif
  UnpackFloats(type, packed, numbers);
}

void Pack(Type type, std::span<const float> numbers, std::vector<std::byte>& packed) {
#ifdef __x86_64__
  if (type == Type::kF16 && HasHalfInstructions()) return PackHalves(numbers, packed);
#endif
  PackFloats(type, numbers, packed);
}

void Unpack(Type type, std::span<const std::byte> packed, std::vector<int64_t>& numbers) {
  switch (type) {
    case Type::kS4:
      return UnpackNibbles(packed, numbers);
    case Type::kS8:
      return UnpackAs<int8_t>(packed, numbers, kSame);
    case Type::kS16:
      return UnpackAs<int16_t>(packed, numbers, kSame);
    case Type::kU16:
      return UnpackAs<uint16_t>(packed, numbers, kSame);
    case Type::kS32:
      return UnpackAs<int32_t>(packed, numbers, kSame);
    case Type::kU32:
      return UnpackAs<uint32_t>(packed, numbers, kSame);
    case Type::kS64:
    case Type::kU64:
      return UnpackAs<int64_t>(packed, numbers, kSame);
    default:
      return UnpackAs<uint8_t>(packed, numbers, kSame);
  }
}

void Pack(Type type, std::span<const int64_t> numbers, std::vector<std::byte>& packed) {
  switch (BitsOf(type)) {
    case 4:
      return PackNibbles(numbers, packed);
    case 16:
      return PackAs<uint16_t>(numbers, packed, kSame);
    case 32:
      return PackAs<uint32_t>(numbers, packed, kSame);
    case 64:
      return PackAs<uint64_t>(numbers, packed, kSame);
    default:
      return PackAs<uint8_t>(numbers, packed, kSame);
  }
}

}  // namespace npusan::simulator

// Kernels need these for bfloat16_t, and libgcc has them only from GCC 13 on. The result is in
// the low bits of a floating-point register.
extern "C" float __truncsfbf2(float value) {
  return std::bit_cast<float>(uint32_t{npusan::simulator::ToBfloat(value)});
}
extern "C" float __truncdfbf2(double value) { return __truncsfbf2(static_cast<float>(value)); }
