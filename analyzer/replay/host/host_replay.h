// Replays a trace: gives each host call its meaning, in the order in which the calls were made.
#pragma once

#include <map>
#include <queue>

#include "analyzer/replay/host/aliases.h"
#include "analyzer/replay/host/hangs.h"
#include "analyzer/replay/host/host_functions.h"
#include "analyzer/replay/host/kernel_tasks.h"
#include "analyzer/replay/host/regions.h"
#include "analyzer/replay/host/stream_signals.h"

namespace npusan {

class HostReplay {
 public:
  explicit HostReplay(ReplayContext& context) : context_(context) {}

  void Run();

 private:
  // Releases take effect when a call begins. Acquires wait here until it returns.
  struct Return {
    KeptCall call;
    const Caller* caller;
    Awaited awaited;
    bool closes_device = false;

    bool operator<(const Return& other) const {
      return call.return_number() > other.call.return_number();
    }
  };

  void Survey(const HostCall& call);
  // `number` is its place among all calls, from 1.
  void Enter(const KeptCall& call, uint32_t number);
  void Leave(const Return& pending);
  void Finish();
  const Caller*& CallerOf(uint32_t process);

  // These are in host_calls.cc. Each Enter returns whether the call is one of its own.
  bool EnterWork(const KeptCall& call, Return& pending);
  bool EnterWait(const HostCall& call, Return& pending);
  bool EnterStreamCall(const HostCall& call);
  bool EnterSignalCall(const KeptCall& call);
  bool EnterDeviceCall(const HostCall& call, Return& pending);
  bool EnterMemoryCall(const HostCall& call);
  void EnterUnmodelled(const HostCall& call);
  // Returns false if the call frees something that it may not, which has been reported.
  bool TryFree(const HostCall& call, bool has_returned);
  void LeaveWithSuccess(const Return& pending);

  void RunAtOnce(const Transfer& transfer);
  void Submit(Transfer transfer, uint64_t stream, Return& pending);
  void SubmitLaunch(const HostCall& call);
  void SubmitAllocation(const KeptCall& call);
  void SubmitFree(const KeptCall& call);
  void Allocate(const HostCall& call);
  void AllocatePhysical(const HostCall& call);
  void AdoptDeviceMemory(const HostCall& call, uint64_t address, uint64_t bytes);

  ReplayContext& context_;
  StreamOrder order_{context_};
  TaskHistory history_{context_};
  Allocations allocations_{context_, history_};
  Aliases aliases_{context_, history_, allocations_, order_.host()};
  Regions regions_{context_, history_, allocations_, order_};
  TransferReplay transfers_{context_, history_, allocations_};
  KernelTasks kernels_{context_, history_, allocations_};
  Streams streams_{context_, order_};
  StreamSignals signals_{order_, streams_, history_, allocations_, transfers_};
  HostFunctions functions_{order_, streams_};
  Hangs hangs_{context_};
  std::map<uint32_t, const Caller*> callers_;             // By process.
  absl::flat_hash_map<uint64_t, Range> argument_blocks_;  // By launch.
  std::priority_queue<Return> returns_;
  bool saw_work_ = false;
};

}  // namespace npusan
