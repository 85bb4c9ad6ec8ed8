// Replays the copies and fills of host calls.
#pragma once

#include "analyzer/replay/host/memory/allocations.h"
#include "analyzer/replay/host/order/host_polls.h"
#include "analyzer/replay/memory/placer.h"
#include "common/host/memory_calls.h"

namespace npusan {

// One call's copies, or its fill.
struct Transfer {
  struct End {
    Box box;
    Space space = Space::kNone;  // kNone is pageable host memory.
  };
  struct Item {
    End target;
    std::optional<End> source;
    AccessKind kind = AccessKind::kWrite;  // Of the access to the target.
  };

  KeptCall call;
  absl::InlinedVector<Item, 1> items;  // Nothing orders them.
  TaskMemory reach;
  bool is_signal = false;  // Others are meant to watch its target, so it races with nothing.
  // Only the device knows how far it writes, so all that it could reach counts as written.
  bool has_open_end = false;
  HostPolls::Poll poll = HostPolls::Poll::kNone;

  bool has_pageable_end() const;
};

class TransferReplay {
 public:
  TransferReplay(ReplayContext& context, TaskHistory& history, Allocations& allocations)
      : context_(context), history_(history), allocations_(allocations) {}

  // Publishes the call's copies. Like the runtime, it goes by the addresses where it knows them.
  Transfer Describe(const KeptCall& call);

  void Run(const Transfer& transfer, const Task& task, Agent& agent);
  void RunHostAccess(const KeptCall& call, calls::__sanitizer_report_access row, Agent& host);

 private:
  void AddCopy(Transfer& transfer, const Box& target, const Box& source, const Copy& copy);
  void AddFill(Transfer& transfer, const Box& target);
  void Run(const Transfer& transfer, const Transfer::Item& item, Placer& placer,
           const Agent& agent);

  ReplayContext& context_;
  TaskHistory& history_;
  Allocations& allocations_;
  Footprint footprint_;
};

// Makes `box` the next access of `footprint`.
void AddAccess(Footprint& footprint, AccessKind kind, Space space, const Box& box);

}  // namespace npusan
