// The blocks, mappings and regions of one process, live and freed.
//
// Bytes that have several addresses, in one process or in several, belong to a backing block. It is
// in no map, and its addresses carry a tag that keeps them apart from all others. The blocks that
// the program sees are views of it, and each access is shifted to the backing's addresses.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <tuple>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "analyzer/event.h"
#include "analyzer/replay/history/access_history.h"

namespace npusan {

// Devices go by the machine's numbers, not by those of a process.
constexpr uint32_t kUnknownDevice = UINT32_MAX;

// What kernels may do with some memory.
struct Rights {
  bool may_read = true;
  bool may_write = true;
  const Site* set = nullptr;

  // Both mstx and aclrtMemSetAccess use these bits.
  static Rights Of(uint64_t flags, const Site* site) {
    return {(flags & 1) != 0, (flags & 2) != 0, site};
  }
};

struct Region : Buffer {
  Rights rights;
  bool is_pooled = true;  // Otherwise it only marks bytes, which outlive it.
  uint32_t registrations = 1;
  uint32_t tasks_before = 0;
  uint32_t graph = 0;  // An allocator gave it out during the capture of the graph with this number.
  bool is_kept = false;  // It was given back, and lives on for that graph.
};

// The regions that one mstx domain has in a block. Those of different domains may nest.
struct RegionLayer {
  uint64_t domain = 0;
  bool is_allocators = false;
  std::map<uint64_t, Region> regions;  // By start.
  size_t live = 0;

  // Forgets whatever lay in its range before.
  void Add(const Region& region);
  void Erase(Range range);
};

// Bytes that were given back while the block lived on.
struct Retired : Buffer {
  uint32_t tasks_before = 0;
  bool was_checked = false;  // Accesses in flight were reported then.
};

// What streams and the host have done to one block.
struct BlockHistory {
  AccessHistory accesses;
  absl::flat_hash_map<std::tuple<const Site*, uint32_t, AccessKind>, Track*> tracks;
  std::map<uint64_t, Retired> retired;  // By start.
};

struct Block;

// A part of a view.
struct Mapping : Buffer {
  std::shared_ptr<Block> backing;
  uint64_t to_backing = 0;  // Add this to an address.
  uint32_t device = kUnknownDevice;
  std::map<uint32_t, Rights> rights;  // By device, where they were set.
};

struct Block : Buffer {
  const Caller* caller = nullptr;
  uint32_t call = 0;  // The index of the call that made it.
  uint32_t device = kUnknownDevice;
  Rights rights;
  bool is_owned = false;  // The runtime allocated it, and the program must free it.
  bool is_pool = false;   // Known to hold several tensors.
  bool is_stream_ordered = false;
  bool is_view = false;
  std::vector<RegionLayer> layers;
  std::map<uint64_t, Mapping> mappings;  // By start.
  // Replay adds to this through the const pointers of placements. Null in a view, and once freed.
  std::unique_ptr<BlockHistory> history;

  static const Block& Of(const Buffer& block) { return static_cast<const Block&>(block); }

  // Calls visit(block, range) for each live piece of memory behind `part`.
  template <typename Visit>
  void ForEachBacking(Range part, Visit&& visit) const;
};

// These take a map of buffers, or of pointers to them, by start.
template <typename Entry>
auto& BufferOf(Entry& entry) {
  if constexpr (requires { *entry.second; }) {
    return *entry.second;
  } else {
    return entry.second;
  }
}

template <typename Map>
auto FirstEndingAfter(Map& buffers, uint64_t address) {
  const auto after = buffers.upper_bound(address);
  return after != buffers.begin() && BufferOf(*std::prev(after)).range.end > address
             ? std::prev(after)
             : after;
}

template <typename Map>
auto* Holding(Map& buffers, uint64_t address) {
  const auto found = FirstEndingAfter(buffers, address);
  return found != buffers.end() && found->first <= address ? &BufferOf(*found) : nullptr;
}

template <typename Map>
auto EraseOverlapping(Map& buffers, Range range) {
  auto it = FirstEndingAfter(buffers, range.begin);
  while (it != buffers.end() && it->first < range.end) it = buffers.erase(it);
  return it;
}

inline Range Shifted(Range range, uint64_t shift) {
  return {range.begin + shift, range.end + shift};
}

inline Range Common(Range a, Range b) {
  return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

// Ends at the top of the address space if a bad size would wrap around it.
inline Range RangeAt(uint64_t address, uint64_t bytes) {
  return {address, address + std::min(bytes, UINT64_MAX - address)};
}

template <typename Visit>
void Block::ForEachBacking(Range part, Visit&& visit) const {
  if (freed != nullptr) return;
  if (!is_view) return visit(*this, Common(part, range));
  for (auto it = FirstEndingAfter(mappings, part.begin);
       it != mappings.end() && it->first < part.end; ++it) {
    const Mapping& mapping = it->second;
    if (mapping.freed == nullptr && mapping.backing->freed == nullptr) {
      visit(*mapping.backing, Shifted(Common(part, mapping.range), mapping.to_backing));
    }
  }
}

class MemoryMap {
 public:
  using Blocks = absl::btree_map<uint64_t, std::shared_ptr<Block>>;  // By start.

  // Forgets whatever lay in its range before. The range may not be empty.
  Block& Add(std::shared_ptr<Block> block);
  // Keeps the block, to explain later uses, until its addresses are reused or it is long past.
  void Free(Block& block, const Site* site);

  // The block, live or freed, that holds `address`.
  Block* BlockAt(uint64_t address) const {
    for (Block* block : recent_) {
      if (block != nullptr && block->range.Contains(address)) return block;
    }
    Block* block = Holding(blocks_, address);
    if (block != nullptr) recent_[lookups_++ % recent_.size()] = block;
    return block;
  }
  Block* LiveBlockAt(uint64_t address) const {
    Block* block = BlockAt(address);
    return block != nullptr && block->freed == nullptr ? block : nullptr;
  }
  std::shared_ptr<Block> Share(const Block& block) const { return blocks_.at(block.range.begin); }
  // For an address in no block: one that it could have strayed from.
  const Block* Nearest(uint64_t address) const;
  // Whether only free addresses lie between one of `windows` and `address`.
  bool IsInWindow(uint64_t address) const;

  const Blocks& blocks() const { return blocks_; }

  // The starts of imported memory whose exporter is not in the trace, so that its size is unknown.
  std::set<uint64_t> windows;
  std::set<std::pair<uint32_t, uint32_t>> peers;  // A device, and another that it may reach.
  uint64_t cache_alias_offset = 0;                // Kernels add this to bypass the L2 cache.

 private:
  static constexpr size_t kMostFreed = 1 << 16;

  Blocks blocks_;
  std::deque<uint64_t> freed_;
  // A task goes back and forth between a few blocks, while the map holds thousands of freed ones.
  mutable std::array<Block*, 4> recent_{};
  mutable size_t lookups_ = 0;
};

}  // namespace npusan
