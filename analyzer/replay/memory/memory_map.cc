#include "analyzer/replay/memory/memory_map.h"

#include <algorithm>

namespace npusan {

void RegionLayer::Add(const Region& region) {
  Erase(region.range);
  regions[region.range.begin] = region;
  ++live;
}

void RegionLayer::Erase(Range range) {
  for (auto it = FirstEndingAfter(regions, range.begin);
       it != regions.end() && it->first < range.end; it = regions.erase(it)) {
    live -= it->second.freed == nullptr ? 1 : 0;
  }
}

Block& MemoryMap::Add(std::shared_ptr<Block> block) {
  const Range range = block->range;
  const size_t before = blocks_.size();
  const auto after = EraseOverlapping(blocks_, range);
  if (blocks_.size() != before) recent_ = {};
  recent_[lookups_++ % recent_.size()] = block.get();
  return *blocks_.emplace_hint(after, range.begin, std::move(block))->second;
}

void MemoryMap::Free(Block& block, const Site* site) {
  block.freed = site;
  block.history.reset();
  block.layers.clear();
  block.mappings.clear();
  freed_.push_back(block.range.begin);
  if (freed_.size() <= kMostFreed) return;
  const auto oldest = blocks_.find(freed_.front());
  if (oldest != blocks_.end() && oldest->second->freed != nullptr &&
      oldest->second.get() != &block) {
    blocks_.erase(oldest);
    recent_ = {};
  }
  freed_.pop_front();
}

const Block* MemoryMap::Nearest(uint64_t address) const {
  const Block* nearest = nullptr;
  uint64_t least = UINT64_MAX;
  const auto consider = [&](const Block& block, uint64_t distance) {
    constexpr uint64_t kAlwaysNear = 64 << 10;
    if (distance >= least || distance > std::max(kAlwaysNear, block.range.size())) return;
    nearest = &block;
    least = distance;
  };
  const auto after = blocks_.upper_bound(address);
  if (after != blocks_.begin()) {
    const Block& before = *std::prev(after)->second;
    consider(before, address - before.range.end);
  }
  if (after != blocks_.end()) consider(*after->second, after->first - address);
  return nearest;
}

bool MemoryMap::IsInWindow(uint64_t address) const {
  const auto after = windows.upper_bound(address);
  return after != windows.begin() &&
         std::all_of(blocks_.lower_bound(*std::prev(after)), blocks_.upper_bound(address),
                     [](const auto& entry) { return entry.second->freed != nullptr; });
}

}  // namespace npusan
