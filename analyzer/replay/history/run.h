// Accesses of one site, merged so that their cost follows patterns and not bytes.
#pragma once

#include <cstdint>
#include <optional>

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

  // As assigning a new run, but it copies only the levels in use.
  void Restart(const Box& access, uint32_t number) {
    box.base = access.base;
    box.run = access.run;
    box.depth = access.depth;
    for (uint32_t i = 0; i < access.depth; ++i) box.levels[i] = access.levels[i];
    hull = access.hull();
    step = pace = 0;
    count = 1;
    first = number;
  }

  uint32_t last() const { return first + (count - 1) * pace; }
  bool SameBytes(const Run& other) const {
    return hull == other.hull && count == other.count && box == other.box;
  }

  // A few scattered accesses form a run by chance. Its hull spans much that it never touches, so it
  // would be in every search of an index, and its own search would visit everything.
  bool IsScattered() const {
    constexpr uint32_t kMostByChance = 16;
    return count > 1 && count <= kMostByChance && hull.size() > 2 * count * box.hull().size();
  }
  Run Member(uint32_t index) const { return {box.Shifted(index * step), first + index * pace}; }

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

  // These two need the last access to be numbered above `known`.
  uint32_t CountKnown(uint32_t known) const {
    return known < first ? 0 : (known - first) / pace + 1;
  }
  Range HullAfter(uint32_t known) const {
    const int64_t skipped = CountKnown(known) * step;
    return step > 0 ? Range{hull.begin + skipped, hull.end} : Range{hull.begin, hull.end + skipped};
  }

  // Some bytes that `other` shares with those accesses whose number is above `known`.
  std::optional<Range> OverlapAfter(uint32_t known, const Box& other, Range other_hull) const {
    if (last() <= known || !hull.Overlaps(other_hull)) return std::nullopt;
    if (count == 1) return Overlap(box, other);
    if (!HullAfter(known).Overlaps(other_hull)) return std::nullopt;
    const uint32_t skipped = CountKnown(known);
    if (count > 2) return Overlap(Bytes(skipped), other);
    // Any two accesses form a run, so this is common.
    const auto shared = skipped == 0 ? Overlap(box, other) : std::nullopt;
    return shared ? shared : Overlap(box.Shifted(step), other);
  }
};

}  // namespace npusan
