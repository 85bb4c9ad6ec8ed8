#include "analyzer/replay/definedness/simt_copies.h"

#include "common/isa/simt_forms.h"

namespace npusan {

void SimtCopies::Load(uint32_t thread, Range positions, const Undefined& loaded) {
  constexpr uint32_t kOldest = 15;
  for (auto [value, end] = values_.equal_range(thread); value != end;) {
    value = ++value->second.age > kOldest ? values_.erase(value) : std::next(value);
  }
  Value value{positions.size(), 1};
  uint64_t undefined = 0;
  for (const auto& [range, tag] : loaded) {
    if (!range.Overlaps(positions)) continue;
    value.parts.push_back({{std::max(range.begin, positions.begin) - positions.begin,
                            std::min(range.end, positions.end) - positions.begin},
                           tag});
    undefined += value.parts.back().range.size();
  }
  // A value without a defined byte has been reported at its load.
  if (undefined != 0 && undefined < value.bytes) values_.emplace(thread, std::move(value));
}

void SimtCopies::Follow(const Event& event, const Undefined& loaded,
                        const std::function<void(Range, Tag)>& assign) {
  const auto form = event.instruction.As<forms::SimtAccess>();
  const bool loads =
      event.instruction.op() == Op::npusan_simt_load && (form.traits & kCopying) != 0;
  if (!loads && event.instruction.op() != Op::npusan_simt_store) return;
  uint32_t lanes = event.actor.lanes;
  uint64_t position = 0;
  const Footprint& footprint = *event.footprint;
  footprint.ForEachDataRun(footprint.accesses[0], [&](uint64_t address, uint64_t bytes) {
    for (; bytes >= form.bytes && lanes != 0; lanes &= lanes - 1) {
      const uint32_t thread = event.actor.warp * kWarpSize + std::countr_zero(lanes);
      if (loads) Load(thread, {position, position + form.bytes}, loaded);
      for (auto [value, end] = values_.equal_range(thread); !loads && value != end; ++value) {
        if (value->second.age != form.operation || value->second.bytes != form.bytes) continue;
        for (const auto& [part, tag] : value->second.parts) {
          assign({address + part.begin, address + part.end}, tag);
        }
      }
      position += form.bytes, address += form.bytes, bytes -= form.bytes;
    }
  });
}

uint32_t LanesUsingUndefined(const Event& event, const Undefined& parts) {
  const Access& access = event.footprint->accesses[0];
  const uint64_t bytes = access.data_bytes / std::popcount(event.actor.lanes);
  std::array<uint64_t, kWarpSize> undefined{};  // By rank among the lanes.
  for (const Tagged& part : parts) {
    for (uint64_t rank = part.range.begin / bytes; rank * bytes < part.range.end; ++rank) {
      undefined[rank] +=
          std::min(part.range.end, (rank + 1) * bytes) - std::max(part.range.begin, rank * bytes);
    }
  }
  const uint64_t enough = access.use == Use::kDecides ? 1 : bytes;
  uint32_t lanes = 0, rank = 0;
  ForEachLane(event.actor.lanes,
              [&](uint32_t lane) { lanes |= (undefined[rank++] >= enough ? 1U : 0U) << lane; });
  return lanes;
}

}  // namespace npusan
