// Groups of threads: a block, or some lanes of a warp.
#pragma once

#include "asc_bf16.h"
#include "asc_fp16.h"
#include "asc_simt.h"

namespace cooperative_groups {

enum class group_type : unsigned { thread_block_type, tiled_group_type, coalesced_group_type };

class thread_group {
 public:
  // `lanes` is 0 for a block. The group is part number `part` of `parts` that its parent has.
  thread_group(group_type type, uint32_t lanes, uint32_t part = 0, uint32_t parts = 1)
      : type_(type), lanes_(lanes), part_(part), parts_(parts) {}

  group_type get_type() const { return type_; }
  uint32_t size() const {
    return lanes_ == 0 ? blockDim.x * blockDim.y * blockDim.z : __popc(lanes_);
  }
  uint32_t num_threads() const { return size(); }
  uint32_t thread_rank() const {
    return lanes_ == 0 ? npusan::simt::ThreadRank() : __popc(lanes_ & lanemask_lt());
  }
  NPUSAN_SIMT void sync() const {
    lanes_ == 0 ? __npusan_simt_barrier() : static_cast<void>(__npusan_simt_meet(lanes_, 0));
  }

  // The part of `count` consecutive ranks that the caller is in.
  thread_group Tile(uint32_t count) const {
    const uint32_t part = thread_rank() / count;
    uint32_t lanes = 0;
    for (uint32_t rank = part * count; rank < (part + 1) * count && rank < size(); ++rank) {
      lanes |= 1U << LaneOf(rank);
    }
    return {type_ == group_type::coalesced_group_type ? type_ : group_type::tiled_group_type, lanes,
            part, (size() + count - 1) / count};
  }
  // The members whose `side` is the caller's.
  NPUSAN_SIMT thread_group Side(bool side) const {
    const uint32_t chosen = npusan::simt::Ballot(lanes_, side);
    return {group_type::coalesced_group_type, side ? chosen : lanes_ & ~chosen, side, 2};
  }

 protected:
  // A rank outside the group gives the caller's own lane.
  uint32_t LaneOf(uint64_t rank) const {
    if (rank >= size()) return laneid();
    if (lanes_ == 0) return rank % warpSize;
    uint32_t lanes = lanes_;
    for (; rank > 0; --rank) lanes &= lanes - 1;
    return __builtin_ctz(lanes);
  }

  group_type type_;
  uint32_t lanes_;
  uint32_t part_;
  uint32_t parts_;
};

class thread_block : public thread_group {
 public:
  thread_block() : thread_group(group_type::thread_block_type, 0) {}

  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 group_dim() { return blockDim; }
  static dim3 dim_threads() { return blockDim; }
};

// Any group within one warp.
class coalesced_group : public thread_group {
 public:
  explicit coalesced_group(const thread_group& group) : thread_group(group) {}

  uint32_t meta_group_rank() const { return part_; }
  uint32_t meta_group_size() const { return parts_; }

  template <typename T>
  NPUSAN_SIMT T shfl(T value, uint32_t rank) const {
    return npusan::simt::Shuffle(lanes_, value, LaneOf(rank % size()));
  }
  template <typename T>
  NPUSAN_SIMT T shfl_up(T value, uint64_t delta) const {
    return npusan::simt::Shuffle(lanes_, value, LaneOf(thread_rank() - delta));
  }
  template <typename T>
  NPUSAN_SIMT T shfl_down(T value, uint64_t delta) const {
    return npusan::simt::Shuffle(lanes_, value, LaneOf(thread_rank() + delta));
  }
  template <typename T>
  NPUSAN_SIMT T shfl_xor(T value, uint32_t mask) const {
    return npusan::simt::Shuffle(lanes_, value, LaneOf(thread_rank() ^ mask));
  }
  NPUSAN_SIMT int any(int vote) const { return npusan::simt::Ballot(lanes_, vote != 0) != 0; }
  NPUSAN_SIMT int all(int vote) const { return npusan::simt::Ballot(lanes_, vote == 0) == 0; }
  // A bit for each rank.
  NPUSAN_SIMT uint32_t ballot(int vote) const {
    const uint32_t by_lane = npusan::simt::Ballot(lanes_, vote != 0);
    uint32_t by_rank = 0;
    for (uint32_t rank = 0; rank < size(); ++rank) by_rank |= (by_lane >> LaneOf(rank) & 1) << rank;
    return by_rank;
  }
};

template <unsigned kSize, typename Parent = void>
class thread_block_tile : public coalesced_group {
  static_assert(kSize != 0 && warpSize % kSize == 0, "a tile has 1, 2, 4, 8, 16 or 32 threads");

 public:
  explicit thread_block_tile(const thread_group& parent) : coalesced_group(parent.Tile(kSize)) {}
  template <typename Other>
  thread_block_tile(const thread_block_tile<kSize, Other>& same) : coalesced_group(same) {}

  static constexpr uint32_t size() { return kSize; }
  static constexpr uint32_t num_threads() { return kSize; }
};

inline thread_block this_thread_block() { return {}; }
NPUSAN_SIMT coalesced_group coalesced_threads() {
  return coalesced_group({group_type::coalesced_group_type, asc_activemask()});
}

template <unsigned kSize, typename Parent>
thread_block_tile<kSize, Parent> tiled_partition(const Parent& parent) {
  return thread_block_tile<kSize, Parent>(static_cast<const thread_group&>(parent));
}
inline coalesced_group tiled_partition(const thread_group& parent, unsigned size) {
  return coalesced_group(parent.Tile(size));
}
NPUSAN_SIMT coalesced_group binary_partition(const coalesced_group& parent, bool side) {
  return coalesced_group(parent.Side(side));
}

}  // namespace cooperative_groups
