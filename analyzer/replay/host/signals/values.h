// Streams that write a value into memory, and that wait for one there.
#pragma once

#include <map>
#include <memory>

#include "analyzer/replay/host/memory/transfer_replay.h"
#include "analyzer/replay/host/signals/signals.h"

namespace npusan {

class Values : public Signals {
 public:
  Values(const Signals& signals, Allocations& allocations, TransferReplay& transfers)
      : Signals(signals), allocations_(allocations), transfers_(transfers) {}

  void Write(const KeptCall& call, calls::aclrtValueWrite row);
  void Wait(const KeptCall& call, calls::aclrtValueWait row);

 private:
  // Eight bytes that streams signal through.
  struct Cell {
    struct Store {
      uint64_t value;
      uint32_t agent;
      Marker marker;
    };

    std::shared_ptr<const Block> block;  // Null if the trace does not know the memory.
    Range range;
    std::vector<Store> stores;
  };

  std::shared_ptr<Cell> CellOf(const HostCall& call, uint64_t address);
  void ForEachOtherWriter(const Cell& cell,
                          const std::function<void(const TaskHistory::Entry&)>& visit) const;
  bool TakeValue(const Cell& cell, const HostCall& wait, Agent& agent) const;
  bool TakeOtherWrites(const Cell& cell, const HostCall& wait, Agent& agent) const;

  Allocations& allocations_;
  TransferReplay& transfers_;
  std::map<std::pair<const Block*, uint64_t>, std::shared_ptr<Cell>> cells_;
};

}  // namespace npusan
