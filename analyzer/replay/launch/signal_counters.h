// How far the signals to each core can run ahead of its waits, in any order that the
// synchronization allows.
#pragma once

#include <array>
#include <vector>

#include "analyzer/event.h"
#include "analyzer/replay/history/clock.h"
#include "common/isa/core_flags.h"

namespace npusan {

// What a signal between cores carries.
struct Signal {
  View view;
  const Site* site = nullptr;  // Of the first sender of its round.
  uint32_t sender = 0;
  std::vector<SyncEdge::End> sets;  // Of all senders of its round, if a checker wants edges.

  void Join(const Signal& other) {
    view.Join(other.view);
    sets.insert(sets.end(), other.sets.begin(), other.sets.end());
  }
};

class SignalCounters {
 public:
  struct Counter {
    uint64_t signals = 0;
    uint64_t waits = 0;
    std::array<uint32_t, CoreFlag::kMostPending> ticks{};  // Of the latest waits.
    const Site* wait = nullptr;
    // The first signal that may find the counter full.
    const Site* overflow = nullptr;
    uint32_t overflow_sender = 0;
    bool only_from_cube = true;
  };

  explicit SignalCounters(const LaunchShape& shape) : shape_(shape) {}

  // There is room for a signal only if the wait 15 before its own comes first.
  void Raise(uint32_t core, uint32_t flag, const Signal& signal) {
    if (counters_.empty()) counters_.resize(shape_.cores());
    if (counters_[core].size() <= flag) counters_[core].resize(flag + 1);
    Counter& counter = counters_[core][flag];
    counter.only_from_cube &= shape_.KindOf(signal.sender) == CoreKind::kCube;
    const uint64_t number = counter.signals++;
    if (number < CoreFlag::kMostPending || counter.overflow != nullptr) return;
    if (counter.waits + CoreFlag::kMostPending <= number ||
        signal.view.Of(core).scalar_issued() < counter.ticks[number % CoreFlag::kMostPending]) {
      counter.overflow = signal.site;
      counter.overflow_sender = signal.sender;
    }
  }

  // `tick` is the wait's number on the scalar pipe.
  void Lower(uint32_t core, uint32_t flag, uint32_t tick, const Site* wait) {
    Counter& counter = counters_[core][flag];
    counter.ticks[counter.waits++ % CoreFlag::kMostPending] = tick;
    counter.wait = wait;
  }

  // A cube core can only signal both its vector cores. To address one, as the Matmul library does,
  // it uses a flag that the other never waits for.
  bool IsBystander(uint32_t core, uint32_t flag) const {
    const Counter& counter = counters_[core][flag];
    if (shape_.KindOf(core) != CoreKind::kVector || shape_.vectors_per_block != 2) return false;
    const std::vector<Counter>& sibling = counters_[core ^ 1];
    return counter.only_from_cube && counter.waits == 0 && flag < sibling.size() &&
           sibling[flag].waits != 0;
  }

  // By core, then by flag.
  const std::vector<std::vector<Counter>>& counters() const { return counters_; }

 private:
  LaunchShape shape_;
  std::vector<std::vector<Counter>> counters_;
};

}  // namespace npusan
