#include "analyzer/replay/host/memory/regions.h"

#include <algorithm>

namespace npusan {
namespace {

RegionLayer* LayerOf(Block* block, uint64_t domain) {
  if (block == nullptr) return nullptr;
  const auto found = std::ranges::find(block->layers, domain, &RegionLayer::domain);
  return found == block->layers.end() ? nullptr : &*found;
}

}  // namespace

void Regions::CreateDomain(const HostCall& call, calls::mstxDomainCreateA row) {
  Domain& domain = DomainOf(call, row.domain);
  domain.name = TextOf(context_.trace, row.name);
  domain.is_allocators = IsAllocatorDomain(domain.name);
}

void Regions::RegisterHeap(const HostCall& call, calls::mstxMemHeapRegister row) {
  Domain& domain = DomainOf(call, row.domain);
  const Range range = RangeAt(row.memory, row.bytes);
  // An allocator gives its running total as the size.
  Block* block = domain.is_allocators || range.empty()
                     ? allocations_.MapOf(call.process).LiveBlockAt(range.begin)
                     : &allocations_.Adopt(call, Buffer::Kind::kDevice, range);
  if (block != nullptr) block->is_pool = true;
  if (!domain.is_allocators) domain.heaps[range.begin].range = range;
  Publish(context_, call, HostEvent::HeapRegistered{range.begin});
}

void Regions::UnregisterHeap(const HostCall& call, calls::mstxMemHeapUnregister row) {
  const auto heap = DomainOf(call, row.domain).heaps.extract(row.memory);
  RegionLayer* layer =
      LayerOf(allocations_.MapOf(call.process).LiveBlockAt(row.memory), row.domain);
  if (heap.empty()) return;
  if (layer != nullptr) layer->Erase(heap.mapped().range);
  Publish(context_, call, HostEvent::HeapUnregistered{row.domain, heap.mapped().range});
}

Block& Regions::Add(const HostCall& call, uint64_t domain, Range range, uint32_t device,
                    bool is_pooled) {
  const Domain& owner = DomainOf(call, domain);
  Publish(context_, call,
          HostEvent::Allocated{Buffer::Kind::kRegion, range.begin, range.size(), device, false,
                               domain, owner.name, is_pooled});
  Block& block = allocations_.Adopt(call, Buffer::Kind::kDevice, range);
  RegionLayer* layer = LayerOf(&block, domain);
  if (layer == nullptr) {
    layer = &block.layers.emplace_back(RegionLayer{domain, owner.is_allocators});
  }
  range = Common(range, block.range);
  block.is_pool |= is_pooled;
  // Memory that devices share is registered once for each.
  Region* same = Holding(layer->regions, range.begin);
  if (same != nullptr && same->range == range && !same->is_pooled) {
    ++same->registrations;
  } else {
    const uint32_t graph = owner.is_allocators ? streams_.CaptureUnderWay(call) : 0;
    has_graph_regions_ |= graph != 0;
    layer->Add(
        {{Buffer::Kind::kRegion, range, 0, call.site}, {}, is_pooled, 1, history_.count(), graph});
  }
  return block;
}

void Regions::Register(const HostCall& call, uint64_t domain) {
  const Domain& owner = DomainOf(call, domain);
  call.ForEachItem<calls::RegionItem>([&](calls::RegionItem item) {
    const Range range = RangeAt(item.memory, item.bytes);
    if (range.empty()) return;
    const bool is_pooled = owner.is_allocators || Holding(owner.heaps, range.begin) != nullptr;
    const Block& block = Add(call, domain, range, streams_.DeviceOf(call, item.device), is_pooled);
    // A task that is held back may yet read what the last owner wrote.
    if (!owner.is_allocators || order_.AnyIsHeld()) return;
    block.ForEachBacking(
        range, [&](const Block& backing, Range part) { allocations_.Recycle(backing, part); });
  });
}

void Regions::Remove(const HostCall& call, uint64_t domain, uint64_t address) {
  Block* block = allocations_.MapOf(call.process).BlockAt(address);
  // The pool may be freed before its regions are.
  if (block != nullptr && block->freed != nullptr) return;
  RegionLayer* layer = LayerOf(block, domain);
  Region* region = layer == nullptr ? nullptr : Holding(layer->regions, address);
  const bool is_live =
      region != nullptr && region->freed == nullptr && region->range.begin == address;
  // An allocator may start to report when some of its blocks are in use already. ATB reports a
  // tensor once for each use by a node.
  const Domain& owner = DomainOf(call, domain);
  if (!is_live && !owner.is_allocators && owner.name != "atb") {
    context_.Tell(&Checker::OnInvalidFree, *call.site, address, static_cast<const Buffer*>(region));
    return;
  }
  Publish(context_, call, HostEvent::Freed{Buffer::Kind::kRegion, address, false, domain});
  if (!is_live) return;
  if (!region->is_pooled) {
    if (--region->registrations == 0) layer->Erase(region->range);
    return;
  }
  if (region->graph != 0 && streams_.Exists(region->graph)) {
    return KeepForGraph(call, *layer, *region);
  }
  // torch_npu gives back an operator's workspace before it launches the operator, and relies on
  // the order of the stream. So a region that nothing has used yet stays until it is reused.
  bool was_used = !layer->is_allocators;
  block->ForEachBacking(region->range, [&](const Block& backing, Range part) {
    was_used = was_used || history_.WasUsedAfter(region->tasks_before, backing, part);
  });
  if (!was_used) return;
  region->freed = call.site;
  --layer->live;
  uint64_t at = region->range.begin;
  block->ForEachBacking(region->range, [&](const Block& backing, Range part) {
    history_.Retire(backing, part, *region, part.begin - at, false);
    at += part.size();
  });
}

// Graphs share a pool. Where several tensors have had the same bytes, none of them is the bound.
void Regions::KeepForGraph(const HostCall& call, RegionLayer& layer, Region& region) {
  auto& all = kept_[call.process];
  Kept kept{region, layer.domain, {region.graph}};
  kept.freed = call.site;
  bool is_shared = false;
  for (auto other = FirstEndingAfter(all, region.range.begin);
       other != all.end() && other->first < region.range.end; other = all.erase(other)) {
    kept.graphs.merge(other->second.graphs);
    kept.range = Span(kept.range, other->second.range);
    is_shared = true;
  }
  all[kept.range.begin] = std::move(kept);
  region.is_kept = true;
  if (is_shared) layer.Erase(region.range);
}

void Regions::EndGraph(const HostCall& call, uint32_t graph) {
  auto& all = kept_[call.process];
  for (auto& [start, kept] : all) kept.graphs.erase(graph);
  std::erase_if(all, [&](const auto& entry) {
    const Kept& kept = entry.second;
    if (!kept.graphs.empty()) return false;
    RegionLayer* layer =
        LayerOf(allocations_.MapOf(call.process).LiveBlockAt(kept.range.begin), kept.domain);
    if (layer == nullptr) return true;
    for (auto other = FirstEndingAfter(layer->regions, kept.range.begin);
         other != layer->regions.end() && other->first < kept.range.end; ++other) {
      if (other->second.freed == nullptr && !other->second.is_kept) return true;
    }
    layer->Erase(kept.range);
    layer->regions[kept.range.begin] = {Buffer(kept)};
    return true;
  });
}

void Regions::DefineOutputsOfNewGraphs(const HostCall& call, const TaskMemory& launch) {
  if (!has_graph_regions_) return;
  for (const Argument& argument : launch.arguments) {
    const Block* block = allocations_.MapOf(call.process).LiveBlockAt(argument.address);
    const Region* region = block == nullptr ? nullptr : RegionAt(*block, argument.address);
    if (region != nullptr && region->graph != 0 && !streams_.WasExecuted(region->graph)) {
      allocations_.Define(*block, region->range);
    }
  }
}

void Regions::AssignPermissions(const HostCall& call, uint64_t domain) {
  call.ForEachItem<calls::PermissionItem>([&](calls::PermissionItem item) {
    const uint64_t address = item.memory;
    const Rights rights = Rights::Of(item.flags, call.site);
    Block* block = allocations_.MapOf(call.process).LiveBlockAt(address);
    RegionLayer* layer = LayerOf(block, domain);
    if (Region* region = layer == nullptr ? nullptr : Holding(layer->regions, address)) {
      region->rights = rights;
    } else if (block != nullptr && block->range.begin == address) {
      block->rights = rights;
    }
  });
}

void Regions::ReportMalloc(const HostCall& call, Range range) {
  if (range.empty()) return;
  const uint32_t device = streams_.Likeliest(call, streams_.CurrentDevice(call));
  allocations_.Define(Add(call, HostEvent::kReportedDomain, range, device, true), range);
}

}  // namespace npusan
