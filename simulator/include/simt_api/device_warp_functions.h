// Votes, shuffles and reductions among the threads of a warp that get to the same call.
#pragma once

#include "device_types.h"

namespace npusan::simt {

NPUSAN_BUILTIN uint32_t ThreadRank() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
NPUSAN_BUILTIN uint32_t Lane() { return ThreadRank() % warpSize; }

// In these, `members` is as for __npusan_simt_meet.
NPUSAN_BUILTIN uint32_t Ballot(uint32_t members, bool vote) {
  uint32_t votes = 0;
  for (uint32_t lanes = __npusan_simt_meet(members, vote); lanes != 0; lanes &= lanes - 1) {
    votes |= __npusan_simt_peer(__builtin_ctz(lanes)) << __builtin_ctz(lanes);
  }
  return votes;
}

// A thread whose source takes no part gets an undefined value, which here is its own.
template <typename T>
NPUSAN_BUILTIN T Shuffle(uint32_t members, T value, uint32_t source) {
  const uint32_t lanes = __npusan_simt_meet(members, ToBits(value));
  if (source < warpSize && (lanes >> source & 1) != 0)
    return FromBits<T>(__npusan_simt_peer(source));
  return FromBits<T>(ToBits(value) ^ __npusan_inactive_lane(lanes));
}

// Source lanes, in groups of `width`.
NPUSAN_BUILTIN uint32_t LaneAt(uint32_t index, uint32_t width) {
  return (Lane() & -width) | (index & (width - 1));
}
NPUSAN_BUILTIN uint32_t LaneBelow(uint32_t delta, uint32_t width) {
  return delta <= (Lane() & (width - 1)) ? Lane() - delta : Lane();
}
NPUSAN_BUILTIN uint32_t LaneAbove(uint32_t delta, uint32_t width) {
  return delta < width - (Lane() & (width - 1)) ? Lane() + delta : Lane();
}
NPUSAN_BUILTIN uint32_t LaneAcross(uint32_t mask, uint32_t width) {
  return (Lane() ^ mask) <= (Lane() | (width - 1)) ? Lane() ^ mask : Lane();
}

template <typename T, typename Operation>
NPUSAN_BUILTIN T Reduce(T value, Operation operation) {
  uint32_t lanes = __npusan_simt_meet(0, ToBits(value));
  T result = FromBits<T>(__npusan_simt_peer(__builtin_ctz(lanes)));
  while ((lanes &= lanes - 1) != 0) {
    result = operation(result, FromBits<T>(__npusan_simt_peer(__builtin_ctz(lanes))));
  }
  return result;
}

}  // namespace npusan::simt

NPUSAN_SIMT int32_t laneid() { return npusan::simt::Lane(); }
NPUSAN_SIMT int32_t lanemask_eq() { return 1U << laneid(); }
NPUSAN_SIMT int32_t lanemask_lt() { return (1U << laneid()) - 1; }
NPUSAN_SIMT int32_t lanemask_le() { return (2U << laneid()) - 1; }
NPUSAN_SIMT int32_t lanemask_gt() { return ~lanemask_le(); }
NPUSAN_SIMT int32_t lanemask_ge() { return ~lanemask_lt(); }

NPUSAN_SIMT uint32_t asc_activemask() { return __npusan_simt_converge(); }
NPUSAN_SIMT uint32_t asc_ballot(int32_t vote) { return npusan::simt::Ballot(0, vote != 0); }
NPUSAN_SIMT int32_t asc_any(int32_t vote) { return npusan::simt::Ballot(0, vote != 0) != 0; }
NPUSAN_SIMT int32_t asc_all(int32_t vote) { return npusan::simt::Ballot(0, vote == 0) == 0; }

#define NPUSAN_SHUFFLE(name, source)                                            \
  template <typename T>                                                         \
  NPUSAN_SIMT T name(T value, uint32_t which, int32_t width = warpSize) {       \
    return npusan::simt::Shuffle(0, value, npusan::simt::source(which, width)); \
  }
NPUSAN_SHUFFLE(asc_shfl, LaneAt)
NPUSAN_SHUFFLE(asc_shfl_up, LaneBelow)
NPUSAN_SHUFFLE(asc_shfl_down, LaneAbove)
NPUSAN_SHUFFLE(asc_shfl_xor, LaneAcross)
#undef NPUSAN_SHUFFLE

#define NPUSAN_REDUCTION(name, result)                                        \
  template <typename T>                                                       \
  NPUSAN_SIMT T name(T value) {                                               \
    return npusan::simt::Reduce(value, [](T a, T b) -> T { return result; }); \
  }
NPUSAN_REDUCTION(asc_reduce_add, a + b)
NPUSAN_REDUCTION(asc_reduce_max, a < b ? b : a)
NPUSAN_REDUCTION(asc_reduce_min, b < a ? b : a)
#undef NPUSAN_REDUCTION
