// Conversions between packed device elements and the float or int64_t that arithmetic works on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "common/isa/hardware.h"

// Compiles a hot loop for each vector extension, and picks one when the program starts.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define NPUSAN_VECTORIZED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define NPUSAN_VECTORIZED
#endif

namespace npusan::simulator {

constexpr bool IsFloat(Type type) {
  return type == Type::kF16 || type == Type::kBf16 || type == Type::kF32;
}

// Floats round to nearest even, and integers wrap.
void Unpack(Type type, std::span<const std::byte> packed, std::vector<float>& numbers);
void Unpack(Type type, std::span<const std::byte> packed, std::vector<int64_t>& numbers);
void Pack(Type type, std::span<const float> numbers, std::vector<std::byte>& packed);
void Pack(Type type, std::span<const int64_t> numbers, std::vector<std::byte>& packed);

}  // namespace npusan::simulator
