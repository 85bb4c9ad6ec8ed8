// Carries undefined bytes from a SIMT thread's load to its store of the same value.
#pragma once

#include <functional>
#include <map>

#include "analyzer/event.h"
#include "analyzer/replay/definedness/undefined_flow.h"

namespace npusan {

// The lanes of a warp's access that use undefined bytes, given by position in its packed data. A
// load that only copies counts if all that it reads is undefined.
uint32_t LanesUsingUndefined(const Event& event, const Undefined& parts);

// For the threads of one block.
class SimtCopies {
 public:
  bool empty() const { return values_.empty(); }

  // Call after each access, or at least while anything is undefined or carried. `loaded` has what
  // a load found undefined. For a store, calls assign(addresses, tag) for the undefined parts.
  void Follow(const Event& event, const Undefined& loaded,
              const std::function<void(Range, Tag)>& assign);

 private:
  struct Value {
    uint64_t bytes;
    uint32_t age;  // 1 for the thread's latest copying load.
    Undefined parts;
  };

  void Load(uint32_t thread, Range positions, const Undefined& loaded);

  std::multimap<uint32_t, Value> values_;  // By thread. Only those that are partly undefined.
};

}  // namespace npusan
