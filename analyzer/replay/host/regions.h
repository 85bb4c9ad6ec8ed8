// What pools say about their contents: mstx domains, heaps, regions and permissions, and the
// __sanitizer_report calls.
#pragma once

#include <map>

#include "analyzer/replay/host/allocations.h"
#include "analyzer/replay/host/streams.h"

namespace npusan {

class Regions {
 public:
  Regions(ReplayContext& context, TaskHistory& history, Allocations& allocations,
          const StreamOrder& order, Streams& streams)
      : context_(context),
        history_(history),
        allocations_(allocations),
        order_(order),
        streams_(streams) {}

  void CreateDomain(const HostCall& call, calls::mstxDomainCreateA row);
  void RegisterHeap(const HostCall& call, calls::mstxMemHeapRegister row);
  void UnregisterHeap(const HostCall& call, calls::mstxMemHeapUnregister row);
  // These two take the items of the call's list.
  void Register(const HostCall& call, uint64_t domain);
  void AssignPermissions(const HostCall& call, uint64_t domain);
  void ReportMalloc(const HostCall& call, Range range);
  void Remove(const HostCall& call, uint64_t domain, uint64_t address);

 private:
  struct Domain {
    std::string_view name;
    bool is_allocators = false;
    std::map<uint64_t, Buffer> heaps;  // By start.
  };

  Domain& DomainOf(const HostCall& call, uint64_t domain) {
    return domains_[{call.process, domain}];
  }
  // Returns the block that holds the region.
  Block& Add(const HostCall& call, uint64_t domain, Range range, uint32_t device, bool is_pooled);

  ReplayContext& context_;
  TaskHistory& history_;
  Allocations& allocations_;
  const StreamOrder& order_;
  Streams& streams_;
  std::map<std::pair<uint32_t, uint64_t>, Domain> domains_;  // By process and handle.
};

}  // namespace npusan
