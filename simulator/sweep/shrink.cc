#include "simulator/sweep/shrink.h"

#include <set>

namespace npusan::sweep {
namespace {

// A fault of a tail comes and goes as the size grows, so bisection would miss the smaller sizes
// that have the same tail.
std::set<int64_t> LikelyPositions(const Axis& axis, int64_t value) {
  std::set<int64_t> positions{0, 1};
  for (int64_t power = 8; power < value; power *= 2) {
    positions.insert({axis.PositionOf(value % power), axis.PositionOf(power + value % power),
                      axis.PositionOf(power + value % 8), axis.PositionOf(power + value % 64)});
  }
  return positions;
}

}  // namespace

Point Shrink(const Space& space, Point point, const std::function<bool(const Point&)>& shows,
             size_t most_runs) {
  std::set<Point> tried;
  const auto move = [&](size_t at, int64_t position) {
    const Point other = point.With(at, space.axes[at].At(position));
    if (other.values[at] >= point.values[at] || tried.size() >= most_runs ||
        !space.admits(other.values) || !tried.insert(other).second || !shows(other)) {
      return false;
    }
    point = other;
    return true;
  };
  // The cheap steps come first for all axes, so that the later runs are small.
  for (Point before; before != point;) {
    before = point;
    for (int pass = 0; pass < 3; ++pass) {
      for (size_t at = 0; at < space.axes.size(); ++at) {
        const Axis& axis = space.axes[at];
        if (!axis.is_size || point.values[at] == axis.At(0)) continue;
        if (pass == 0) {
          move(at, 0);
        } else if (pass == 1) {
          for (const int64_t position : LikelyPositions(axis, point.values[at])) {
            if (move(at, position)) break;
          }
        } else if (move(at, axis.PositionOf(point.values[at]) - 1)) {
          for (int64_t clean = 0, last = 0;
               (last = axis.PositionOf(point.values[at])) - clean > 1;) {
            if (const int64_t middle = clean + (last - clean) / 2; !move(at, middle))
              clean = middle;
          }
        }
      }
    }
  }
  return point;
}

}  // namespace npusan::sweep
