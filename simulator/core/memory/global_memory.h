// The simulated device's memory: blocks in one reserved range of the process's addresses.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>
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
  // Addresses that stay out of reach until a file is mapped there. Null if there is no room.
  void* Reserve(uint64_t bytes);
  bool Release(void* reservation);
  // Puts a file behind reserved addresses. False if they are not reserved, or already in use.
  bool MapFile(Range range, int file, uint64_t offset);
  // Undoes Map or MapFile.
  bool Unmap(uint64_t address);
  // Moves the contents of a block into a file, which other processes can then map.
  bool MoveToFile(Range block, int file);

  // Fills bytes of one block, or of the host's memory, with zeros. It leaves whole pages of a block
  // to the system, which makes them when they are first written.
  void Zero(Range range);

  // The block or the run of adjacent mappings that holds `address`, or an empty range.
  Range Find(uint64_t address) const;
  // Whether the block that Find() gave may have other addresses too.
  bool MayHaveAliases(Range block) const;
  // Whether an address is a device address, in use or not.
  bool InArena(uint64_t address) const { return arena_.Contains(address); }

 private:
  uint64_t FindRoom(uint64_t bytes);
  void Clear(Range range);

  Range arena_;
  uint64_t next_;
  mutable std::shared_mutex mutex_;
  // Blocks freed lately keep their contents, as on a device, so that a kernel that still reads its
  // tiling from one does not go astray.
  std::set<uint64_t> lingering_;
  std::deque<Range> lingering_order_;
  uint64_t lingering_bytes_ = 0;
  std::map<uint64_t, uint64_t> ends_;  // By start.
  std::map<uint64_t, uint64_t> reserved_ends_;
  std::set<uint64_t> in_files_;  // Starts of blocks and mappings.
};

}  // namespace npusan::simulator
