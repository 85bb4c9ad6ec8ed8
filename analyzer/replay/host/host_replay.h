// Replays a trace: gives each host call its meaning, in the order in which the calls were made.
//
// Calls of different threads overlap, so each has two moments. What a call gives up or submits
// takes effect when it begins. What it waits for or obtains takes effect when it returns. So an
// address or a handle is always given back before the runtime gives it out again, and the host is
// never taken to know more than it could.
#pragma once

#include <map>
#include <queue>

#include "analyzer/replay/host/host_events.h"
#include "analyzer/replay/host/launch_queue.h"
#include "analyzer/replay/host/memory/aliases.h"
#include "analyzer/replay/host/order/host_functions.h"
#include "analyzer/replay/host/order/host_polls.h"
#include "analyzer/replay/host/signals/events.h"
#include "analyzer/replay/host/signals/values.h"

namespace npusan {

class HostReplay {
 public:
  explicit HostReplay(ReplayContext& context, bool replays_kernels = true)
      : context_(context), kernels_(context, history_, allocations_, replays_kernels) {}

  void Run();

 private:
  // A call that has begun and not returned.
  struct OpenCall {
    KeptCall call;
    const Caller* caller;
    Awaited awaited;
    std::optional<uint32_t> closed_device;

    bool operator<(const OpenCall& other) const {
      return call.return_number() > other.call.return_number();
    }
  };

  void Survey(const HostCall& call);
  void Enter(const KeptCall& call);
  // Returns whether the call only describes the run, and so has no effect to replay.
  bool EnterNote(const HostCall& call, const Caller*& caller);
  void Leave(const OpenCall& open);
  void Finish();

  // These are in host_calls.cc. Each Enter returns whether the call is one of its own.
  bool EnterWork(const KeptCall& call);
  bool EnterTransfer(const KeptCall& call, Awaited& awaited);
  bool EnterWait(const HostCall& call, Awaited& awaited);
  bool EnterStreamCall(const HostCall& call);
  bool EnterGraphCall(const KeptCall& call, Awaited& awaited);
  bool EnterSignalCall(const KeptCall& call);
  bool EnterDeviceCall(const HostCall& call, OpenCall& open);
  bool EnterPoolCall(const HostCall& call);
  bool EnterMappingCall(const HostCall& call);
  void EnterControl(const KeptCall& call, calls::rtGeneralCtrl row);
  void EnterUnmodelled(const HostCall& call);
  // For a call that ends something even if it fails.
  bool EnterEnding(const HostCall& call);
  void LeaveWithSuccess(const KeptCall& call);

  void Allocate(const KeptCall& call, const Allocation& allocation);
  void SubmitAllocation(const KeptCall& call, Range range, Stream& stream);
  // Returns false if the call frees something that it may not, which has been reported.
  bool Free(const KeptCall& call, const Deallocation& freed);

  ReplayContext& context_;
  StreamOrder order_{context_};
  Streams streams_{context_, order_};
  TaskHistory history_{context_};
  Allocations allocations_{context_, history_};
  Aliases aliases_{context_, history_, allocations_, order_.host()};
  Regions regions_{context_, history_, allocations_, order_, streams_};
  TransferReplay transfers_{context_, history_, allocations_};
  KernelTasks kernels_;
  Events events_{context_, order_, streams_, history_};
  Notifies notifies_{context_, order_, streams_, history_};
  Values values_{{context_, order_, streams_, history_}, allocations_, transfers_};
  HostFunctions functions_{order_, streams_};
  Hangs hangs_{context_};
  LaunchQueue launches_{context_, order_,   streams_,  history_, allocations_,
                        regions_, kernels_, notifies_, hangs_};
  HostPolls host_polls_;
  std::map<uint32_t, const Caller*> callers_;  // By process.
  std::priority_queue<OpenCall> open_calls_;
  bool saw_work_ = false;
};

}  // namespace npusan
