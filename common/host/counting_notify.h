// What the modes of a counting notify mean. Replay and the simulator both go by this.
#pragma once

#include <cstdint>

namespace npusan {

constexpr uint64_t kSetCount = 0;

constexpr uint32_t CountAfterRecord(uint32_t count, uint64_t mode, uint32_t value) {
  constexpr uint64_t kAdd = 1, kOr = 2;
  return mode == kSetCount ? value
         : mode == kAdd    ? count + value
         : mode == kOr     ? count | value
                           : count & value;
}

constexpr bool CountEndsWait(uint32_t count, uint64_t mode, uint32_t value) {
  constexpr uint64_t kLess = 0, kEqual = 1, kGreater = 2, kAtLeast = 3;
  return mode == kLess      ? count < value
         : mode == kEqual   ? count == value
         : mode == kGreater ? count > value
         : mode == kAtLeast ? count >= value
                            : (count & value) == value;
}

}  // namespace npusan
