// Which bytes of one memory are defined, and where the others come from.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "common/geometry/box.h"

namespace npusan {

// Any other tag stands for bytes that were written with something undefined, and names its origin.
using Tag = uint32_t;
constexpr Tag kDefined = 0;
constexpr Tag kUnwritten = 1;

struct Tagged {
  Range range;
  Tag tag;
};

uint64_t TotalBytes(std::span<const Tagged> parts);

// Intervals, and beside them strided boxes of defined bytes. Interleaved tiles would split the
// intervals by the million, so their boxes are first joined with each other, and most of them
// end as one range. Scattered ranges wait too, since they may never be read.
class Shadow {
 public:
  Shadow() = default;
  Shadow(const Shadow&) = delete;
  Shadow& operator=(const Shadow&) = delete;

  // Quick, and may say no for bytes that are defined but scattered.
  bool IsSurelyDefined(Range range) { return known_.Contains(range) || LookUp(range); }
  // Boxes must be normalized.
  bool IsDefined(const Box& box);
  void Define(const Box& box) {
    if (!known_.Contains(box.hull())) DefineMore(box);
  }
  void Assign(Range range, Tag tag);

  // Appends the undefined parts of `range`, moved so that the range starts at `position`.
  void AppendUndefined(Range range, uint64_t position, std::vector<Tagged>& out);

 private:
  struct Interval {
    uint64_t end;
    Tag tag;
  };
  using Intervals = std::map<uint64_t, Interval>;  // By start. Gaps are unwritten.

  bool LookUp(Range range);
  void DefineMore(const Box& box);
  bool ExtendsLast(Range range, Tag tag) const {
    return last_ != intervals_.end() && last_->second.tag == tag &&
           last_->second.end == range.begin && range.end < last_limit_;
  }
  void JoinRanges();
  void Paint(Range range, Tag tag);
  void Settle(Range needed) {
    if (unsettled_.Overlaps(needed)) SettleAll();
  }
  void SettleAll();
  void Push(Box box, bool may_add_level);

  Intervals intervals_;
  Range known_;  // Some defined bytes.
  // The interval that was painted last, and where the next one starts.
  Intervals::iterator last_ = intervals_.end();
  uint64_t last_limit_ = 0;
  std::vector<Box> boxes_;
  std::vector<Range> ranges_;  // Defined, and not yet among the intervals.
  size_t most_ranges_ = 0;
  Range unsettled_;  // The hull of the boxes and the ranges.
};

}  // namespace npusan
