#include "common/geometry/box.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace npusan {
namespace {

// The innermost `depth` levels of a box, moved to `base`.
struct Part {
  const Box* box;
  uint64_t base;
  uint64_t span;
  uint32_t depth;

  Range hull() const { return {base, base + span}; }
  Box::Level outer() const { return depth == 0 ? Box::Level{1, 0} : box->levels[depth - 1]; }
  Part Item(int64_t index) const {
    const Box::Level level = outer();
    return {box, base + index * level.stride, span - (level.count - 1) * level.stride, depth - 1};
  }
};

Part Whole(const Box& box) { return {&box, box.base, box.hull().size(), box.depth}; }

int64_t FloorDivide(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

// The first and last i for which `item`, moved by i strides, reaches into `target`.
std::pair<int64_t, int64_t> Reaching(Range item, int64_t stride, Range target) {
  return {FloorDivide(static_cast<int64_t>(target.begin - item.end), stride) + 1,
          FloorDivide(static_cast<int64_t>(target.end - item.begin) - 1, stride)};
}

std::optional<Range> OverlapParts(const Part& a, const Part& b) {
  if (!a.hull().Overlaps(b.hull())) return std::nullopt;
  if (a.depth == 0 && b.depth == 0) {
    return Range{std::max(a.base, b.base), std::min(a.base + a.span, b.base + b.span)};
  }
  const Box::Level level = a.outer();
  if (level.stride < b.outer().stride) return OverlapParts(b, a);
  // With equal strides only the difference between the two indices matters.
  const bool in_step = level.stride == b.outer().stride;
  const auto [first, last] =
      Reaching(a.Item(0).hull(), level.stride, in_step ? b.Item(0).hull() : b.hull());
  const int64_t lowest = in_step ? 1 - static_cast<int64_t>(b.outer().count) : 0;
  const int64_t highest = std::min(last, static_cast<int64_t>(level.count) - 1);
  for (int64_t i = std::max(first, lowest); i <= highest; ++i) {
    const auto shared =
        in_step ? OverlapParts(a.Item(std::max<int64_t>(i, 0)), b.Item(std::max<int64_t>(-i, 0)))
                : OverlapParts(a.Item(i), b);
    if (shared) return shared;
  }
  return std::nullopt;
}

uint64_t BytesInside(const Part& part, uint64_t bytes, Range bounds) {
  if (bounds.Contains(part.hull())) return bytes;
  if (!bounds.Overlaps(part.hull())) return 0;
  if (part.depth == 0) {
    return std::min(part.hull().end, bounds.end) - std::max(part.base, bounds.begin);
  }
  const Box::Level level = part.outer();
  const auto [first, last] = Reaching(part.Item(0).hull(), level.stride, bounds);
  const int64_t highest = std::min(last, static_cast<int64_t>(level.count) - 1);
  uint64_t inside = 0;
  for (int64_t i = std::max<int64_t>(first, 0); i <= highest; ++i) {
    inside += BytesInside(part.Item(i), bytes / level.count, bounds);
  }
  return inside;
}

// `a` with level `index` lengthened by `b`, if `b` is more of that level and starts where it ends.
std::optional<Box> Lengthened(const Box& a, const Box& b, uint32_t index) {
  const Box::Level level = a.levels[index];
  if (b.base != a.base + level.count * level.stride) return std::nullopt;
  const bool has_level = b.depth == a.depth;
  if (has_level ? b.levels[index].stride != level.stride : b.depth + 1 != a.depth) {
    return std::nullopt;
  }
  for (uint32_t i = 0; i < a.depth; ++i) {
    if (i != index && a.levels[i] != b.levels[i > index && !has_level ? i - 1 : i]) {
      return std::nullopt;
    }
  }
  Box longer = a;
  longer.levels[index].count += has_level ? b.levels[index].count : 1;
  return longer.Normalized();
}

}  // namespace

Box Box::WithLevel(uint64_t count, int64_t stride) const {
  if (count == 0 || empty()) return {base, 0};
  if (depth == kMaxDepth) throw std::length_error("a box has too many levels");
  Box deeper = *this;
  deeper.levels[deeper.depth++] = {count, stride};
  return deeper;
}

Box Box::RepeatedOtherThanOnce(uint64_t count, int64_t stride) const {
  if (count == 0) return {base, 0};
  Box longer = *this;
  if (depth == 0 && stride == static_cast<int64_t>(run)) {
    longer.run *= count;
  } else if (depth > 0 &&
             stride == static_cast<int64_t>(levels[depth - 1].count * levels[depth - 1].stride)) {
    longer.levels[depth - 1].count *= count;
  } else {
    return WithLevel(count, stride);
  }
  return longer;
}

uint64_t Box::CountRuns() const {
  constexpr int64_t kMostBytes = int64_t{1} << 56, kMostRuns = int64_t{1} << 40;
  int64_t runs = 1, reach = 0;
  for (uint32_t i = 0; i < depth; ++i) {
    const auto [count, stride] = levels[i];
    if (__builtin_mul_overflow(runs, count, &runs) || runs > kMostRuns ||
        __builtin_mul_overflow(count, stride, &reach) || reach > kMostBytes ||
        reach < -kMostBytes) {
      return 0;
    }
  }
  return run <= kMostBytes ? runs : 0;
}

Box Box::Sorted() const {
  Box result{base, run};
  if (depth == 1 && levels[0].count > 1) {
    const auto [count, stride] = levels[0];
    const uint64_t distance = stride < 0 ? -static_cast<uint64_t>(stride) : stride;
    result.base += (count - 1) * std::min<int64_t>(stride, 0);
    if (distance <= run) {
      result.run += (count - 1) * distance;
    } else {
      result.levels[result.depth++] = {count, static_cast<int64_t>(distance)};
    }
    return result;
  }
  std::array<Level, kMaxDepth> sorted{};
  uint32_t kept = 0;
  for (uint32_t i = 0; i < depth; ++i) {
    Level level = levels[i];
    if (level.count == 1 || level.stride == 0) continue;
    if (level.stride < 0) {
      result.base += (level.count - 1) * level.stride;
      level.stride = -level.stride;
    }
    uint32_t at = kept++;
    for (; at > 0 && sorted[at - 1].stride > level.stride; --at) sorted[at] = sorted[at - 1];
    sorted[at] = level;
  }
  for (uint32_t i = 0; i < kept; ++i) {
    const Level level = sorted[i];
    if (result.depth == 0 && static_cast<uint64_t>(level.stride) <= result.run) {
      result.run += (level.count - 1) * level.stride;
    } else {
      result = result.Repeated(level.count, level.stride);
    }
  }
  return result;
}

std::optional<Range> OverlapOfStrided(const Box& a, const Box& b) {
  if (a.empty() || b.empty()) return std::nullopt;
  return OverlapParts(Whole(a), Whole(b));
}

std::optional<Box> Joined(const Box& a, const Box& b, bool may_add_level) {
  if (b.base < a.base) return Joined(b, a, may_add_level);
  if (b.base <= a.base + a.run && a.depth == b.depth &&
      std::equal(a.levels.begin(), a.levels.begin() + a.depth, b.levels.begin())) {
    Box wider = a;
    wider.run = std::max(a.run, b.base + b.run - a.base);
    return wider.Normalized();
  }
  if (a.run != b.run) return std::nullopt;
  for (uint32_t i = 0; i < a.depth; ++i) {
    if (auto longer = Lengthened(a, b, i)) return longer;
  }
  if (may_add_level && a.depth < Box::kMaxDepth && a.SameShape(b)) {
    return a.WithLevel(2, static_cast<int64_t>(b.base - a.base)).Normalized();
  }
  return std::nullopt;
}

uint64_t BytesOutside(const Box& box, Range bounds) {
  // Moved to the middle of the address space, a box that starts below zero no longer wraps.
  constexpr uint64_t kMiddle = uint64_t{1} << 62;
  const Box moved = box.Shifted(kMiddle);
  const Range inside{bounds.begin + kMiddle, bounds.end + kMiddle};
  return box.bytes() - (bounds.empty() ? 0 : BytesInside(Whole(moved), box.bytes(), inside));
}

}  // namespace npusan
