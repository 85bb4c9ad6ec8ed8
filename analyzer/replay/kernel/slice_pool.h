// Cuts launches into slices of blocks, and has other threads replay those that come next. A slice
// and its result depend only on the trace, so the number of threads changes nothing.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "analyzer/replay/kernel/slice_replay.h"

namespace npusan {

class SlicePool {
 public:
  explicit SlicePool(const ReplayContext& context) : context_(context), own_replay_(context) {}
  ~SlicePool();

  // Takes each launch call in turn, before the first is replayed.
  void Expect(const HostCall& launch);
  // Calls take(slice, result) for the slices of a launch in order. Both return the cause of a
  // fallback, or null. After one, the kernel's later launches are tried in one slice, and after
  // another not at all.
  const char* ForEachSlice(const KernelInfo& kernel, std::span<const IndexEntry> index,
                           const std::function<const char*(const Slice&, SliceResult&)>& take);

 private:
  enum class Slicing : uint8_t { kByBlocks, kWhole, kNone };
  // Small slices go together, so that threads seldom meet. Jobs are used again, with their memory.
  struct Job {
    std::vector<Slice> slices;
    std::vector<SliceResult> results;  // At least as many.
    bool is_done = false;
  };
  struct Expected {
    uint64_t entry_number;
    const KernelInfo* kernel;
    LaunchShape shape;
  };
  using Lock = std::unique_lock<std::mutex>;

  Slicing SlicingOf(const KernelInfo& kernel) const;
  // Null once the job in hand is used up.
  const Slice* NextSlice() const {
    return in_hand_ != nullptr && taken_ < in_hand_->slices.size() ? &in_hand_->slices[taken_]
                                                                   : nullptr;
  }
  bool Seek(const IndexEntry* first);
  // The rest need the lock. The first two return false if there is no job, or no room for one.
  bool TakeNextJob(Lock& lock);
  bool Work(SliceReplay& replay, Lock& lock);
  bool PlanLaunch();
  void Restart(const IndexEntry* first);
  void Help();

  const ReplayContext& context_;
  std::deque<Expected> expected_;  // By entry number.
  SliceReplay own_replay_;
  std::vector<std::thread> helpers_;
  std::shared_ptr<Job> in_hand_;
  size_t taken_ = 0;  // Of its slices.

  std::mutex mutex_;
  std::condition_variable has_room_;
  std::condition_variable has_result_;
  absl::flat_hash_map<const KernelInfo*, Slicing> slicings_;  // Only the main thread writes this.
  std::deque<std::shared_ptr<Job>> jobs_;  // Begun and not yet in hand, in the order of the index.
  std::vector<std::shared_ptr<Job>> spare_;
  // Starts small after work was thrown away, as when streams run in another order than their calls.
  size_t most_slices_ = 1;
  Slice planned_;  // The slice that was begun last.
  uint32_t blocks_per_slice_ = 0;
  uint64_t events_per_slice_ = 0;
  size_t next_entry_ = 0;
  uint64_t planned_events_ = 0;
  bool is_closing_ = false;
};

}  // namespace npusan
