// When to give up on a launch.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>
#include <utility>

namespace npusan::simulator {

// Decides when a launch is stuck. One that polls may be waiting for another stream or for the host.
class Patience {
 public:
  Patience() { ++moving_launches; }
  Patience(const Patience&) = delete;
  Patience& operator=(const Patience&) = delete;
  ~Patience() { SetMoving(false); }

  // Call after each round of turns. Cores that poll need `rounds` to see all that there is.
  bool GoesOn(bool progressed, uint64_t rounds) {
    if (progressed) {
      SetMoving(true);
      idle_rounds_ = naps_ = 0;
      return true;
    }
    if (rounds == 0) return false;
    if (++idle_rounds_ % rounds != 0) return true;
    SetMoving(false);
    if (moving_launches != 0) naps_ = 0;
    std::this_thread::sleep_for(kNap);
    return ++naps_ <= kMostNaps;
  }

 private:
  static constexpr std::chrono::milliseconds kNap{10};
  static constexpr int kMostNaps = 200;
  static inline std::atomic<int> moving_launches = 0;

  void SetMoving(bool moving) {
    if (std::exchange(moving_, moving) != moving) moving_launches += moving ? 1 : -1;
  }

  bool moving_ = true;
  uint64_t idle_rounds_ = 0;
  int naps_ = 0;
};

}  // namespace npusan::simulator
