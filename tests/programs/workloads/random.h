// A seeded source of random numbers for the irregular workloads, on the host and on a core.
#pragma once

#include "case.h"

struct Random {
  uint64_t state;

  __host__ __aicore__ uint64_t Below(uint64_t bound) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % bound;
  }
};

// Visits each number below `total` once, in no order that a stride describes.
__aicore__ inline uint64_t Shuffled(uint64_t index, uint64_t total) {
  return index * 2654435761 % total;
}
