// Accesses of one site, merged so that their cost follows patterns and not bytes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/btree_map.h"
#include "common/geometry/box.h"
#include "common/isa/footprint.h"

namespace npusan {

// Whether two kinds of access to the same byte need an order.
inline bool NeedOrder(AccessKind a, AccessKind b) {
  return a != b || (a != AccessKind::kRead && a != AccessKind::kAtomic);
}

// Accesses of one shape. The i-th lies i steps from `box`, and has the number first + i * pace.
struct Run {
  Box box;  // Normalized.
  Range hull;
  int64_t step = 0;
  uint32_t count = 1;
  uint32_t first = 0;
  uint32_t pace = 0;

  Run() = default;
  Run(const Box& access, uint32_t number) : box(access), hull(access.hull()), first(number) {}

  uint32_t last() const { return first + (count - 1) * pace; }
  bool SameBytes(const Run& other) const {
    return hull == other.hull && count == other.count && box == other.box;
  }

  // Takes one more access, if it keeps the pattern or replaces the only one.
  bool TryExtend(const Box& access, uint32_t number) {
    if (!box.SameShape(access)) return false;
    if (count == 1) {
      if (access.base == box.base) {
        first = number;
        return true;
      }
      if (box.depth == Box::kMaxDepth) return false;
      step = static_cast<int64_t>(access.base - box.base);
      pace = number - first;
    } else if (access.base != box.base + count * step || number != first + count * pace) {
      return false;
    }
    ++count;
    (step > 0 ? hull.end : hull.begin) += step;
    return true;
  }

  // The bytes of the accesses from the `skipped`-th on, normalized.
  Box Bytes(uint32_t skipped = 0) const {
    const Box start = box.Shifted(skipped * step);
    return count - skipped == 1 ? start : start.Repeated(count - skipped, step).Normalized();
  }

  // Some bytes that `other` shares with those accesses whose number is above `known`.
  std::optional<Range> OverlapAfter(uint32_t known, const Box& other, Range other_hull) const {
    if (last() <= known || !hull.Overlaps(other_hull)) return std::nullopt;
    const uint32_t skipped = known < first ? 0 : (known - first) / pace + 1;
    Range rest = hull;
    (step > 0 ? rest.begin : rest.end) += skipped * step;
    return rest.Overlaps(other_hull) ? Overlap(Bytes(skipped), other) : std::nullopt;
  }
};

// Runs by address. A run replaces an older one of the same owner and bytes: whatever races with
// the older one from now on races with the newer one too.
class RunIndex {
 public:
  struct Entry {
    Run run;
    uint32_t owner;
  };

  void Insert(const Run& run, uint32_t owner);
  void Clear();

  const std::vector<Entry>& entries() const { return entries_; }

  // Calls visit(entry) for those whose hull overlaps `range`, until it returns true.
  template <typename Visit>
  bool Any(Range range, Visit&& visit) const {
    if (!hull_.Overlaps(range)) return false;
    if (by_address_.empty()) {
      for (const Entry& entry : entries_) {
        if (entry.run.hull.Overlaps(range) && visit(entry)) return true;
      }
      return false;
    }
    for (uint32_t classes = classes_; classes != 0; classes &= classes - 1) {
      const uint32_t size_class = std::countr_zero(classes);
      const uint64_t lowest = range.begin - std::min(range.begin, longest_[size_class] - 1);
      for (auto it = by_address_.lower_bound({size_class, 0, lowest, 0});
           it != by_address_.end() && it->first.size_class == size_class &&
           it->first.begin < range.end;
           ++it) {
        const Entry& entry = entries_[it->second];
        if (entry.run.hull.Overlaps(range) && visit(entry)) return true;
      }
    }
    return false;
  }

 private:
  // A few runs are scanned. More are sorted, by length first so that one long run does not widen
  // every search.
  static constexpr size_t kScanned = 16;
  struct Key {
    uint32_t size_class;
    uint32_t owner;
    uint64_t begin;
    uint64_t end;

    bool operator<(const Key& other) const {
      return std::tie(size_class, begin, end, owner) <
             std::tie(other.size_class, other.begin, other.end, other.owner);
    }
  };

  static Key KeyOf(const Run& run, uint32_t owner);
  void Add(const Run& run, uint32_t owner);
  void Sort(uint32_t index);

  std::vector<Entry> entries_;
  Range hull_;
  absl::btree_multimap<Key, uint32_t> by_address_;
  uint32_t classes_ = 0;
  std::array<uint64_t, 17> longest_{};
};

}  // namespace npusan
