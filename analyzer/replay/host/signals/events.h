// Events. One remembers its latest record, which a wait takes when the wait is submitted. Some
// flags make it a latch instead: a wait then blocks until a record has run, whichever was submitted
// first. In a capture, a record and its waits use an event of the graph's own, so that each
// execution pairs them anew.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "analyzer/replay/host/signals/signals.h"

namespace npusan {

class Events : public Signals {
 public:
  using Signals::Signals;

  // Takes each call of the trace, ahead of the replay.
  void Survey(const HostCall& call);

  void Create(const HostCall& call, uint64_t handle, uint64_t flags);
  void Destroy(const HostCall& call, uint64_t handle);
  void Export(const HostCall& call, calls::aclrtIpcGetEventHandle row);
  void Import(const HostCall& call, calls::aclrtIpcOpenEventHandle row);
  // An external record or wait in a capture meets those outside the graph.
  void Record(const KeptCall& call, uint64_t handle, uint64_t stream, bool is_external);
  void Wait(const KeptCall& call, uint64_t handle, uint64_t stream, bool is_external);
  void Reset(const HostCall& call, calls::aclrtResetEvent row);
  void Synchronize(const HostCall& call, uint64_t handle, Awaited& awaited);

 private:
  // A record that nothing orders after the last reset may be wiped out by it.
  struct Latch {
    Marker marker;
    const Site* record = nullptr;
    uint32_t records = 0;  // Since the last reset.
    TaskStamp reset;
    bool follows_reset = true;
    std::optional<Marker> wiped;  // A second record that the reset came after in replay.
  };
  struct State {
    std::shared_ptr<Marker> latest;  // Of the latest record that was submitted.
    const Site* record = nullptr;
    const StreamState* stream = nullptr;
    std::shared_ptr<Latch> latch;  // Set if a wait may come before its record.
    bool is_external = false;
    bool has_unseen_side = false;  // It is shared with a process that is not in the trace.
    // If its latest record was captured: the event that stands for it in the graph.
    std::shared_ptr<State> captured;
    std::weak_ptr<Graph> graph;
  };

  std::shared_ptr<State>& StateOf(const HostCall& call, uint64_t handle);
  void RecordLatch(const KeptCall& call, const std::shared_ptr<Latch>& latch, Stream& target);
  StreamWait WaitForLatch(const KeptCall& call, const std::shared_ptr<Latch>& latch,
                          const Stream& target);

  absl::flat_hash_map<Handle, std::shared_ptr<State>> events_;
  std::map<uint64_t, std::shared_ptr<State>> exported_;  // By key.
  std::set<uint64_t> imported_keys_;
};

}  // namespace npusan
