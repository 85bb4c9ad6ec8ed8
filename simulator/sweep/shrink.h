// Makes a shape that shows a finding as small as it can.
#pragma once

#include "simulator/sweep/space.h"

namespace npusan::sweep {

// `shows` holds for `point` and for the result. It is asked only about points that the space
// admits, and at most `most_runs` times.
Point Shrink(const Space& space, Point point, const std::function<bool(const Point&)>& shows,
             size_t most_runs);

}  // namespace npusan::sweep
