// The lanes that a vector instruction works on, in either mask mode.
#pragma once

#include <bitset>
#include <cstdint>

#include "common/isa/footprint_builder.h"

namespace npusan {

using LaneMask = std::bitset<256>;

// `widest_bits` is the widest element among the instruction's operands.
constexpr uint32_t LanesPerRepeat(uint32_t widest_bits) { return 2048 / std::max(widest_bits, 8U); }
// The lanes of a whole repeat that the mask register enables.
LaneMask EnabledLanes(const Registers& registers, uint32_t widest_bits);

// What an instruction makes of the mask register.
enum class Masking : uint8_t {
  kUsual,      // Bits enable lanes. A counter is the total, and overrides the repeats.
  kIgnored,    // All lanes of all repeats.
  kRows,       // Bits enable lanes. A counter is the length of each repeat.
  kWholeRows,  // Like kRows, but bits are ignored.
};

class Lanes {
 public:
  // Where an operand keeps its lanes, in bytes.
  struct Layout {
    uint64_t repeat_stride;
    uint64_t block_stride = kBlock;
    // The part of each block that holds lanes.
    uint64_t offset = 0;
    uint64_t block_bytes = kBlock;
  };

  Lanes(FootprintBuilder& out, uint32_t widest_bits, uint64_t repeats,
        Masking masking = Masking::kUsual);

  uint64_t per_repeat() const { return per_repeat_; }
  bool empty() const { return tail_ == 0 && (whole_repeats_ == 0 || mask_.none()); }

  // One lane for each `size` of these, enabled if any of them is.
  Lanes Grouped(uint32_t size) const;
  // States how many enabled lanes make each lane of Grouped(size).
  void AddGroups(uint32_t size) const;

  // Gives `access`, which was just begun, the enabled lanes in order.
  void Add(Access& access, const Layout& layout) const;
  // The same with strides that count blocks.
  void Add(Access& access, uint64_t block_stride, uint64_t repeat_stride) const {
    Add(access, {repeat_stride * kBlock, block_stride * kBlock});
  }
  // The same where each repeat follows the one before.
  void AddPacked(Access& access) const { Add(access, {per_repeat_ * access.element_bits / 8}); }
  // Gives `access` the boxes of `row` once for each whole repeat.
  void AddRepeats(Access& access, std::span<Box> row, uint64_t stride) const;

 private:
  uint32_t CountEnabled(uint32_t first, uint32_t size) const;

  FootprintBuilder* out_;
  uint64_t per_repeat_;
  LaneMask mask_;
  // How many lanes are enabled if they are the first ones, which may be more than mask_ holds.
  std::optional<uint64_t> leading_;
  uint64_t first_repeat_ = 0;
  uint64_t whole_repeats_;
  uint64_t tail_ = 0;  // Lanes of the partial repeat that ends a counted instruction.
};

}  // namespace npusan
