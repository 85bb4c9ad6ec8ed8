// What pools say about their contents: mstx domains, heaps, regions and permissions, and the
// __sanitizer_report calls.
#pragma once

#include <map>

#include "analyzer/replay/host/allocations.h"

namespace npusan {

// Each method takes the call of its name.
class Regions {
 public:
  Regions(ReplayContext& context, TaskHistory& history, Allocations& allocations,
          const StreamOrder& order)
      : context_(context), history_(history), allocations_(allocations), order_(order) {}

  void CreateDomain(const HostCall& call);
  void RegisterHeap(const HostCall& call);
  void UnregisterHeap(const HostCall& call);
  void Register(const HostCall& call);
  void Unregister(const HostCall& call);
  void AssignPermissions(const HostCall& call);

  void ReportMalloc(const HostCall& call);
  void ReportFree(const HostCall& call);

 private:
  struct Domain {
    bool is_allocators = false;
    std::map<uint64_t, Buffer> heaps;  // By start.
  };

  Domain& DomainOf(const HostCall& call, uint64_t domain) {
    return domains_[{call.process, domain}];
  }
  // Returns the block that holds the region.
  Block& Add(const HostCall& call, uint64_t domain, Range range, bool is_pooled);
  void Remove(const HostCall& call, uint64_t domain, uint64_t address);

  ReplayContext& context_;
  TaskHistory& history_;
  Allocations& allocations_;
  const StreamOrder& order_;
  std::map<std::pair<uint32_t, uint64_t>, Domain> domains_;  // By process and handle.
};

}  // namespace npusan
