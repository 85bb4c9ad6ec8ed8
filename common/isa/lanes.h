// The lanes that a vector instruction works on, in either mask mode.
#pragma once

#include <bitset>
#include <cstdint>

#include "common/isa/footprint_builder.h"

namespace npusan {

class Lanes {
 public:
  static constexpr uint32_t kRepeatBits = 2048;

  // `widest_bits` is the widest element among the instruction's operands.
  Lanes(const Registers& registers, uint32_t widest_bits, uint64_t repeats);

  // Includes the partial repeat that ends a counted instruction.
  uint64_t repeats() const { return whole_repeats_ + (tail_ != 0 ? 1 : 0); }
  uint32_t per_repeat() const { return per_repeat_; }
  // Enabled lanes in a whole repeat.
  uint32_t active() const { return mask_.count(); }

  // Gives `access`, which was just begun, the enabled lanes in order. Strides count blocks.
  void Add(const Access& access, uint64_t block_stride, uint64_t repeat_stride,
           FootprintBuilder& out) const;

 private:
  using Mask = std::bitset<256>;

  static Mask FirstLanes(uint64_t count) { return ~(~Mask() << count); }

  uint32_t per_repeat_;
  Mask mask_;
  uint64_t whole_repeats_;
  uint32_t tail_ = 0;
};

}  // namespace npusan
