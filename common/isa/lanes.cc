#include "common/isa/lanes.h"

#include <algorithm>
#include <vector>

namespace npusan {
namespace {

// Appends a run, in the previous box if that keeps the order and the box regular.
void AppendRun(std::vector<Box>& boxes, uint64_t base, uint64_t bytes) {
  if (!boxes.empty()) {
    Box& last = boxes.back();
    if (last.depth == 0 && last.base + last.run == base) {
      last.run += bytes;
      return;
    }
    if (last.run == bytes && last.depth == 0) {
      last = last.WithLevel(2, static_cast<int64_t>(base - last.base));
      return;
    }
    if (last.run == bytes && base == last.base + last.levels[0].count * last.levels[0].stride) {
      ++last.levels[0].count;
      return;
    }
  }
  boxes.push_back({base, bytes});
}

// The enabled lanes of one repeat. Elements of 4 bits round outward to bytes.
std::vector<Box> OneRepeat(const std::bitset<256>& mask, uint32_t lanes, uint64_t base,
                           uint32_t bits, uint64_t block_stride) {
  const uint32_t per_block = kBlock * 8 / bits;
  std::vector<Box> boxes;
  for (uint32_t lane = 0; lane < lanes; ++lane) {
    if (!mask[lane]) continue;
    const uint32_t block = lane / per_block;
    const uint32_t first = lane;
    while (lane + 1 < std::min(lanes, (block + 1) * per_block) && mask[lane + 1]) ++lane;
    const uint64_t begin = first % per_block * bits / 8;
    const uint64_t end = DivideUp((lane % per_block + 1) * bits, 8);
    AppendRun(boxes, base + block * block_stride * kBlock + begin, end - begin);
  }
  return boxes;
}

}  // namespace

Lanes::Lanes(const Registers& registers, uint32_t widest_bits, uint64_t repeats)
    : per_repeat_(kRepeatBits / std::max(widest_bits, 8U)),
      mask_(FirstLanes(per_repeat_)),
      whole_repeats_(repeats) {
  if (registers.counts_lanes()) {
    const uint32_t count = registers[Register::kMaskLow];
    whole_repeats_ = count / per_repeat_;
    tail_ = count % per_repeat_;
  } else if (per_repeat_ <= 128) {
    mask_ &= Mask(registers[Register::kMaskHigh]) << 64 | Mask(registers[Register::kMaskLow]);
  }
}

void Lanes::Add(const Access& access, uint64_t block_stride, uint64_t repeat_stride,
                FootprintBuilder& out) const {
  const uint64_t base = access.address;
  const uint32_t bits = access.element_bits;
  const uint64_t step = repeat_stride * kBlock;
  const auto add = [&](const Mask& mask, uint64_t start, uint64_t count) {
    if (block_stride == 1 && mask == FirstLanes(mask.count())) {
      out.Add(Box{start, DivideUp(mask.count() * bits, 8)}.Repeated(count, step));
    } else {
      out.AddRows(OneRepeat(mask, per_repeat_, start, bits, block_stride), count, step);
    }
  };
  add(mask_, base, whole_repeats_);
  if (tail_ != 0) add(FirstLanes(tail_), base + whole_repeats_ * step, 1);
}

}  // namespace npusan
