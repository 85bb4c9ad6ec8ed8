// The life of each block of device memory: when it was allocated, used and freed.
#pragma once

#include <map>
#include <vector>

#include "absl/container/btree_map.h"
#include "analyzer/attribution/operators.h"
#include "analyzer/views/host_state.h"

namespace npusan {

class MemoryHistory {
 public:
  // Each moment is the index of a call.
  struct Block {
    // The longest time for which nothing used the block, in one of three parts of its life.
    struct Wait {
      uint32_t from = 0;
      uint32_t to = 0;
      uint32_t launches = 0;  // On its device, in between.
    };
    enum WaitKind : uint8_t { kEarly, kIdle, kLate };

    Range range;
    uint64_t layer = 0;  // kAllocated, kReported or an mstx domain.
    uint32_t heap = 0;
    uint32_t born = 0;
    uint32_t died = kNowhere;  // By a free, or by the reset of its device.
    uint32_t first_launch = kNowhere;
    uint32_t last_use = kNowhere;
    // The heap's counts at the birth, and then at the last use.
    uint32_t launches = 0;
    uint32_t frees = 0;
    uint32_t allocations = 0;
    std::array<Wait, 3> waits;
    bool was_freed = false;
    bool is_pool = false;     // Other blocks were carved out of it.
    bool is_divided = false;  // A launch had an argument inside it, and not at its start.
    bool is_view = false;     // A region that describes memory, and belongs to no pool.
    bool is_in_graph = false;

    bool is_reserved() const { return layer == kAllocated; }
    bool is_in_use() const { return !is_pool && !is_view; }
  };
  struct Change {
    uint32_t call;
    uint32_t block;
    bool is_birth;
  };
  // One process's memory on one device.
  struct Heap {
    uint32_t process = 0;
    uint32_t device = 0;
    std::vector<Change> changes;
    uint32_t launches = 0;
    uint32_t frees = 0;
    uint32_t allocations = 0;
  };

  static constexpr uint64_t kAllocated = UINT64_MAX;
  static constexpr uint64_t kReported = UINT64_MAX - 1;

  explicit MemoryHistory(const Trace& trace) : trace_(trace) {}

  // Follows the calls before this index. Whether a block is a pool is known only at the end.
  // Throws std::length_error at a process with absurdly many devices.
  void Advance(size_t end);
  void Complete() { Advance(trace_.calls().size()); }

  // The smallest live block that holds the address, or null.
  Block* BlockAt(uint32_t process, uint64_t address, bool with_views);
  // "the runtime", or the name of the pool's domain.
  std::string_view PoolOf(const Block& block) const;

  // What a change adds to a total. For a death, that wraps.
  uint64_t BytesOf(const Change& change) const {
    const uint64_t bytes = blocks[change.block].range.size();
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

  std::vector<Block> blocks;
  std::vector<Heap> heaps;

 private:
  struct Layer {
    std::string_view name;
    absl::btree_map<uint64_t, uint32_t> live;  // By start.
    std::map<uint64_t, uint64_t> heap_ends;
  };
  struct Process {
    std::map<uint64_t, Layer> layers;
    absl::flat_hash_map<uint64_t, uint32_t> physical;  // By handle.
    std::map<uint32_t, uint32_t> heaps;                // By device.
  };
  struct Allocation {
    uint32_t call;
    uint32_t device;
  };

  void Follow(const HostCall& call);
  void FollowRegions(const HostCall& call, Process& process);
  uint32_t HeapOf(uint32_t process, uint32_t device);
  uint32_t Add(uint32_t call, uint64_t layer, Range range, uint32_t device);
  void Allocate(Allocation allocation);
  void AddRegion(uint64_t layer, Range range, uint32_t device, bool is_pooled);
  void Free(Layer& layer, uint64_t address);
  void End(uint32_t block, bool is_free);
  void Close(Process& process, uint32_t device);
  void Use(uint32_t process, uint64_t address, bool is_launch);

  const Trace& trace_;
  uint32_t now_ = 0;
  HostState state_;
  std::map<uint32_t, Process> processes_;
  std::multimap<uint64_t, Allocation> unreturned_;  // By return number.
  Transferred transferred_;
};

}  // namespace npusan
