#include "analyzer/replay/host/regions.h"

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
    layer->Add({{Buffer::Kind::kRegion, range, 0, call.site}, {}, is_pooled, 1, history_.count()});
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
  // An allocator may start to report when some of its blocks are in use already.
  if (!is_live && !DomainOf(call, domain).is_allocators) {
    context_.Tell(&Checker::OnInvalidFree, *call.site, address, static_cast<const Buffer*>(region));
    return;
  }
  Publish(context_, call, HostEvent::Freed{Buffer::Kind::kRegion, address, false, domain});
  if (!is_live) return;
  if (!region->is_pooled) {
    if (--region->registrations == 0) layer->Erase(region->range);
    return;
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
