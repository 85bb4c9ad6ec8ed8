// Cuts launches into parts, and has scouts on other threads replay those that come next. A part and
// its report depend only on the trace, so the number of threads changes nothing.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "analyzer/replay/scout.h"

namespace npusan {

class ScoutPool {
 public:
  explicit ScoutPool(const ReplayContext& context) : context_(context), own_scout_(context) {}
  ~ScoutPool();

  // Calls take(part, report) for the parts of a launch in order, and returns whether each was clean
  // and taken. If not, the kernel's later launches are tried in one part, and then not at all.
  bool Scout(const KernelInfo& kernel, std::span<const InstructionChunk> chunks,
             const std::function<bool(const LaunchPart&, ScoutReport&)>& take);

 private:
  enum class Way : uint8_t { kInParts, kWhole, kNone };
  struct Job {
    LaunchPart part;
    ScoutReport report;
    bool is_done = false;
  };
  using Lock = std::unique_lock<std::mutex>;

  // These need the lock. The first returns false if there is no job, or no room for one.
  bool Work(npusan::Scout& scout, Lock& lock);
  bool PlanLaunch();
  const HostCall* FindCall(uint64_t entry_number);
  void Restart(const InstructionChunk* first);
  void Help();

  const ReplayContext& context_;
  npusan::Scout own_scout_;
  std::vector<std::thread> helpers_;

  std::mutex mutex_;
  std::condition_variable has_room_;
  std::condition_variable has_report_;
  absl::flat_hash_map<const KernelInfo*, Way> ways_;
  std::deque<std::shared_ptr<Job>> jobs_;  // Begun and not yet taken, in the order of the chunks.
  LaunchPart planned_;                     // The part that was begun last.
  uint32_t blocks_per_part_ = 0;
  size_t next_chunk_ = 0;
  size_t last_call_ = 0;
  uint64_t planned_events_ = 0;
  bool is_closing_ = false;
};

}  // namespace npusan
