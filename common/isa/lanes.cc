#include "common/isa/lanes.h"

#include <algorithm>
#include <array>
#include <vector>

namespace npusan {
namespace {

LaneMask FirstLanes(uint64_t count) { return ~(~LaneMask() << count); }

// The first `count` lanes of a repeat. Here and below, elements of 4 bits round outward to bytes.
std::array<Box, 2> LeadingLanes(uint64_t count, uint64_t base, uint32_t bits,
                                const Lanes::Layout& layout) {
  const uint64_t bytes = DivideUp(count * bits, 8);
  if (layout.block_stride == layout.block_bytes) return {Box{base, bytes}};
  const uint64_t blocks = bytes / layout.block_bytes;
  return {Box{base, layout.block_bytes}.Repeated(blocks, layout.block_stride),
          Box{base + blocks * layout.block_stride, bytes % layout.block_bytes}};
}

// Appends a run, in the previous box if that keeps the order and the box regular.
void AppendRun(std::vector<Box>& boxes, uint64_t base, uint64_t bytes) {
  if (!boxes.empty()) {
    Box& last = boxes.back();
    if (last.depth == 0 && last.base + last.run == base) {
      last.run += bytes;
      return;
    }
    if (last.run == bytes && last.depth == 0) {
      last.levels[last.depth++] = {2, static_cast<int64_t>(base - last.base)};
      return;
    }
    if (last.run == bytes && base == last.base + last.levels[0].count * last.levels[0].stride) {
      ++last.levels[0].count;
      return;
    }
  }
  Box& box = boxes.emplace_back();
  box.base = base;
  box.run = bytes;
}

std::vector<Box> ScatteredLanes(const LaneMask& mask, uint32_t lanes, uint64_t base, uint32_t bits,
                                const Lanes::Layout& layout) {
  const uint32_t per_block = layout.block_bytes * 8 / bits;
  std::vector<Box> boxes;
  for (uint32_t lane = 0; lane < lanes; ++lane) {
    if (!mask[lane]) continue;
    const uint32_t block = lane / per_block;
    const uint32_t first = lane;
    while (lane + 1 < std::min(lanes, (block + 1) * per_block) && mask[lane + 1]) ++lane;
    const uint64_t begin = first % per_block * bits / 8;
    const uint64_t end = DivideUp((lane % per_block + 1) * bits, 8);
    AppendRun(boxes, base + block * layout.block_stride + begin, end - begin);
  }
  return boxes;
}

}  // namespace

LaneMask EnabledLanes(const Registers& registers, uint32_t widest_bits) {
  const uint32_t lanes = LanesPerRepeat(widest_bits);
  if (registers.counts_lanes() || lanes > 128) return FirstLanes(lanes);
  return FirstLanes(lanes) &
         (LaneMask(registers[Register::kMaskHigh]) << 64 | LaneMask(registers[Register::kMaskLow]));
}

Lanes::Lanes(FootprintBuilder& out, uint32_t widest_bits, uint64_t repeats, Masking masking)
    : out_(&out),
      per_repeat_(LanesPerRepeat(widest_bits)),
      mask_(FirstLanes(per_repeat_)),
      leading_(per_repeat_),
      whole_repeats_(repeats) {
  const Registers& registers = out.registers();
  const uint32_t count = registers[Register::kMaskLow];
  if (!registers.counts_lanes()) {
    if (masking == Masking::kUsual || masking == Masking::kRows) {
      mask_ = EnabledLanes(registers, widest_bits);
      leading_ = mask_.count();
      if (mask_ != FirstLanes(*leading_)) leading_.reset();
    }
  } else if (masking == Masking::kUsual) {
    whole_repeats_ = count / per_repeat_;
    tail_ = count % per_repeat_;
  } else if (masking != Masking::kIgnored) {
    leading_ = per_repeat_ = count;
  }
  out.SetRepeats(whole_repeats_ + (tail_ != 0 ? 1 : 0));
  if (const std::optional<uint64_t> repeat = out.only_repeat()) {
    const bool whole = *repeat < whole_repeats_;
    first_repeat_ = *repeat;
    whole_repeats_ = whole ? 1 : 0;
    if (whole) tail_ = 0;
  }
}

uint32_t Lanes::CountEnabled(uint32_t first, uint32_t size) const {
  return (mask_ >> first & FirstLanes(size)).count();
}

Lanes Lanes::Grouped(uint32_t size) const {
  Lanes groups = *this;
  groups.per_repeat_ = DivideUp(per_repeat_, size);
  groups.tail_ = DivideUp(tail_, size);
  if (leading_) {
    groups.leading_ = DivideUp(*leading_, size);
    groups.mask_ = FirstLanes(*groups.leading_);
    return groups;
  }
  groups.mask_.reset();
  for (uint32_t i = 0; i < groups.per_repeat_; ++i) {
    groups.mask_[i] = CountEnabled(i * size, size) != 0;
  }
  return groups;
}

void Lanes::AddGroups(uint32_t size) const {
  if (leading_ && *leading_ % size == 0) return out_->AddGroup(size);
  for (uint32_t first = 0; first < per_repeat_; first += size) {
    if (const uint32_t enabled = CountEnabled(first, size)) out_->AddGroup(enabled);
  }
}

void Lanes::AddRepeats(Access& access, std::span<Box> row, uint64_t stride) const {
  access.repeat_stride = stride;
  for (Box& box : row) {
    if (box.empty()) continue;
    access.repeat_reach = std::max(access.repeat_reach, box.hull().end - access.address);
    box.base += first_repeat_ * stride;
  }
  out_->AddRows(row, whole_repeats_, stride);
}

void Lanes::Add(Access& access, const Layout& layout) const {
  const uint64_t base = access.address + layout.offset;
  const uint32_t bits = access.element_bits;
  if (leading_) {
    auto row = LeadingLanes(*leading_, base, bits, layout);
    AddRepeats(access, row, layout.repeat_stride);
  } else {
    auto row = ScatteredLanes(mask_, per_repeat_, base, bits, layout);
    AddRepeats(access, row, layout.repeat_stride);
  }
  if (tail_ == 0) return;
  const uint64_t tail_base = base + (first_repeat_ + whole_repeats_) * layout.repeat_stride;
  for (const Box& box : LeadingLanes(tail_, tail_base, bits, layout)) out_->Add(box);
}

}  // namespace npusan
