// The accesses to GM and the waits for other tasks since the device was last idle. Launches are
// replayed one at a time, so the order that those waits give is worked out afterwards, from this.
#pragma once

#include <map>
#include <vector>

#include "analyzer/event.h"
#include "analyzer/replay/history/clock.h"
#include "common/isa/control_forms.h"

namespace npusan {

class WaitLog {
 public:
  // A place in a task. Without a core it is the whole task.
  struct Moment {
    uint32_t task = 0;
    uint32_t core = Actor::kNoCore;
    Clock own;          // What is complete on that core.
    uint32_t view = 0;  // The index of what it knows of the others.
  };
  struct Use {
    Moment at;
    const Site* site = nullptr;
    const Buffer* block = nullptr;
    AccessKind kind = AccessKind::kRead;
    Box box;
    // It is complete once this entry of its core's clock has reached this number.
    uint32_t entry = 0;
    uint32_t number = UINT32_MAX;
  };
  struct Wait {
    Moment at;
    const Site* site;
    const Buffer* block;
    forms::OutsideWait word;
    size_t uses_before;

    // The host's copies have no values in the trace.
    bool has_value() const { return at.core != Actor::kNoCore; }
  };
  struct Change {
    int32_t before;
    int32_t after;
  };

  Moment MomentOf(uint32_t task, uint32_t core, const Clock& own, const View& view);
  void Add(const Use& use);
  // An instruction that is numbered `number` on its pipe.
  void Add(const Event& event, const Moment& at, uint32_t number);
  // Another device sees a cached store only from its dcci on.
  void Flush(uint32_t task, uint32_t core, Range lines, uint32_t tick);
  void Clear();

  std::vector<Use> uses;
  std::vector<Wait> waits;
  // What short writes did to a word, in their order. By task, core and address.
  std::map<std::tuple<uint32_t, uint32_t, uint64_t>, std::vector<Change>> changes;
  std::vector<View> views{1};
  // Launches may run side by side. Otherwise only those that wait need their accesses listed.
  bool has_peers = false;
  bool is_full = false;

 private:
  std::map<uint32_t, uint32_t> latest_views_;  // By core.
  std::multimap<std::tuple<uint32_t, uint32_t, uint64_t>, size_t>
      unflushed_;  // By task, core and address.
};

}  // namespace npusan
