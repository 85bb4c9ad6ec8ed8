#include "simulator/core/memory/write_log.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "common/isa/hardware.h"

namespace npusan::simulator {

void WriteLog::Add(const Write& write) {
  const Range hull = write.extent.hull();
  int level = 0;
  while (level < kLevels && hull.size() > uint64_t{1} << CellBits(level)) ++level;
  if (hull.empty() || level == kLevels) return;
  const int bits = CellBits(level);
  for (uint64_t cell = hull.begin >> bits; cell <= (hull.end - 1) >> bits; ++cell) {
    cells_[level][cell].push_back(writes_.size());
  }
  writes_.push_back(write);
}

void WriteLog::FindRecent(Range range, size_t first, std::vector<size_t>& found) const {
  for (int level = 0; level < kLevels; ++level) {
    const int bits = CellBits(level);
    for (uint64_t cell = range.begin >> bits; cell <= (range.end - 1) >> bits; ++cell) {
      const auto listed = cells_[level].find(cell);
      if (listed == cells_[level].end()) continue;
      const std::vector<size_t>& indices = listed->second;
      found.insert(found.end(), std::ranges::lower_bound(indices, first), indices.end());
    }
  }
  std::ranges::sort(found, std::greater());
  found.erase(std::unique(found.begin(), found.end()), found.end());
}

// The stores to a line between two dcci reach memory together, so to see one is to see the last.
InstructionId WriteLog::LastOfLine(size_t index) const {
  const Write& seen = writes_[index];
  InstructionId last = seen.id;
  const auto line = cells_[0].find(seen.extent.base / kCacheLineBytes);
  if (seen.cache_epoch == 0 || line == cells_[0].end()) return last;
  for (const size_t later : std::views::reverse(line->second)) {
    if (later <= index) break;
    const Write& write = writes_[later];
    if (write.id.core == last.core && write.cache_epoch == seen.cache_epoch) return write.id;
  }
  return last;
}

void WriteLog::News(uint32_t core, const Box& extent, std::vector<uint64_t>& ids) {
  const Range hull = extent.hull();
  const size_t first = std::exchange(polled_[{core, hull.begin, hull.end}], writes_.size());
  if (first == writes_.size() || hull.empty()) return;
  std::vector<size_t> recent;
  FindRecent(hull, first, recent);
  if (recent.empty()) return;
  std::vector<bool> open(hull.size());  // Bytes whose last plain write is still to be found.
  extent.ForEachRun([&](uint64_t address, uint64_t bytes) {
    std::fill_n(open.begin() + static_cast<int64_t>(address - hull.begin), bytes, true);
  });
  for (const size_t index : recent) {
    const Write& write = writes_[index];
    if (!Overlap(write.extent, extent)) continue;
    bool seen = false;
    write.extent.ForEachRun([&](uint64_t address, uint64_t bytes) {
      const uint64_t end = std::min(address + bytes, hull.end);
      for (uint64_t byte = std::max(address, hull.begin); byte < end; ++byte) {
        seen |= open[byte - hull.begin];
        if (!write.atomic) open[byte - hull.begin] = false;
      }
    });
    if (seen) ids.push_back(LastOfLine(index).Packed());
  }
}

}  // namespace npusan::simulator
