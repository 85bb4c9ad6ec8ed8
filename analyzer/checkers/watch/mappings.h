// Memory that has several addresses, in one process or in several: mapped physical memory and IPC.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "common/geometry/box.h"
#include "common/trace/trace.h"

namespace npusan {

class Mappings {
 public:
  explicit Mappings(const Trace& trace) : trace_(trace) {}

  // Follows the calls before this index.
  void Advance(size_t end);

  // Each address at which the process has the byte at `address`, that one included.
  std::vector<uint64_t> AddressesOf(uint32_t process, uint64_t address) const;
  // Whether another process may have the byte too.
  bool IsShared(uint32_t process, uint64_t address) const;

 private:
  // Memory is named by the index of the call that first gave or exported it.
  struct View {
    Range range;
    size_t memory;
    uint64_t offset = 0;
  };
  struct Exported {
    size_t memory;
    uint64_t bytes = 0;
  };
  using Own = std::pair<uint32_t, uint64_t>;  // A process, and its address or handle.

  void Follow(const HostCall& call);
  const View* ViewAt(uint32_t process, uint64_t address) const;

  const Trace& trace_;
  size_t now_ = 0;
  std::map<Own, View> views_;              // By start.
  std::map<Own, size_t> physical_;         // By handle.
  std::map<uint64_t, Exported> exported_;  // By key.
  std::set<size_t> shared_;
};

}  // namespace npusan
