// What pools say about their contents: mstx domains, heaps, regions and permissions, and the
// __sanitizer_report calls.
#pragma once

#include <map>
#include <set>

#include "analyzer/replay/host/memory/allocations.h"
#include "analyzer/replay/host/order/streams.h"
#include "analyzer/replay/memory/placer.h"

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
  // The regions that only this graph has kept end now.
  void EndGraph(const HostCall& call, uint32_t graph);
  // While it captures a model in pieces, a framework runs kernels on what the pieces have not yet
  // written, and drops the results.
  void DefineOutputsOfNewGraphs(const HostCall& call, const TaskMemory& launch);

 private:
  struct Domain {
    std::string_view name;
    bool is_allocators = false;
    std::map<uint64_t, Buffer> heaps;  // By start.
  };
  // Bytes that an allocator has taken back and holds for graphs, which still use them.
  struct Kept : Buffer {
    uint64_t domain = 0;
    std::set<uint32_t> graphs;
  };

  Domain& DomainOf(const HostCall& call, uint64_t domain) {
    return domains_[{call.process, domain}];
  }
  // Returns the block that holds the region.
  Block& Add(const HostCall& call, uint64_t domain, Range range, uint32_t device, bool is_pooled);
  void KeepForGraph(const HostCall& call, RegionLayer& layer, Region& region);

  ReplayContext& context_;
  TaskHistory& history_;
  Allocations& allocations_;
  const StreamOrder& order_;
  Streams& streams_;
  std::map<std::pair<uint32_t, uint64_t>, Domain> domains_;  // By process and handle.
  std::map<uint32_t, std::map<uint64_t, Kept>> kept_;        // By process and start.
  bool has_graph_regions_ = false;
};

}  // namespace npusan
