// The simulated device's memory: blocks in one reserved range of the process's addresses.
#pragma once

#include <cstdint>
#include <map>
#include <shared_mutex>

#include "common/geometry/box.h"

namespace npusan::simulator {

// Thread-safe. Blocks lie far apart and addresses are reused as late as possible, so that an
// overrun or a stale pointer does not land in another block. Freed blocks stay mapped, because a
// kernel may still be using them.
class GlobalMemory {
 public:
  GlobalMemory();

  // Null if there is no room.
  void* Allocate(uint64_t bytes);
  // False unless a block starts there.
  bool Free(void* block);
  // Lets kernels reach host memory.
  void Map(Range host);

  // The block or mapping that holds `address`, or an empty range.
  Range Find(uint64_t address) const;
  // Whether an address is a device address, in use or not.
  bool InArena(uint64_t address) const { return arena_.Contains(address); }

 private:
  Range arena_;
  uint64_t next_;
  mutable std::shared_mutex mutex_;
  std::map<uint64_t, uint64_t> ends_;  // By start.
};

}  // namespace npusan::simulator
