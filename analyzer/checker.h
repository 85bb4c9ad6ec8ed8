// The interface of a checker. Standard types only, because plug-ins include this.
//
// Replay owns the loop, the order and the memory map. It calls a checker from one thread at a
// time, in an order that respects all synchronization. To add a checker, derive from Checker,
// override what it needs, and report through the Findings that it was made with.
#pragma once

#include <memory>
#include <span>

#include "analyzer/event.h"
#include "analyzer/finding.h"

namespace npusan {

// A checker's part for one core in one launch.
class Shard {
 public:
  virtual ~Shard() = default;

  // An instruction that touches memory, when its pipe runs it.
  virtual void OnAccess(const Event&) {}
  // Any other instruction, in program order. Only a shard that wants them gets these.
  virtual void OnControl(const Event&) {}
  // The core returned from its kernel, and no core of the launch is stuck or cut off.
  virtual void OnEnd(const Registers&) {}

  bool wants_accesses = true;
  bool wants_controls = false;
};

class Checker {
 public:
  virtual ~Checker() = default;

  // May return null. The shard is destroyed before the next launch starts.
  virtual std::unique_ptr<Shard> StartCore(const Actor&) { return nullptr; }
  // A copy or a fill by a host call.
  virtual void OnTransfer(const Event&) {}

  virtual void OnAllocate(const Buffer&) {}
  virtual void OnFree(const Buffer&) {}
  // Something that the trace does not show may have written `range`, as a kernel without probes.
  virtual void OnUnseenWrite(const Buffer& /*block*/, Range) {}
  // An allocator gave `range` to a new owner, so what it held counts as never written.
  virtual void OnRecycle(const Buffer& /*block*/, Range) {}
  // `near` is the buffer that holds or held the address, if any.
  virtual void OnInvalidFree(const Site&, uint64_t /*address*/, const Buffer* /*near*/) {}
  // A buffer was freed, and an access to it is not ordered before that.
  virtual void OnFreeInFlight(const Buffer&, const Touch&) {}
  // An allocator took back the conflict's buffer after its earlier access was submitted, and gave
  // the bytes out again.
  virtual void OnReuseInFlight(const Conflict&) {}
  virtual void OnViolation(const Violation&) {}
  virtual void OnLeak(const Buffer&) {}
  virtual void OnFailedCall(const Site&, int32_t /*status*/) {}

  virtual void OnConflict(const Conflict&) {}
  // All waits that are blocked for good in one launch, the likely cause first.
  virtual void OnDeadlock(std::span<const BlockedWait>) {}
  // The waits of streams that are blocked for good, the likely cause first.
  virtual void OnStreamDeadlock(std::span<const BlockedWait>) {}
  virtual void OnStuckThreads(const StuckThreads&) {}
  virtual void OnLeftoverSignal(const LeftoverSignal&) {}
  virtual void OnFlagOverflow(const FlagOverflow&) {}
};

}  // namespace npusan
