// The device memory of a process and which of it has been written, as far as its calls show. Kept
// only for --capture-launch, which saves what a launch's arguments point to.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "common/host/calls.h"

namespace npusan::recorder {

struct Extent {
  uint64_t begin = 0;
  uint64_t end = 0;

  bool Holds(uint64_t address) const { return begin <= address && address < end; }
};

class MemoryLedger {
 public:
  // Takes a call that has succeeded.
  void Note(Call meaning, std::span<const uint64_t> operands, std::span<const uint64_t> list);

  // The pool's region that holds `address`, or else its allocation.
  std::optional<Extent> Find(uint64_t address) const;
  std::vector<Extent> Unwritten(Extent within) const;

 private:
  using Extents = std::map<uint64_t, uint64_t>;  // Their ends, by their beginnings.

  static void Add(Extents& extents, uint64_t address, uint64_t bytes);
  void Write(uint64_t address, uint64_t bytes);

  Extents allocations_;
  Extents regions_;
  Extents unwritten_;
};

}  // namespace npusan::recorder
