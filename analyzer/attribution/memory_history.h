// The life of each block of device memory: when it was allocated, used and freed.
//
// Replay says what is allocated and freed. This adds how blocks nest: a block that holds a pooled
// region is a pool, and counts as reserved but not as in use. That is known only at the end, so the
// history is a list of births and deaths, from which totals are summed afterwards.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <vector>

#include "absl/container/btree_map.h"
#include "analyzer/attribution/operators.h"

namespace npusan {

// Each moment is the index of a call.
class MemoryHistory {
 public:
  struct Block {
    uint64_t bytes;
    const Site* site;
    uint32_t born;
    uint32_t pool;  // Among `pools`.
    uint32_t first_launch = kNowhere;
    bool was_freed = false;
    bool is_pool = false;  // Other blocks were carved out of it.
    bool is_view = false;  // A region that describes memory, and belongs to no pool.

    bool is_reserved() const { return pool == 0; }
    bool is_in_use() const { return !is_pool && !is_view; }
  };
  // The longest time for which nothing used a block, in one of three parts of its life.
  struct Wait {
    enum Kind : uint8_t { kEarly, kIdle, kLate };

    uint32_t block = 0;
    uint32_t from = 0;
    uint32_t to = 0;
    uint32_t launches = 0;  // On its device, in between.
  };
  struct LiveBlock {
    uint32_t index;
    Range range;  // Physical memory has that of its latest mapping.
    uint64_t layer;
    uint32_t heap;
    // The heap's counts at the birth, and then at the last use.
    uint32_t launches;
    uint32_t frees;
    uint32_t allocations = 0;
    uint32_t last_use = kNowhere;
    std::array<Wait, 3> waits;
    bool is_divided = false;  // A launch had an argument inside it, and not at its start.
    bool is_in_graph = false;
  };
  struct Change {
    uint32_t call;
    uint32_t block : 31;
    uint32_t is_birth : 1;
  };
  // One process's memory on one device.
  struct Heap {
    uint32_t process = 0;
    uint32_t device = 0;
    std::deque<Change> changes;
    std::array<std::deque<Wait>, 3> waits;  // By Wait::Kind, and after Finish() by block.
    uint32_t launches = 0;
    uint32_t frees = 0;
    uint32_t allocations = 0;
  };

  // Keeps waits only if it is told how many launches must pass for a block to be idle.
  explicit MemoryHistory(std::optional<uint64_t> idle_launches = std::nullopt)
      : idle_launches_(idle_launches) {}

  // Throws std::length_error at a process with absurdly many devices.
  void Follow(const HostEvent& event);
  void Finish();

  // The smallest live block that holds the address, or null.
  LiveBlock* BlockAt(uint32_t process, uint64_t address, bool with_views);

  // What a change adds to a total. For a death, that wraps.
  uint64_t BytesOf(const Change& change) const {
    const uint64_t bytes = blocks[change.block].bytes;
    return change.is_birth ? bytes : -bytes;
  }
  // Calls visit(change, bytes in use, bytes reserved) with the totals after each change.
  template <typename Visit>
  void ForEachTotal(const Heap& heap, Visit&& visit) const {
    uint64_t in_use = 0, reserved = 0;
    for (const Change& change : heap.changes) {
      const Block& block = blocks[change.block];
      const uint64_t bytes = BytesOf(change);
      in_use += block.is_in_use() ? bytes : 0;
      reserved += block.is_reserved() ? bytes : 0;
      visit(change, in_use, reserved);
    }
  }

  std::deque<Block> blocks;
  std::deque<Heap> heaps;
  std::vector<std::string_view> pools{"the runtime"};

 private:
  // The layer of the runtime's blocks. Each other layer is the domain of its regions.
  static constexpr uint64_t kAllocated = UINT64_MAX;

  using Starts = absl::btree_map<uint64_t, uint32_t>;
  struct AddressSpace {
    std::map<uint64_t, Starts> layers;
    std::map<uint64_t, uint32_t> physical;  // By handle.
    std::map<uint32_t, uint32_t> heaps;     // By device.
  };

  uint32_t HeapOf(uint32_t process, uint32_t device);
  uint32_t PoolOf(const HostEvent::Allocated& block);
  void Allocate(const HostCall& call, const HostEvent::Allocated& allocated);
  // Marks the blocks around a region as pools. Returns their device, or else `device`.
  uint32_t MarkPools(AddressSpace& space, Range region, uint32_t device);
  void Free(AddressSpace& space, uint64_t layer, uint64_t address);
  // Ends the blocks that start in the range and are no older than `oldest`.
  void EndWithin(Starts& starts, Range range, uint32_t oldest);
  void End(uint32_t block, bool is_free);
  void KeepWaits(const LiveBlock& block);
  void Close(AddressSpace& space, uint32_t device);
  void Use(uint32_t process, uint64_t address, bool is_launch);

  std::optional<uint64_t> idle_launches_;
  uint32_t now_ = 0;
  HostEvent::Submitted task_{};  // Of the latest call.
  std::map<uint32_t, AddressSpace> processes_;
  absl::flat_hash_map<uint32_t, LiveBlock> live_;
  absl::flat_hash_map<std::string_view, uint32_t> pool_of_name_;
};

}  // namespace npusan
