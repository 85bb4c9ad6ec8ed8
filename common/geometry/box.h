// Strided boxes: the shape of every memory access, and of all shadow state.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace npusan {

// The bytes from `begin` up to, but not including, `end`.
struct Range {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
  bool empty() const { return end <= begin; }
  bool Overlaps(Range other) const { return begin < other.end && other.begin < end; }
  bool Contains(Range other) const { return begin <= other.begin && other.end <= end; }
  bool Contains(uint64_t address) const { return begin <= address && address < end; }
  bool operator==(const Range&) const = default;
};

// The smallest range that holds both. An empty `a` counts as nothing.
inline Range Span(Range a, Range b) {
  if (a.empty()) return b;
  return {a.begin < b.begin ? a.begin : b.begin, a.end > b.end ? a.end : b.end};
}

// Runs of `run` bytes from `base`, repeated at each level, innermost level first.
//
// A box as built keeps the order in which an instruction visits its bytes. Normalized() forgets
// that order and gives the form that the set operations below need.
struct Box {
  static constexpr uint32_t kMaxDepth = 4;
  struct Level {
    uint64_t count;
    int64_t stride;
    bool operator==(const Level&) const = default;
  };

  uint64_t base = 0;
  uint64_t run = 0;
  uint32_t depth = 0;
  std::array<Level, kMaxDepth> levels{};

  static Box Of(Range range) { return {range.begin, range.size()}; }

  // This box `count` times, `stride` bytes apart, in as few levels as keep the order.
  Box Repeated(uint64_t count, int64_t stride) const {
    return count == 1 ? *this : RepeatedOtherThanOnce(count, stride);
  }
  // The same with a level of its own, even where it could be merged.
  Box WithLevel(uint64_t count, int64_t stride) const;
  Box Shifted(int64_t bytes) const {
    Box moved = *this;
    moved.base += bytes;
    return moved;
  }
  // The same bytes with positive, ascending strides and touching runs joined.
  Box Normalized() const { return depth == 0 ? *this : Sorted(); }

  bool empty() const { return run == 0; }
  // Counts a byte once for each time it is visited.
  uint64_t bytes() const {
    uint64_t total = run;
    for (uint32_t i = 0; i < depth; ++i) total *= levels[i].count;
    return total;
  }
  // 0 if no hardware could take such counts or strides. No sum over any other box overflows.
  uint64_t CountRuns() const;
  // Needs a normalized box.
  Range hull() const {
    uint64_t end = base + run;
    for (uint32_t i = 0; i < depth; ++i) end += (levels[i].count - 1) * levels[i].stride;
    return {base, end};
  }
  bool SameShape(const Box& other) const {
    if (run != other.run || depth != other.depth) return false;
    for (uint32_t i = 0; i < depth; ++i) {
      if (levels[i] != other.levels[i]) return false;
    }
    return true;
  }
  bool operator==(const Box& other) const { return base == other.base && SameShape(other); }

  // Calls visit(address, bytes) for each run in order, using only the innermost `top` levels.
  template <typename Visit>
  void ForEachRun(uint64_t start, uint32_t top, Visit&& visit) const {
    if (top == 0) {
      visit(start, run);
      return;
    }
    const Level level = levels[top - 1];
    for (uint64_t i = 0; i < level.count; ++i, start += level.stride) {
      if (top == 1) {
        visit(start, run);
      } else {
        ForEachRun(start, top - 1, visit);
      }
    }
  }
  template <typename Visit>
  void ForEachRun(Visit&& visit) const {
    if (empty()) return;
    if (depth > 1) return ForEachRun(base, depth, visit);
    const Level level = depth == 0 ? Level{1, 0} : levels[0];
    for (uint64_t i = 0; i < level.count; ++i) visit(base + i * level.stride, run);
  }

 private:
  Box RepeatedOtherThanOnce(uint64_t count, int64_t stride) const;
  Box Sorted() const;
};

// Some bytes that two normalized boxes share, if there are any. The cost follows the number of
// levels, not of runs, unless their strides differ.
std::optional<Range> OverlapOfStrided(const Box& a, const Box& b);
inline std::optional<Range> Overlap(const Box& a, const Box& b) {
  if ((a.depth | b.depth) != 0) return OverlapOfStrided(a, b);
  const Range shared{std::max(a.base, b.base), std::min(a.base + a.run, b.base + b.run)};
  return shared.empty() ? std::nullopt : std::optional(shared);
}

// The union of two normalized boxes, if `b` continues `a` so that the union is a box too. Two
// boxes of one shape that only form a new level count if `may_add_level` is set.
std::optional<Box> Joined(const Box& a, const Box& b, bool may_add_level);

// How many bytes of a normalized box lie outside `bounds`.
uint64_t BytesOutside(const Box& box, Range bounds);

}  // namespace npusan
