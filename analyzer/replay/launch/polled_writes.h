// The writes that the polls of a launch saw, and what was complete when each was made.
#pragma once

#include <span>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "analyzer/event.h"
#include "analyzer/replay/history/clock.h"
#include "common/isa/control_forms.h"
#include "common/trace/trace.h"

namespace npusan {

class PolledWrites {
 public:
  struct Write {
    Touch touch;  // Has no site until the write has been replayed.
    uint32_t number = 0;
    bool cached = false;
    View view;
    std::vector<uint32_t> waiting_cores;
  };

  // A writer is replayed before its polls, so it must learn ahead that it will be seen.
  void Scan(std::span<const Site* const> sites, std::span<const InstructionChunk> chunks) {
    InstructionCursor cursor;
    while (!chunks.empty()) {
      cursor.Start(sites, TakeCore(chunks));
      Instruction instruction;
      while (const Site* site = cursor.Next(instruction)) {
        if (instruction.info == nullptr) continue;
        const Op op = instruction.op();
        has_outside_waits_ |= op == Op::npusan_outside_wait;
        if (op == Op::npusan_poll_test) tested_stacks_.insert(site->frames.data());
        if (op != Op::npusan_poll && op != Op::npusan_poll_test) continue;
        for (const uint64_t id : instruction.list) {
          if (id != forms::kNoWrite) writes_[id];
        }
      }
    }
  }

  bool empty() const { return writes_.empty(); }
  bool has_outside_waits() const { return has_outside_waits_; }

  // The number of the core's next record that a poll sees, from `number` on.
  uint64_t NextSeen(uint32_t core, uint64_t number) const {
    const auto next = writes_.lower_bound(InstructionId{core, number}.Packed());
    if (next == writes_.end() || InstructionId::Unpack(next->first).core != core) return UINT64_MAX;
    return InstructionId::Unpack(next->first).number;
  }

  // Whether a core of this launch acts on bytes that the copy at `site` brought.
  bool IsTested(const Site& site) const { return tested_stacks_.contains(site.frames.data()); }

  // `id` is from a poll's list.
  Write& operator[](uint64_t id) { return writes_.at(id); }

 private:
  bool has_outside_waits_ = false;
  absl::btree_map<uint64_t, Write> writes_;
  absl::flat_hash_set<const Frame*> tested_stacks_;  // Sites with one call stack share its frames.
};

}  // namespace npusan
