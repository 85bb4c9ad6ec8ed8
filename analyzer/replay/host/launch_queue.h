// Gives launches to streams: to run, to be stored in a graph, or to take the place of stored ones.
#pragma once

#include "analyzer/replay/host/crowded_barriers.h"
#include "analyzer/replay/host/hangs.h"
#include "analyzer/replay/host/kernel_tasks.h"
#include "analyzer/replay/host/memory/regions.h"
#include "analyzer/replay/host/signals/notifies.h"

namespace npusan {

class LaunchQueue {
 public:
  LaunchQueue(ReplayContext& context, StreamOrder& order, Streams& streams, TaskHistory& history,
              Allocations& allocations, Regions& regions, KernelTasks& kernels, Notifies& notifies,
              Hangs& hangs)
      : context_(context),
        order_(order),
        streams_(streams),
        history_(history),
        allocations_(allocations),
        regions_(regions),
        kernels_(kernels),
        notifies_(notifies),
        hangs_(hangs) {}

  // Takes each call of the trace, ahead of the replay.
  void Survey(const HostCall& call);

  void Submit(const KeptCall& call, uint64_t stream, LaunchCall launch);

  void BeginGroup(const HostCall& call, uint64_t stream);
  void EndGroup(const HostCall& call, calls::aclmdlRICaptureTaskGrpEnd row);
  // Returns false if the trace does not hold the group.
  bool BeginUpdate(const HostCall& call, calls::aclmdlRICaptureTaskUpdateBegin row);
  void EndUpdate(const HostCall& call, uint64_t stream);

 private:
  // The place of one launch in a group. An update is a task of its stream, so it may be submitted
  // after the execution that it is meant for, while that waits for an event.
  struct Slot {
    std::shared_ptr<LaunchCall> launch;
    TaskStamp update;
    TaskStamp execution;
  };
  struct Group {
    uint32_t graph = 0;
    std::vector<std::shared_ptr<Slot>> slots;
  };
  // A group that a stream is filling or updating.
  struct OpenGroup {
    std::shared_ptr<Group> group;
    size_t updated = 0;
  };

  void Run(const KernelTasks::Execution& execution, const Task& task, Agent& agent);
  void Store(Stream& stream, Group& group, const std::shared_ptr<LaunchCall>& launch);
  void Update(Stream& stream, OpenGroup& open, const std::shared_ptr<LaunchCall>& launch);

  ReplayContext& context_;
  StreamOrder& order_;
  Streams& streams_;
  TaskHistory& history_;
  Allocations& allocations_;
  Regions& regions_;
  KernelTasks& kernels_;
  Notifies& notifies_;
  Hangs& hangs_;
  BarrierLaunches barriers_{context_};
  absl::flat_hash_map<uint64_t, Range> argument_blocks_;  // By launch.
  std::map<const Stream*, OpenGroup> open_groups_;
  std::map<std::pair<uint32_t, uint64_t>, std::shared_ptr<Group>>
      groups_;  // By process and handle.
};

}  // namespace npusan
