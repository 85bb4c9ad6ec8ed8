// Happens-before among the threads of a SIMT launch. docs/simt.md gives the rules.
#pragma once

#include <deque>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyzer/replay/simt/simt_knowledge.h"

namespace npusan {

// What an access may run beside without an order.
enum class Strength : uint8_t {
  kRead,
  kVolatileRead,
  kPoll,
  kWrite,
  kVolatileWrite,
  kFlagWrite,  // A store that publishes what came before a fence.
  kAtomic,
  kBlindAtomic,
};

// What a thread learns by reading a flag in some memory.
struct SimtFlag {
  KnownAccesses for_all;
  absl::flat_hash_map<uint32_t, KnownAccesses> for_block;
};
// The flags of one memory, by address.
struct SimtFlags {
  bool empty() const { return latest.empty() && earlier.empty(); }
  // Null if it holds nothing to learn.
  const SimtFlag* Before(uint64_t address, uint32_t writes) const;

  absl::flat_hash_map<uint64_t, SimtFlag> latest;
  // Ahead of each of the last writes, only where some poll reads an old value.
  absl::flat_hash_map<uint64_t, std::deque<SimtFlag>> earlier;
};

// What the threads of one block know.
class ThreadOrder {
 public:
  // All that the block did up to `time` is complete.
  void Start(uint32_t block, uint32_t threads, uint32_t time);

  uint32_t block() const { return block_; }
  uint32_t time() const { return time_; }
  uint32_t last_barrier() const { return barrier_; }
  void Tick() { ++time_; }

  void Barrier();
  void Meet(uint32_t warp, uint32_t lanes);
  void Fence(uint32_t warp, uint32_t lanes, bool for_device);

  Strength StrengthOf(const WarpAccess& access, uint32_t lane) const;
  // Whether Synchronize could change anything.
  bool MaySynchronize(const WarpAccess& access, const SimtFlags& flags) const {
    return (access.kind != AccessKind::kRead ||
            (access.form.traits & (kVolatile | kBlind)) == kVolatile) &&
           (!threads_.empty() || !flags.empty() || !all_.known.empty());
  }
  // Lets a thread learn from the flag at `address`, or publish through it. A poll learns nothing
  // from the last `unseen` writes.
  void Synchronize(uint32_t thread, Strength strength, SimtFlags& flags, uint64_t address,
                   uint32_t unseen);

  bool AllKnow(const ThreadTime& access) const {
    return (access.block == block_ && access.time <= barrier_) || all_.known.Has(access);
  }
  // For what not all know.
  bool ThreadKnows(uint32_t warp, uint32_t lane, const ThreadTime& access) const {
    if (access.block == block_ && access.warp == warp) {
      const Warp& own = warps_[warp];
      if (access.lane == lane || access.time <= own.met ||
          (!own.seen.empty() && access.time <= own.seen[lane][access.lane])) {
        return true;
      }
    }
    return !threads_.empty() && threads_[warp * kWarpSize + lane].known.Has(access);
  }

 private:
  struct Holdings {
    KnownAccesses known;      // From fences and flags. A flag passes it on within the block.
    KnownAccesses published;  // The part that a flag passes on to all blocks.

    void Join(const Holdings& other);
  };
  struct Warp {
    uint32_t met = 0;             // When all its lanes last met.
    std::vector<LaneTimes> seen;  // By lane, once only some have met.
    uint32_t fenced = 0;          // The lanes that have not stored since their last fence.
  };

  Holdings& HoldingsOf(uint32_t thread) {
    if (threads_.empty()) threads_.resize(size_);
    return threads_[thread];
  }

  uint32_t block_ = 0;
  uint32_t size_ = 0;
  uint32_t time_ = 0;
  uint32_t barrier_ = 0;
  std::vector<Warp> warps_;
  Holdings all_;
  std::vector<Holdings> threads_;  // Beyond `all_`. Empty while none has any.
};

}  // namespace npusan
