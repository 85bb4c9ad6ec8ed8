// The memories, pipes, cores and data types of an AI Core. Their numbers are part of the trace.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace npusan {

enum class Space : uint8_t { kNone, kGm, kL1, kL0A, kL0B, kL0C, kUb, kBias, kFixpipe };
constexpr size_t kSpaceCount = 9;

// kScalar carries scalar loads and stores. Pipes keep the device's numbers, but for kFix (10).
enum class Pipe : uint8_t { kScalar, kVector, kMatrix, kMte1, kMte2, kMte3, kFix, kAll };
constexpr size_t kPipeCount = 7;

// Reads an operand of the device's pipe_t. A number that names no pipe gives kAll.
constexpr Pipe PipeFromOperand(uint64_t number) {
  return number <= 5 ? static_cast<Pipe>(number) : number == 10 ? Pipe::kFix : Pipe::kAll;
}

enum class CoreKind : uint8_t { kVector, kCube };

enum class Type : uint8_t {
  kNone,
  kS8,
  kU8,
  kS16,
  kU16,
  kS32,
  kU32,
  kS64,
  kU64,
  kF16,
  kBf16,
  kF32,
  kS4,
};
constexpr size_t kTypeCount = 13;

// An untyped pointer counts bytes.
constexpr uint32_t BitsOf(Type type) {
  constexpr std::array<uint8_t, kTypeCount> kBits{8, 8, 8, 16, 16, 32, 32, 64, 64, 16, 16, 32, 4};
  return kBits[static_cast<size_t>(type)];
}

template <typename Enum>
constexpr size_t Index(Enum value) {
  return static_cast<size_t>(value);
}

std::string_view NameOf(Space space);
std::string_view NameOf(Pipe pipe);
std::string_view NameOf(CoreKind kind);
std::string_view NameOf(Type type);

// What a start address in `space` must be a multiple of, unless an instruction says otherwise.
uint32_t DefaultAlignment(Space space);

constexpr uint64_t kCacheLineBytes = 64;
// Bits 31:16 of a fixpipe-buffer address select one of its banks.
constexpr uint64_t kFixpipeBankStride = 1 << 16;
constexpr uint64_t kFixpipeBanks = 4;

// How the blocks of a launch map to cores. Vector cores come first in a launch's core numbers.
struct LaunchShape {
  uint32_t blocks = 0;
  uint32_t cubes_per_block = 0;
  uint32_t vectors_per_block = 0;

  uint32_t vectors() const { return blocks * vectors_per_block; }
  uint32_t cubes() const { return blocks * cubes_per_block; }
  uint32_t cores() const { return vectors() + cubes(); }
  CoreKind KindOf(uint32_t core) const {
    return core < vectors() ? CoreKind::kVector : CoreKind::kCube;
  }
  // The core's number among those of its kind.
  uint32_t IndexOf(uint32_t core) const { return core < vectors() ? core : core - vectors(); }
  uint32_t BlockOf(uint32_t core) const {
    return core < vectors() ? core / vectors_per_block : core - vectors();
  }
};

}  // namespace npusan
