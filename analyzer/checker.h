// The interface of a checker, built in or from a plug-in. Standard types only, because plug-ins
// include this.
//
// Replay owns the loop, the happens-before order, the memory map and which bytes are defined. A
// checker turns what it is told into findings. To write one:
//
// 1. Define a constant Kind for each thing that you report (finding.h).
// 2. Derive from Checker, and override the calls that you need. To see instructions, return a Shard
//    from StartCore. To ask whether two accesses are ordered, see Ordering in event.h.
// 3. Call Findings::Report for every occurrence, and describe the finding when it is new.
//    wording.h has the phrases that all reports use.
// 4. Write a function that makes the checker from a Findings and its Settings.
// 5. Register that function: in a plug-in with NPUSAN_PLUGIN (plugin.h), and in npusan itself with
//    a row of checkers/checkers.def. Say there whether it can run in parallel.
//
// samples/plugin/bankcheck.cc is a whole example. One Checker object is called from one thread at a
// time, in an order that respects all of the program's synchronization.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "analyzer/event.h"
#include "analyzer/finding.h"

namespace npusan {

struct HostEvent;
struct TensorFault;
struct UndefinedUse;

// A checker's part for one core in one launch.
class Shard {
 public:
  virtual ~Shard() = default;

  // An instruction that touches memory, when its pipe runs it.
  virtual void OnAccess(const Event&) {}
  // Any other instruction, in program order.
  virtual void OnControl(const Event&) {}
  // A wait of this core has passed. One that several cores release has an edge from each.
  virtual void OnSyncEdge(const SyncEdge&) {}
  // The core returned from its kernel, and no core of the launch is stuck or cut off.
  virtual void OnEnd(const Registers&) {}

  // Set these in the constructor. A shard gets only the calls that it wants.
  bool wants_accesses = true;
  bool wants_controls = false;
  bool wants_edges = false;
};

class Checker {
 public:
  virtual ~Checker() = default;

  // The first call. Return false if the trace has nothing for this checker, and no other follows.
  virtual bool StartTrace(const TraceInfo&) { return true; }
  // May return null. The shard is destroyed before the next launch starts.
  virtual std::unique_ptr<Shard> StartCore(const Actor&) { return nullptr; }
  // The instructions of a launch have been replayed, as far as they can be. To refer to the launch
  // later, keep its number and not its address.
  virtual void OnLaunchEnd(const Launch&) {}
  // The last call.
  virtual void OnTraceEnd() {}

  // What the host did.
  virtual void OnHostEvent(const HostEvent&) {}
  // A copy or a fill by a host call.
  virtual void OnTransfer(const Event&) {}
  virtual void OnAllocate(const Buffer&) {}
  virtual void OnFree(const Buffer&) {}
  // Something that the trace does not show may have written `range`, as a kernel without probes.
  virtual void OnUnseenWrite(const Buffer& /*block*/, Range) {}
  // An allocator gave `range` to a new owner, so what it held counts as never written.
  virtual void OnRecycle(const Buffer& /*block*/, Range) {}
  virtual void OnFailedCall(const Site&, int32_t /*status*/) {}

  // What replay found wrong with memory.
  // `near` is the buffer that holds or held the address, if any.
  virtual void OnInvalidFree(const Site&, uint64_t /*address*/, const Buffer* /*near*/) {}
  // A buffer was freed, and an access to it is not ordered before that.
  virtual void OnFreeInFlight(const Buffer&, const Touch&) {}
  // An allocator took back the conflict's buffer after its earlier access was submitted, and gave
  // the bytes out again.
  virtual void OnReuseInFlight(const Conflict&) {}
  virtual void OnViolation(const Violation&) {}
  virtual void OnLeak(const Buffer&) {}
  // See tensor_fault.h.
  virtual void OnTensorFault(const TensorFault&) {}
  // See undefined_use.h.
  virtual void OnUndefinedUse(const UndefinedUse&) {}

  // What replay found wrong with synchronization.
  virtual void OnConflict(const Conflict&) {}
  // All waits that are blocked for good in one launch, the likely cause first.
  virtual void OnDeadlock(std::span<const BlockedWait>) {}
  // The waits of streams that are blocked for good, the likely cause first.
  virtual void OnStreamDeadlock(std::span<const BlockedWait>) {}
  virtual void OnLostRecord(const LostRecord&) {}
  virtual void OnCrowdedBarriers(const CrowdedBarriers&) {}
  virtual void OnRacingUpdate(const RacingUpdate&) {}
  virtual void OnStuckThreads(const StuckThreads&) {}
  virtual void OnLeftoverSignal(const LeftoverSignal&) {}
  virtual void OnFlagOverflow(const FlagOverflow&) {}
};

// The value of each of a checker's options, by name.
using Settings = std::map<std::string, std::string>;

// Reads an option that is "yes" or "no", and throws for any other value.
inline bool IsOn(const Settings& settings, const std::string& option) {
  const std::string& value = settings.at(option);
  if (value == "yes" || value == "no") return value == "yes";
  throw std::invalid_argument(option + " is yes or no, not '" + value + "'");
}

// A checker's entry in the registry.
struct CheckerInfo {
  struct Option {
    std::string name;
    std::string value;  // Unless the user gives another.
    std::string help;
  };

  std::string name;  // As in the Kinds that it reports.
  std::string help;
  std::vector<Option> options;
  // May be called from several threads at once. Throws to refuse the settings.
  std::unique_ptr<Checker> (*make)(Findings&, const Settings&) = nullptr;
  // Promises that the checker judges the instructions of each block by themselves, and keeps
  // nothing of them for another block or launch.
  //
  // If all checkers promise so, replay makes a copy of each for every thread, and gives the copies
  // slices of a launch's blocks ahead of the host's calls. A copy gets StartTrace, StartCore,
  // OnConflict, OnTensorFault and OnUndefinedUse. Its Launch has only `kernel`, `shape` and
  // `trace`, and all of GM is one buffer to it. The first checker gets all other calls. It also
  // gets the instructions of a launch in which a copy's finding has an Extent in GM, or a copy
  // throws NeedsFullReplay.
  bool is_parallel = false;
  // Why the check is incomplete if the user asks for this checker and StartTrace returns false.
  std::string if_idle;
};

// A parallel checker throws this if it cannot judge a launch from a slice of it. It may do so only
// where TraceInfo::is_speculative.
struct NeedsFullReplay {
  const char* cause = "checker";  // A constant, under which the JSON report counts the launch.
};

}  // namespace npusan
