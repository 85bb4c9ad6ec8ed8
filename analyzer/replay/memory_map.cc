#include "analyzer/replay/memory_map.h"

#include <algorithm>

namespace npusan {
namespace {

template <typename Map>
auto* Holding(Map& buffers, uint64_t address) {
  auto found = buffers.upper_bound(address);
  const bool holds = found != buffers.begin() && (--found)->second.range.Contains(address);
  return holds ? &found->second : nullptr;
}

// Returns how many of the erased buffers were live.
template <typename Map>
size_t EraseOverlapping(Map& buffers, Range range) {
  const auto* first = Holding(buffers, range.begin);
  size_t live = 0;
  for (auto it = buffers.lower_bound(first == nullptr ? range.begin : first->range.begin);
       it != buffers.end() && it->first < range.end; it = buffers.erase(it)) {
    live += it->second.freed == nullptr ? 1 : 0;
  }
  return live;
}

bool AnyInside(std::span<const uint64_t> pointers, Range range) {
  return std::ranges::any_of(pointers, [&](uint64_t pointer) { return range.Contains(pointer); });
}

void NarrowToRegion(const Block& block, uint64_t start, std::span<const uint64_t> pointers,
                    Placement& placement) {
  if (const Buffer* region = Holding(block.regions, start)) {
    placement = {Placement::Bound::kRegion, {}, region->range, &block, region};
    return;
  }
  const auto after = block.regions.upper_bound(start);
  const Buffer* before = after == block.regions.begin() ? nullptr : &std::prev(after)->second;
  const Range gap{before == nullptr ? block.range.begin : before->range.end,
                  after == block.regions.end() ? block.range.end : after->first};
  if (block.live_regions == 0 || AnyInside(pointers, gap)) return;
  const Buffer* near = before != nullptr ? before : &after->second;
  if (near->freed == nullptr)
    placement = {Placement::Bound::kRegion, {}, near->range, &block, near};
}

}  // namespace

Block& MemoryMap::AddBlock(const Buffer& buffer) {
  EraseOverlapping(blocks_, buffer.range);
  return blocks_.emplace(buffer.range.begin, Block{buffer}).first->second;
}

const Buffer& MemoryMap::AddRegion(Block& block, const Buffer& region) {
  block.live_regions += 1 - EraseOverlapping(block.regions, region.range);
  return block.regions[region.range.begin] = region;
}

void MemoryMap::Free(Block& block, const Site* site) {
  block.freed = site;
  block.history.reset();
  block.regions.clear();
  freed_.push_back(block.range.begin);
  if (freed_.size() <= kMostFreed) return;
  const auto oldest = blocks_.find(freed_.front());
  if (oldest != blocks_.end() && oldest->second.freed != nullptr) blocks_.erase(oldest);
  freed_.pop_front();
}

Block* MemoryMap::BlockAt(uint64_t address) { return Holding(blocks_, address); }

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
    consider(std::prev(after)->second, address - std::prev(after)->second.range.end);
  }
  if (after != blocks_.end()) consider(after->second, after->first - address);
  return nearest;
}

Placement MemoryMap::Place(uint64_t start, Range hull, std::span<const uint64_t> pointers) {
  const Block* block = BlockAt(start);
  if (block == nullptr) {
    const Block* near = Nearest(start);
    if (near == nullptr) return {.fault = Placement::Fault::kOutOfBounds};
    return {Placement::Bound::kAllocation, Placement::Fault::kOutOfBounds, near->range, nullptr,
            near};
  }
  Placement placement{Placement::Bound::kAllocation,
                      {},
                      block->range,
                      block->freed == nullptr ? block : nullptr,
                      block};
  // Copying or clearing a whole pool is no overrun of its first region.
  if (!block->regions.empty() && hull != block->range) {
    NarrowToRegion(*block, start, pointers, placement);
  }
  if (placement.buffer->freed != nullptr) {
    placement.fault = Placement::Fault::kFreed;
  } else if (hull.empty() || !placement.bounds.Contains(hull)) {
    placement.fault = Placement::Fault::kOutOfBounds;
  }
  return placement;
}

}  // namespace npusan
