// What orders one stream after another: events, notifies and values in memory.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "analyzer/replay/host/streams.h"
#include "analyzer/replay/host/transfer_replay.h"

namespace npusan {

// Each method takes the call of its name.
class StreamSignals {
 public:
  StreamSignals(StreamOrder& order, Streams& streams, TaskHistory& history,
                Allocations& allocations, TransferReplay& transfers)
      : order_(order),
        streams_(streams),
        history_(history),
        allocations_(allocations),
        transfers_(transfers) {}

  // `may_latch` is false for the Ex kind, whose waits take only an earlier record.
  void CreateEvent(const HostCall& call, uint64_t flags, bool may_latch);
  void DestroyEvent(const HostCall& call);
  // An external record or wait in a capture meets those outside the graph.
  void RecordEvent(const HostCall& call, bool is_external);
  void WaitEvent(const HostCall& call, bool is_external);
  void ResetEvent(const HostCall& call);
  void SynchronizeEvent(const HostCall& call, Awaited& awaited);

  // For a notify that is created or destroyed.
  void ForgetNotify(const HostCall& call);
  void ExportNotify(const HostCall& call);
  void ImportNotify(const HostCall& call);
  void RecordNotify(const HostCall& call);
  void WaitNotify(const HostCall& call);

  void WriteValue(const KeptCall& call);
  void WaitValue(const KeptCall& call);

 private:
  using Handle = std::pair<uint32_t, uint64_t>;  // With its process.
  struct HostEvent {
    std::shared_ptr<Marker> latest;  // Of the latest record that was submitted.
    const Site* record = nullptr;
    const StreamState* stream = nullptr;
    std::shared_ptr<Marker> latch;  // Set if a wait may come before its record.
    bool is_external = false;
    // If its latest record was captured: the event that stands for it in the graph.
    std::shared_ptr<HostEvent> captured;
    std::weak_ptr<Graph> graph;
  };
  struct Notify {
    std::deque<HostClock> records;  // That no wait has taken.
    bool is_shared = false;
  };
  // Eight bytes that streams signal through.
  struct Cell {
    struct Write {
      uint64_t value;
      uint32_t agent;
      HostClock clock;
    };

    std::shared_ptr<const Block> block;  // Null if the trace does not know the memory.
    Range range;
    std::vector<Write> writes;
  };

  std::shared_ptr<HostEvent>& EventOf(const HostCall& call, uint64_t handle);
  std::shared_ptr<Notify>& NotifyOf(const HostCall& call);
  std::shared_ptr<Cell> CellOf(const HostCall& call);
  void NoteRecord(Stream& stream, const Site* site) const;
  void ForEachOtherWriter(const Cell& cell,
                          const std::function<void(const TaskHistory::Entry&)>& visit) const;
  bool TakeValue(const Cell& cell, const HostCall& wait, Agent& agent) const;
  bool TakeOtherWrites(const Cell& cell, Agent& agent) const;

  StreamOrder& order_;
  Streams& streams_;
  TaskHistory& history_;
  Allocations& allocations_;
  TransferReplay& transfers_;
  absl::flat_hash_map<Handle, std::shared_ptr<HostEvent>> events_;
  std::map<Handle, std::shared_ptr<Notify>> notifies_;
  std::map<uint64_t, std::shared_ptr<Notify>> exported_;  // By key.
  std::map<std::pair<const Block*, uint64_t>, std::shared_ptr<Cell>> cells_;
};

}  // namespace npusan
