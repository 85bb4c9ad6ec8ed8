// The writes to GM of one launch, from which a poll learns whose data it has read.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "common/geometry/box.h"
#include "common/isa/control_forms.h"

namespace npusan::simulator {

class WriteLog {
 public:
  struct Write {
    Box extent;
    InstructionId id;
    bool atomic = false;
    // For a store into the scalar cache, one more than the number of its core's earlier dcci.
    uint64_t cache_epoch = 0;
  };

  void Add(const Write& write);

  // Appends the writes that give `extent` its contents and that `core` has not read there before:
  // the last plain write of each byte, and the atomic ones since.
  void News(uint32_t core, const Box& extent, std::vector<uint64_t>& ids);

 private:
  // A write is listed in the one or two cells that it touches at the finest level where that holds.
  static constexpr int kLevels = 8;
  static constexpr int CellBits(int level) { return 6 + 5 * level; }

  // The writes from `first` on that may touch `range`, latest first.
  void FindRecent(Range range, size_t first, std::vector<size_t>& found) const;
  InstructionId LastOfLine(size_t index) const;

  std::deque<Write> writes_;
  std::array<std::unordered_map<uint64_t, std::vector<size_t>>, kLevels> cells_;
  // How many writes there were at the last poll, by core and hull.
  std::map<std::tuple<uint32_t, uint64_t, uint64_t>, size_t> polled_;
};

}  // namespace npusan::simulator
