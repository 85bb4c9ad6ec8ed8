#include "common/isa/simt_forms.h"

#include <algorithm>

#include "common/isa/footprint_builder.h"

namespace npusan {

bool WarpAccess::Decode(const Instruction& instruction) {
  form = instruction.As<forms::SimtAccess>();
  kind = instruction.op() == Op::npusan_simt_load    ? AccessKind::kRead
         : instruction.op() == Op::npusan_simt_store ? AccessKind::kWrite
                                                     : AccessKind::kAtomic;
  count = std::popcount(form.lanes);
  if (form.lanes == 0 || form.lanes > UINT32_MAX || form.bytes == 0 || form.bytes > UINT32_MAX ||
      !std::has_single_bit(form.alignment) || form.alignment > UINT8_MAX ||
      (form.space != Index(Space::kGm) && form.space != Index(Space::kUb)) ||
      (form.row == 0 ? instruction.list.size() != count : count % form.row != 0)) {
    return false;
  }
  if (form.row == 0) {
    for (uint32_t i = 0; i < count; ++i) addresses[i] = form.address + instruction.list[i];
  } else {
    const uint64_t row = form.row, stride = form.stride;
    for (uint64_t first = 0, start = form.address; first < count; first += row) {
      for (uint64_t i = 0, address = start; i < row; ++i, address += stride) {
        addresses[first + i] = address;
      }
      start += form.row_stride;
    }
  }
  Measure();
  return true;
}

void WarpAccess::Measure() {
  uint64_t lowest = UINT64_MAX, highest = 0, bits = 0;
  for (uint32_t i = 0; i < count; ++i) {
    lowest = std::min(lowest, addresses[i]);
    highest = std::max(highest, addresses[i]);
    bits |= addresses[i];
  }
  hull = {lowest, highest + form.bytes < highest ? lowest : highest + form.bytes};
  address_bits = bits;
}

std::span<const uint64_t> WarpAccess::Encode(std::array<uint64_t, kWarpSize>& list) {
  count = std::popcount(form.lanes);
  form.address = addresses[0];
  form.stride = count > 1 ? addresses[1] - addresses[0] : form.bytes;
  uint32_t row = 1;
  while (row < count && addresses[row] - addresses[row - 1] == form.stride) ++row;
  form.row = row;
  form.row_stride = row < count ? addresses[row] - addresses[0] : 0;
  bool is_regular = count % row == 0;
  for (uint32_t i = row; is_regular && i < count; ++i) {
    is_regular = addresses[i] - addresses[i - row] == form.row_stride;
  }
  if (is_regular) return {};
  form.stride = form.row = form.row_stride = 0;
  for (uint32_t i = 0; i < count; ++i) list[i] = addresses[i] - form.address;
  return {list.data(), count};
}

void forms::SimtAccess::Describe(FootprintBuilder& out) const {
  WarpAccess warp;
  if (!warp.Decode(out.instruction())) return out.Refuse();
  Access& access = out.Begin(warp.kind, warp.space(), address, 8);
  access.alignment = alignment;
  access.use = warp.use();
  if (row != 0) return out.Add(warp.box());
  warp.ForEach([&](uint32_t, uint64_t start) { out.Add({start, bytes}); });
}

}  // namespace npusan
