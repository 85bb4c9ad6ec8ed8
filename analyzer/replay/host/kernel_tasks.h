// Enters launches into the order of the host and its streams, with or without their instructions.
#pragma once

#include <deque>

#include "analyzer/replay/host/allocations.h"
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
  std::span<const Argument> arguments;  // As those of `reach`, but valid until the replay ends.
  Reach reach;
  std::optional<uint64_t> tiling_key;
  bool was_left_out = false;  // By the recorder.
  uint64_t executions = 0;
};

class KernelTasks {
 public:
  struct Execution {
    std::shared_ptr<const LaunchCall> call;
    const Launch* launch;
    bool is_checked;
  };

  KernelTasks(ReplayContext& context, TaskHistory& history, Allocations& allocations)
      : context_(context), history_(history), allocations_(allocations) {}

  // Takes each launch call of the trace, ahead of the replay.
  void Expect(const HostCall& call) { speculation_.Expect(call); }
  LaunchCall Describe(const HostCall& call);
  // Numbers a launch when it is submitted. It runs when its stream gets to it.
  Execution Submit(const std::shared_ptr<LaunchCall>& call, const Task& task);
  void Run(const Execution& execution, const Task& task, Agent& agent);

  // Whether a launch has failed in a way that the report explains already.
  bool has_failed_launch() const { return has_failed_launch_; }
  uint64_t checked() const { return checked_; }

 private:
  // A copy that is valid until the replay ends.
  std::span<const Argument> Keep(std::span<const Argument> arguments);
  // Returns whether every core ran to its end.
  bool RunInstructions(const Execution& execution, Placer& placer, const Agent& agent);
  void RunFromMetadata(const Execution& execution, const MemoryMap& memory, Placer& placer,
                       const Agent& agent);
  void DefineWhatItWrote(const Execution& execution, const MemoryMap& memory);
  void CountSegmentBounds(const Reach& reach, const MemoryMap& memory, const Placer& placer);

  ReplayContext& context_;
  TaskHistory& history_;
  Allocations& allocations_;
  Speculation speculation_{context_};
  LaunchReplay launches_{context_, &speculation_};
  std::deque<std::vector<Argument>> pages_;
  absl::flat_hash_map<const Site*, FootprintCache> footprints_;
  uint64_t checked_ = 0;
  bool has_failed_launch_ = false;
};

}  // namespace npusan
