// What orders one stream after another: events, notifies and values in memory.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "analyzer/replay/host/streams.h"
#include "analyzer/replay/host/transfer_replay.h"

namespace npusan {

// An event remembers its latest record, which a wait takes when the wait is submitted. Some flags
// make it a latch instead: a wait then blocks until a record has run, whichever was submitted
// first. A notify is a queue, in which each wait takes one record. In a capture, a record and its
// waits use an event of the graph's own, so that each execution pairs them anew.
class StreamSignals {
 public:
  StreamSignals(const ReplayContext& context, StreamOrder& order, Streams& streams,
                TaskHistory& history, Allocations& allocations, TransferReplay& transfers)
      : context_(context),
        order_(order),
        streams_(streams),
        history_(history),
        allocations_(allocations),
        transfers_(transfers) {}

  void CreateEvent(const HostCall& call, uint64_t handle, uint64_t flags);
  void DestroyEvent(const HostCall& call, uint64_t handle);
  // An external record or wait in a capture meets those outside the graph.
  void RecordEvent(const KeptCall& call, uint64_t handle, uint64_t stream, bool is_external);
  void WaitEvent(const KeptCall& call, uint64_t handle, uint64_t stream, bool is_external);
  void ResetEvent(const HostCall& call, calls::aclrtResetEvent row);
  void SynchronizeEvent(const HostCall& call, uint64_t handle, Awaited& awaited);

  // For a notify that is created or destroyed.
  void ForgetNotify(const HostCall& call, uint64_t handle);
  void ExportNotify(const HostCall& call, calls::aclrtNotifyGetExportKey row);
  void ImportNotify(const HostCall& call, calls::aclrtNotifyImportByKey row);
  void RecordNotify(const KeptCall& call, calls::aclrtRecordNotify row);
  void WaitNotify(const KeptCall& call, calls::aclrtWaitAndResetNotify row);

  void WriteValue(const KeptCall& call, calls::aclrtValueWrite row);
  void WaitValue(const KeptCall& call, calls::aclrtValueWait row);

 private:
  using Handle = std::pair<uint32_t, uint64_t>;  // With its process.
  struct EventState {
    std::shared_ptr<Marker> latest;  // Of the latest record that was submitted.
    const Site* record = nullptr;
    const StreamState* stream = nullptr;
    std::shared_ptr<Marker> latch;  // Set if a wait may come before its record.
    bool is_external = false;
    // If its latest record was captured: the event that stands for it in the graph.
    std::shared_ptr<EventState> captured;
    std::weak_ptr<Graph> graph;
  };
  struct Notify {
    std::deque<Marker> records;  // That no wait has taken.
    bool is_shared = false;
  };
  // Eight bytes that streams signal through.
  struct Cell {
    struct Write {
      uint64_t value;
      uint32_t agent;
      Marker marker;
    };

    std::shared_ptr<const Block> block;  // Null if the trace does not know the memory.
    Range range;
    std::vector<Write> writes;
  };

  std::shared_ptr<EventState>& EventOf(const HostCall& call, uint64_t handle);
  std::shared_ptr<Notify>& NotifyOf(const HostCall& call, uint64_t handle);
  std::shared_ptr<Cell> CellOf(const HostCall& call, uint64_t address);
  // Ends a wait: orders its agent after the marker, and publishes that edge.
  void Take(const Marker& marker, const HostCall& wait, Agent& agent) const;
  void NoteRecord(Stream& stream, const Site* site) const;
  void ForEachOtherWriter(const Cell& cell,
                          const std::function<void(const TaskHistory::Entry&)>& visit) const;
  bool TakeValue(const Cell& cell, const HostCall& wait, Agent& agent) const;
  bool TakeOtherWrites(const Cell& cell, const HostCall& wait, Agent& agent) const;

  const ReplayContext& context_;
  StreamOrder& order_;
  Streams& streams_;
  TaskHistory& history_;
  Allocations& allocations_;
  TransferReplay& transfers_;
  absl::flat_hash_map<Handle, std::shared_ptr<EventState>> events_;
  std::map<Handle, std::shared_ptr<Notify>> notifies_;
  std::map<uint64_t, std::shared_ptr<Notify>> exported_;  // By key.
  std::map<std::pair<const Block*, uint64_t>, std::shared_ptr<Cell>> cells_;
};

}  // namespace npusan
