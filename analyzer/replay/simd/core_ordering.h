// Answers a checker's questions about the order of one core's accesses, from the clocks with which
// replay itself finds conflicts.
#pragma once

#include "analyzer/replay/simd/core_history.h"

namespace npusan {

class CoreOrdering final : public Ordering {
 public:
  CoreOrdering(const CoreOrder& order, const View& view, const CoreHistory& history)
      : order_(order), view_(view), history_(history) {}

  Epoch Now() const override;
  bool Follows(const Epoch& earlier, Space space, Range bytes) const override;

  const LaunchState* launch = nullptr;
  const Event* event = nullptr;  // The access that the checkers are being shown.

 private:
  const CoreOrder& order_;
  const View& view_;
  const CoreHistory& history_;
};

}  // namespace npusan
