// The shapes that a sweep may try, as points with a value on each axis.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace npusan::sweep {

// Its values rise with their positions.
struct Axis {
  std::string name;
  int64_t low = 0;
  int64_t high = 0;
  int64_t step = 1;
  std::vector<int64_t> listed;  // If there are any, they are its values.
  bool is_size = true;          // Otherwise it chooses among things with no order, such as types.

  int64_t count() const { return listed.empty() ? (high - low) / step + 1 : std::ssize(listed); }
  int64_t At(int64_t position) const {
    return listed.empty() ? low + position * step : listed[position];
  }
  // That of the last value up to `value`, or else of the first.
  int64_t PositionOf(int64_t value) const {
    const int64_t position = listed.empty()
                                 ? (value - low) / step
                                 : std::ranges::upper_bound(listed, value) - listed.begin() - 1;
    return std::clamp<int64_t>(position, 0, count() - 1);
  }
};

using Values = std::vector<int64_t>;

struct Space {
  std::vector<Axis> axes;
  // The constraints, which are cheap to test.
  std::function<bool(const Values&)> admits = [](const Values&) { return true; };
  std::vector<Values> starts;  // Points that the operator is known to take, admitted or not.
};

struct Point {
  size_t space = 0;  // A sweep may have several.
  Values values;

  auto operator<=>(const Point&) const = default;
  Point With(size_t axis, int64_t value) const {
    Point other = *this;
    other.values[axis] = value;
    return other;
  }
};

}  // namespace npusan::sweep
