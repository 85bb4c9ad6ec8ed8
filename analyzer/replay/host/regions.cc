#include "analyzer/replay/host/regions.h"

#include <algorithm>

namespace npusan {
namespace {

// The domain of the regions that __sanitizer_report_malloc makes.
constexpr uint64_t kReported = UINT64_MAX;

RegionLayer* LayerOf(Block* block, uint64_t domain) {
  if (block == nullptr) return nullptr;
  const auto found = std::ranges::find(block->layers, domain, &RegionLayer::domain);
  return found == block->layers.end() ? nullptr : &*found;
}

}  // namespace

void Regions::CreateDomain(const HostCall& call) {
  DomainOf(call, call[0]).is_allocators = IsAllocatorDomain(TextOf(context_.trace, call[1]));
}

void Regions::RegisterHeap(const HostCall& call) {
  Domain& domain = DomainOf(call, call[0]);
  const Range range = RangeAt(call[1], call[2]);
  // An allocator gives its running total as the size.
  Block* block = domain.is_allocators || range.empty()
                     ? allocations_.MapOf(call.process).LiveBlockAt(range.begin)
                     : &allocations_.Adopt(call, Buffer::Kind::kDevice, range);
  if (block != nullptr) block->is_pool = true;
  if (!domain.is_allocators) domain.heaps[range.begin].range = range;
}

void Regions::UnregisterHeap(const HostCall& call) {
  const auto heap = DomainOf(call, call[0]).heaps.extract(call[1]);
  RegionLayer* layer = LayerOf(allocations_.MapOf(call.process).LiveBlockAt(call[1]), call[0]);
  if (!heap.empty() && layer != nullptr) layer->Erase(heap.mapped().range);
}

Block& Regions::Add(const HostCall& call, uint64_t domain, Range range, bool is_pooled) {
  Block& block = allocations_.Adopt(call, Buffer::Kind::kDevice, range);
  RegionLayer* layer = LayerOf(&block, domain);
  if (layer == nullptr) {
    layer = &block.layers.emplace_back(RegionLayer{domain, DomainOf(call, domain).is_allocators});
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

void Regions::Register(const HostCall& call) {
  const Domain& domain = DomainOf(call, call[0]);
  for (size_t i = 0; i + 2 < call.list.size(); i += 3) {
    const Range range = RangeAt(call.list[i], call.list[i + 1]);
    if (range.empty()) continue;
    const bool is_pooled = domain.is_allocators || Holding(domain.heaps, range.begin) != nullptr;
    const Block& block = Add(call, call[0], range, is_pooled);
    // A task that is held back may yet read what the last owner wrote.
    if (!domain.is_allocators || order_.AnyIsHeld()) continue;
    block.ForEachBacking(
        range, [&](const Block& backing, Range part) { allocations_.Recycle(backing, part); });
  }
}

void Regions::Remove(const HostCall& call, uint64_t domain, uint64_t address) {
  Block* block = allocations_.MapOf(call.process).BlockAt(address);
  // The pool may be freed before its regions are.
  if (block != nullptr && block->freed != nullptr) return;
  RegionLayer* layer = LayerOf(block, domain);
  Region* region = layer == nullptr ? nullptr : Holding(layer->regions, address);
  if (region == nullptr || region->freed != nullptr || region->range.begin != address) {
    // An allocator may start to report when some of its blocks are in use already.
    if (DomainOf(call, domain).is_allocators) return;
    context_.Tell(&Checker::OnInvalidFree, *call.site, address, static_cast<const Buffer*>(region));
    return;
  }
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

void Regions::Unregister(const HostCall& call) {
  for (const uint64_t address : call.list) Remove(call, call[0], address);
}

void Regions::AssignPermissions(const HostCall& call) {
  for (size_t i = 0; i + 1 < call.list.size(); i += 2) {
    const uint64_t address = call.list[i];
    const Rights rights = Rights::Of(call.list[i + 1], call.site);
    Block* block = allocations_.MapOf(call.process).LiveBlockAt(address);
    RegionLayer* layer = LayerOf(block, call[0]);
    if (Region* region = layer == nullptr ? nullptr : Holding(layer->regions, address)) {
      region->rights = rights;
    } else if (block != nullptr && block->range.begin == address) {
      block->rights = rights;
    }
  }
}

void Regions::ReportMalloc(const HostCall& call) {
  const Range range = RangeAt(call[0], call[1]);
  if (!range.empty()) allocations_.Define(Add(call, kReported, range, true), range);
}

void Regions::ReportFree(const HostCall& call) { Remove(call, kReported, call[0]); }

}  // namespace npusan
