// Enters launches into the order of the host and its streams, with or without their instructions.
#pragma once

#include <optional>

#include "analyzer/replay/host/memory/allocations.h"
#include "analyzer/replay/kernel/launch_replay.h"
#include "analyzer/replay/kernel/speculation.h"
#include "analyzer/replay/memory/placer.h"

namespace npusan {

// A call that launches a kernel. In a graph it runs once for each execution.
struct LaunchCall {
  const Site* site = nullptr;
  uint32_t process = 0;
  uint64_t entry_number = 0;
  const KernelInfo* kernel = nullptr;
  LaunchShape shape;
  TaskMemory reach;
  std::optional<uint64_t> tiling_key;
  bool was_left_out = false;  // By the recorder.
  bool has_unknown_arguments = false;
  bool has_batch_mode = false;
  // It runs on the AI CPU or the device's scheduler, where collectives signal their ends.
  bool may_record_notifies = false;
  uint64_t executions = 0;
};

class KernelTasks {
 public:
  struct Execution {
    std::shared_ptr<const LaunchCall> call;
    uint32_t number;
    bool is_checked;
  };

  KernelTasks(ReplayContext& context, TaskHistory& history, Allocations& allocations,
              bool replays_kernels)
      : context_(context), history_(history), allocations_(allocations) {
    if (replays_kernels) launches_.emplace(context, &speculation_.emplace(context));
  }

  // Takes each launch call of the trace, ahead of the replay.
  void Expect(const HostCall& call) {
    if (speculation_ && context_.trace.KernelOf(call).probed) speculation_->Expect(call);
  }
  LaunchCall Describe(const HostCall& call);
  // For a list of tasks that only the device's scheduler can read.
  static LaunchCall DescribeTaskList(const HostCall& call);
  // Numbers a launch when it is submitted. It runs when its stream gets to it.
  Execution Submit(const std::shared_ptr<LaunchCall>& call, const Task& task);
  void Run(const Execution& execution, const Task& task, Agent& agent);

  // Whether a launch has failed in a way that the report explains already.
  bool has_failed_launch() const { return has_failed_launch_; }
  uint64_t checked() const { return checked_; }

 private:
  void Replay(const Execution& execution, const Launch& launch, const Agent& agent);
  // Returns whether every core ran to its end.
  bool RunInstructions(const Launch& launch, const KernelInfo& kernel, Placer& placer,
                       const Agent& agent);
  void RunFromMetadata(const Launch& launch, const TaskMemory& reach, const MemoryMap& memory,
                       Placer& placer, const Agent& agent);
  void DefineWhatItWrote(const Launch& launch, const MemoryMap& memory);
  void CountSegmentBounds(const TaskMemory& reach, const MemoryMap& memory, const Placer& placer);

  ReplayContext& context_;
  TaskHistory& history_;
  Allocations& allocations_;
  // Both are empty if only the host's calls are replayed.
  std::optional<Speculation> speculation_;
  std::optional<LaunchReplay> launches_;
  absl::flat_hash_map<const Site*, FootprintCache> footprints_;
  uint64_t checked_ = 0;
  bool has_failed_launch_ = false;
};

}  // namespace npusan
