// Cuts launches into parts, and has scouts on other threads replay those that come next. A part and
// its report depend only on the trace, so the number of threads changes nothing.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "analyzer/replay/kernel/scout.h"

namespace npusan {

class ScoutPool {
 public:
  explicit ScoutPool(const ReplayContext& context) : context_(context), own_scout_(context) {}
  ~ScoutPool();

  // Takes each launch call in turn, before the first is scouted.
  void Expect(const HostCall& launch);
  // Calls take(part, report) for the parts of a launch in order, and returns whether each was
  // usable and taken. If not, the kernel's later launches are tried in one part, and then not at
  // all.
  bool Scout(const KernelInfo& kernel, std::span<const IndexEntry> index,
             const std::function<bool(const LaunchPart&, ScoutReport&)>& take);

 private:
  enum class Way : uint8_t { kInParts, kWhole, kNone };
  // Small parts go together, so that threads seldom meet. Jobs are used again, with their memory.
  struct Job {
    std::vector<LaunchPart> parts;
    std::vector<ScoutReport> reports;  // At least as many.
    bool is_done = false;
  };
  struct Expected {
    uint64_t entry_number;
    const KernelInfo* kernel;
    LaunchShape shape;
  };
  using Lock = std::unique_lock<std::mutex>;

  Way WayOf(const KernelInfo& kernel) const;
  // Null once the job in hand is used up.
  const LaunchPart* NextPart() const {
    return in_hand_ != nullptr && taken_ < in_hand_->parts.size() ? &in_hand_->parts[taken_]
                                                                  : nullptr;
  }
  bool Seek(const IndexEntry* first);
  // The rest need the lock. The first two return false if there is no job, or no room for one.
  bool TakeNextJob(Lock& lock);
  bool Work(npusan::Scout& scout, Lock& lock);
  bool PlanLaunch();
  void Restart(const IndexEntry* first);
  void Help();

  const ReplayContext& context_;
  std::deque<Expected> expected_;  // By entry number.
  npusan::Scout own_scout_;
  std::vector<std::thread> helpers_;
  std::shared_ptr<Job> in_hand_;
  size_t taken_ = 0;  // Of its parts.

  std::mutex mutex_;
  std::condition_variable has_room_;
  std::condition_variable has_report_;
  absl::flat_hash_map<const KernelInfo*, Way> ways_;  // Only the main thread writes this.
  std::deque<std::shared_ptr<Job>> jobs_;  // Begun and not yet in hand, in the order of the index.
  std::vector<std::shared_ptr<Job>> spare_;
  // Starts small after work was thrown away, as when streams run in another order than their calls.
  size_t most_parts_ = 1;
  LaunchPart planned_;  // The part that was begun last.
  uint32_t blocks_per_part_ = 0;
  uint64_t events_per_part_ = 0;
  size_t next_entry_ = 0;
  uint64_t planned_events_ = 0;
  bool is_closing_ = false;
};

}  // namespace npusan
