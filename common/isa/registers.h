// The control registers of one core that footprints and arithmetic depend on.
#pragma once

#include <array>
#include <cstdint>

#include "common/isa/instruction.h"

namespace npusan {

// Bits `high` down to `low` of a word.
constexpr uint64_t Field(uint64_t word, int high, int low) {
  return word >> low & ~uint64_t{0} >> (63 - high + low);
}

enum class Register : uint8_t {
#include "common/isa/control_registers.def"
#include "common/isa/cube_registers.def"
#include "common/isa/vector_registers.def"
  kCount,
};

enum class AtomicOperation : uint8_t { kAdd, kMax, kMin };

class Registers {
 public:
  // A core starts with a full mask in normal mode and atomics off.
  Registers();

  // Carries out an instruction whose effect is Effect::kRegister.
  void Apply(const Instruction& instruction);
  void Set(Register name, uint64_t value);

  uint64_t operator[](Register name) const { return values_[Index(name)]; }
  bool counts_lanes() const { return Field((*this)[Register::kControl], 56, 56) != 0; }
  // Type::kNone while copies into GM are plain writes.
  Type atomic_type() const;
  AtomicOperation atomic_operation() const {
    return static_cast<AtomicOperation>(Field((*this)[Register::kControl], 10, 9));
  }
  // Equal for equal contents, so that a footprint can be reused without comparing them all.
  uint64_t fingerprint() const { return fingerprint_; }

 private:
  void SetControl(int high, int low, uint64_t value);

  std::array<uint64_t, Index(Register::kCount)> values_{};
  uint64_t fingerprint_ = 0;
};

}  // namespace npusan
