#include "analyzer/replay/host/signals/values.h"

#include <algorithm>

namespace npusan {
namespace {

bool Satisfies(uint64_t held, uint64_t wanted, uint64_t mode) {
  const std::array by_mode{held >= wanted, held == wanted, (held & wanted) != 0,
                           ~(held | wanted) != 0};
  return mode < by_mode.size() && by_mode[mode];
}

}  // namespace

std::shared_ptr<Values::Cell> Values::CellOf(const HostCall& call, uint64_t address) {
  const MemoryMap& memory = allocations_.MapOf(call.process);
  Cell found{nullptr, RangeAt(address, sizeof(uint64_t))};
  if (const Block* block = memory.LiveBlockAt(address)) {
    const Mapping* mapping = Holding(block->mappings, address);
    found.block = mapping != nullptr ? mapping->backing : memory.Share(*block);
    if (mapping != nullptr) found.range = Shifted(found.range, mapping->to_backing);
  }
  auto& cell = cells_[{found.block.get(), found.range.begin}];
  if (cell == nullptr) cell = std::make_shared<Cell>(std::move(found));
  return cell;
}

void Values::Write(const KeptCall& call, calls::aclrtValueWrite row) {
  Stream& queue = streams_.TargetOf(call, row.stream);
  Transfer transfer = transfers_.Describe(call);
  transfer.is_signal = true;
  const auto submit = [this, transfer, cell = CellOf(call, row.memory), call, row](Stream& target) {
    const auto write = [=, this, task = streams_.TaskOf(call.site, target)](Agent& agent) {
      transfers_.Run(transfer, task, agent);
      cell->stores.push_back({row.value, agent.id, {.clock = agent.clock, .record = call.index}});
    };
    order_.Submit(target.id, write, cell.get(), call.site);
  };
  streams_.Enqueue(queue, submit);
}

void Values::Wait(const KeptCall& call, calls::aclrtValueWait row) {
  const auto submit = [this, cell = CellOf(call, row.memory), call](Stream& target) {
    order_.SubmitWait(
        target.id,
        {call.site, cell.get(),
         [this, cell, call](Agent& agent) { return TakeValue(*cell, call, agent); },
         [this, cell, call](Agent& agent) { return TakeOtherWrites(*cell, call, agent); }, true,
         true});
    target.state.wait = nullptr;
  };
  streams_.Enqueue(streams_.TargetOf(call, row.stream), submit);
}

void Values::ForEachOtherWriter(const Cell& cell,
                                const std::function<void(const TaskHistory::Entry&)>& visit) const {
  if (cell.block != nullptr && cell.block->history != nullptr) {
    history_.ForEachWriter(*cell.block, cell.range, visit);
  }
}

// Takes the first write that satisfies the wait, among those that it could still see.
bool Values::TakeValue(const Cell& cell, const HostCall& wait, Agent& agent) const {
  const calls::aclrtValueWait row = *wait.As<calls::aclrtValueWait>();
  uint32_t overwritten = 0;
  ForEachOtherWriter(cell, [&](const TaskHistory::Entry& task) {
    if (agent.clock[task.agent] >= task.number) overwritten = std::max(overwritten, task.number);
  });
  const Cell::Store* first = nullptr;
  for (auto it = cell.stores.rbegin(); it != cell.stores.rend(); ++it) {
    const uint32_t number = it->marker.clock[it->agent];
    if (number < overwritten) break;
    if (Satisfies(it->value, row.value, row.mode)) first = &*it;
    if (agent.clock[it->agent] >= number) break;
  }
  if (first != nullptr) Take(first->marker, wait, agent);
  return first != nullptr;
}

// A trace holds no values that kernels and copies write, so any of them may have ended the wait.
bool Values::TakeOtherWrites(const Cell& cell, const HostCall& wait, Agent& agent) const {
  bool has_any = false;
  ForEachOtherWriter(cell, [&](const TaskHistory::Entry& task) {
    if (agent.clock[task.agent] >= task.number) return;
    Take({.clock = history_.ClockOf(task), .record = task.call_index}, wait, agent);
    has_any = true;
  });
  return has_any;
}

}  // namespace npusan
