// The memory of a process that kernels can reach, as far as its calls show. It tells a launch's
// addresses from its scalars, and bounds what --watch reads and --capture-launch saves.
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
  // Each takes a call that has succeeded. The first returns the blocks that it gave back.
  std::vector<Extent> Note(Call meaning, std::span<const uint64_t> operands,
                           std::span<const uint64_t> list);
  void NoteWrites(Call meaning, std::span<const uint64_t> operands, std::span<const uint64_t> list);

  // The smallest live allocation or region that holds `address`.
  std::optional<Extent> Find(uint64_t address) const;
  // Whether the word points into or near memory that the process has, or once had.
  bool MayBeAddress(uint64_t word) const;
  std::vector<Extent> Unwritten(Extent within) const;

 private:
  using Extents = std::map<uint64_t, uint64_t>;  // Their ends, by their beginnings.

  void Add(uint64_t layer, uint64_t address, uint64_t bytes);
  void Release(uint64_t layer, uint64_t address, std::vector<Extent>& released);
  void Remember(uint64_t address, uint64_t bytes);
  void Write(uint64_t address, uint64_t bytes);

  std::map<uint64_t, Extents> layers_;  // Allocations, reported blocks, and each mstx domain.
  Extents ever_had_;                    // With a margin, and joined.
  Extents unwritten_;
};

}  // namespace npusan::recorder
