// The blocks and regions of one process, live and freed.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <span>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "analyzer/event.h"
#include "analyzer/replay/access_history.h"

namespace npusan {

// What streams and the host have done to one block.
struct BlockHistory {
  AccessHistory accesses;
  absl::flat_hash_map<std::tuple<const Site*, uint32_t, AccessKind>, Track*> tracks;
};

struct Block : Buffer {
  std::map<uint64_t, Buffer> regions;  // By start.
  size_t live_regions = 0;
  // Replay adds to this through the const pointers of placements. Null once the block is freed.
  std::unique_ptr<BlockHistory> history = std::make_unique<BlockHistory>();

  static const Block& Of(const Buffer& block) { return static_cast<const Block&>(block); }
};

class MemoryMap {
 public:
  // These two forget whatever lay in the range before.
  Block& AddBlock(const Buffer& buffer);
  const Buffer& AddRegion(Block& block, const Buffer& region);
  // Keeps the block, to explain later uses, until its addresses are reused or it is long past.
  void Free(Block& block, const Site* site);

  // The block, live or freed, that holds `address`.
  Block* BlockAt(uint64_t address);
  // For an address in no block: one that it could have strayed from.
  const Block* Nearest(uint64_t address) const;

  // Places an access to GM. `pointers` are those that its launch or call was given: a part of a
  // pool that no region covers is in bounds only if one of them points there.
  Placement Place(uint64_t start, Range hull, std::span<const uint64_t> pointers);

  const std::map<uint64_t, Block>& blocks() const { return blocks_; }

 private:
  static constexpr size_t kMostFreed = 1 << 16;

  std::map<uint64_t, Block> blocks_;  // By start.
  std::deque<uint64_t> freed_;
};

}  // namespace npusan
