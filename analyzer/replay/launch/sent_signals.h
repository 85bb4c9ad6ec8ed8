// The latest signals and flags with which each core has let others go on. They trace a race between
// cores to a signal that was meant to order it.
#pragma once

#include <deque>
#include <vector>

#include "analyzer/event.h"
#include "analyzer/replay/history/clock.h"

namespace npusan {

class SentSignals {
 public:
  void Clear() { by_core_.clear(); }

  // `issued` counts what each pipe had begun, and its scalar entry is unique to this signal.
  void Add(uint32_t core, const Site* site, const Clock& issued) {
    if (core >= by_core_.size()) by_core_.resize(core + 1);
    std::deque<Sent>& sent = by_core_[core];
    if (sent.size() == kMostOfCore) sent.pop_front();
    sent.push_back({site, issued});
  }

  // Sets the signal of a conflict, if it has one. `known` is what the later's core knows of the
  // earlier's, and is_issued(n) says whether all of the earlier that conflicts has a number up to
  // n.
  template <typename IsIssued>
  void Blame(Conflict& conflict, const Clock& known, IsIssued&& is_issued) const {
    const Actor& sender = conflict.earlier.actor;
    if (sender.core >= by_core_.size()) return;
    const Site* last_seen = nullptr;
    for (const auto& [site, issued] : by_core_[sender.core]) {
      if (issued.scalar_issued() > known.scalar_issued()) break;
      if (site == conflict.earlier.site) continue;
      last_seen = site;
      if (!is_issued(issued[sender.pipe])) continue;
      conflict.signal = site;
      return;
    }
    // Between cores of one kind, the last signal is as likely the barrier of another phase. And a
    // further signal could deadlock only cores that poll.
    const LaunchShape& shape = sender.launch->shape;
    if (last_seen != nullptr && last_seen->instruction->touches_memory() &&
        shape.KindOf(sender.core) != shape.KindOf(conflict.later.actor.core)) {
      conflict.signal = last_seen;
      conflict.follows_signal = true;
    }
  }

 private:
  static constexpr size_t kMostOfCore = 32;

  struct Sent {
    const Site* site;
    Clock issued;
  };

  std::vector<std::deque<Sent>> by_core_;
};

}  // namespace npusan
