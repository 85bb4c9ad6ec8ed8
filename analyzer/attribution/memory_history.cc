#include "analyzer/attribution/memory_history.h"

#include <algorithm>
#include <stdexcept>

#include "analyzer/text.h"
#include "common/host/aten_mark.h"

namespace npusan {

void MemoryHistory::Follow(const HostEvent& event) {
  const uint32_t process = event.call.process;
  if (event.As<HostEvent::Called>()) {
    now_ = event.call.index;
    task_ = {};
    if (const auto note = event.call.As<calls::OperatorTensorNote>()) {
      Use(process, note->memory, false);
    }
    return;
  }
  AddressSpace& space = processes_[process];
  event.Match(
      [&](const HostEvent::Submitted& task) { task_ = task; },
      [&](const HostEvent::Launched& launch) {
        for (const Argument& argument : launch.arguments) Use(process, argument.address, true);
        ++heaps[HeapOf(process, task_.device)].launches;
      },
      [&](const HostEvent::Copied& copy) {
        Use(process, copy.target.base, false);
        if (copy.source) Use(process, copy.source->base, false);
      },
      [&](const HostEvent::Marked& marked) {
        const auto mark = AtenMark::Parse(marked.message);
        if (mark && mark->kind == AtenMark::Kind::kTensor) Use(process, mark->address(), false);
      },
      [&](const HostEvent::Allocated& block) { Allocate(event.call, block); },
      [&](const HostEvent::Freed& block) {
        if (!block.is_physical) {
          Free(space, block.kind == Buffer::Kind::kRegion ? block.domain : kAllocated,
               block.address);
        } else if (const auto physical = space.physical.extract(block.address)) {
          End(physical.mapped(), true);
        }
      },
      [&](const HostEvent::Mapped& mapping) {
        if (!mapping.physical || !space.physical.contains(*mapping.physical)) return;
        const uint32_t index = space.physical[*mapping.physical];
        live_.at(index).range = {mapping.range.begin, mapping.range.begin + blocks[index].bytes};
        space.layers[kAllocated][mapping.range.begin] = index;
      },
      [&](const HostEvent::Unmapped& mapping) { space.layers[kAllocated].erase(mapping.address); },
      [&](const HostEvent::HeapRegistered& heap) {
        const LiveBlock* block = BlockAt(process, heap.address, false);
        if (block != nullptr) blocks[block->index].is_pool = true;
      },
      [&](const HostEvent::HeapUnregistered& heap) {
        EndWithin(space.layers[heap.domain], heap.range, 0);
      },
      [&](const HostEvent::DeviceClosed& closed) { Close(space, closed.device); });
}

void MemoryHistory::Finish() {
  for (const auto& [index, block] : live_) KeepWaits(block);
  for (Heap& heap : heaps) {
    for (auto& waits : heap.waits) std::ranges::sort(waits, {}, &Wait::block);
  }
}

uint32_t MemoryHistory::HeapOf(uint32_t process, uint32_t device) {
  // Each heap's report lists all steps of its process.
  constexpr size_t kMostDevices = 128;
  std::map<uint32_t, uint32_t>& own = processes_[process].heaps;
  const auto [found, is_new] = own.try_emplace(device, heaps.size());
  if (own.size() > kMostDevices) {
    throw std::length_error(Cat("process ", process, " uses more than ", kMostDevices, " devices"));
  }
  if (is_new) heaps.push_back({process, device});
  return found->second;
}

uint32_t MemoryHistory::PoolOf(const HostEvent::Allocated& block) {
  if (block.kind != Buffer::Kind::kRegion) return 0;
  const std::string_view name = block.domain == HostEvent::kReportedDomain ? "reported blocks"
                                : block.domain_name.empty() ? "the global mstx domain"
                                                            : block.domain_name;
  const auto [found, is_new] = pool_of_name_.try_emplace(name, pools.size());
  if (is_new) pools.push_back(name);
  return found->second;
}

void MemoryHistory::Allocate(const HostCall& call, const HostEvent::Allocated& allocated) {
  if (allocated.kind == Buffer::Kind::kHost) return;
  AddressSpace& space = processes_[call.process];
  const bool is_region = allocated.kind == Buffer::Kind::kRegion;
  const uint64_t layer = is_region ? allocated.domain : kAllocated;
  const uint64_t start = allocated.is_physical ? 0 : allocated.address;
  const Range range{start, start + std::min(allocated.bytes, UINT64_MAX - start)};
  // What still starts there was freed by a call that the hooks missed.
  if (!allocated.is_physical) Free(space, layer, start);
  const uint32_t index = blocks.size();
  const uint32_t heap_index =
      HeapOf(call.process,
             allocated.is_pooled ? MarkPools(space, range, allocated.device) : allocated.device);
  Heap& heap = heaps[heap_index];
  blocks.push_back({.bytes = range.size(),
                    .site = call.site,
                    .born = call.index,
                    .pool = PoolOf(allocated),
                    .is_view = is_region && !allocated.is_pooled});
  live_.try_emplace(index, LiveBlock{index, range, layer, heap_index, heap.launches, heap.frees});
  (allocated.is_physical ? space.physical[allocated.address] : space.layers[layer][start]) = index;
  ++heap.allocations;
  heap.changes.push_back({now_, index, true});
}

// A region may lie across several mappings of physical memory.
uint32_t MemoryHistory::MarkPools(AddressSpace& space, Range region, uint32_t device) {
  for (const auto& [layer, starts] : space.layers) {
    auto outer = starts.upper_bound(region.begin);
    if (outer != starts.begin()) --outer;
    for (; outer != starts.end() && outer->first < region.end; ++outer) {
      const auto found = live_.find(outer->second);
      if (found == live_.end()) continue;
      const Range range = found->second.range;
      if (layer == kAllocated ? !range.Overlaps(region) : !range.Contains(region)) continue;
      blocks[outer->second].is_pool = true;
      device = heaps[found->second.heap].device;
    }
  }
  return device;
}

void MemoryHistory::Free(AddressSpace& space, uint64_t layer, uint64_t address) {
  const auto block = space.layers[layer].extract(address);
  if (block.empty()) return;
  const uint32_t index = block.mapped();
  End(index, true);
  if (!blocks[index].is_pool) return;
  for (auto& [other, starts] : space.layers) {
    if (other != kAllocated) EndWithin(starts, {address, address + blocks[index].bytes}, index);
  }
}

void MemoryHistory::EndWithin(Starts& starts, Range range, uint32_t oldest) {
  for (auto it = starts.lower_bound(range.begin); it != starts.end() && it->first < range.end;) {
    const bool ends = it->second >= oldest;
    if (ends) End(it->second, false);
    it = ends ? starts.erase(it) : std::next(it);
  }
}

void MemoryHistory::End(uint32_t index, bool is_free) {
  auto live = live_.extract(index);
  if (live.empty()) return;
  LiveBlock& block = live.mapped();
  Heap& heap = heaps[block.heap];
  blocks[index].was_freed = is_free;
  heap.changes.push_back({now_, index, false});
  if (blocks[index].is_view) return;
  ++heap.frees;
  if (is_free && block.last_use != kNowhere && heap.allocations > block.allocations) {
    block.waits[Wait::kLate] = {index, block.last_use, now_,
                                heap.launches - std::min(block.launches, heap.launches)};
  }
  KeepWaits(block);
}

void MemoryHistory::KeepWaits(const LiveBlock& block) {
  // A graph uses its blocks whenever it runs.
  if (!idle_launches_ || block.is_in_graph || !blocks[block.index].is_in_use()) return;
  for (const auto kind : {Wait::kEarly, Wait::kIdle, Wait::kLate}) {
    if (block.waits[kind].launches > (kind == Wait::kIdle ? *idle_launches_ : 0)) {
      heaps[block.heap].waits[kind].push_back(block.waits[kind]);
    }
  }
}

void MemoryHistory::Close(AddressSpace& space, uint32_t device) {
  const auto close = [&](const auto& entry) {
    const auto block = live_.find(entry.second);
    if (block != live_.end() && heaps[block->second.heap].device == device)
      End(entry.second, false);
    return !live_.contains(entry.second);
  };
  // Regions come first, so that no more is ever in use than is reserved.
  for (auto& [layer, starts] : space.layers) absl::erase_if(starts, close);
  std::erase_if(space.physical, close);
}

void MemoryHistory::Use(uint32_t process, uint64_t address, bool is_launch) {
  LiveBlock* block = BlockAt(process, address, false);
  if (block == nullptr) return;
  const uint32_t index = block->index;
  const Heap& heap = heaps[block->heap];
  // A block may be several arguments of one launch, whose count it has taken already.
  const uint32_t launches = heap.launches - std::min(block->launches, heap.launches);
  if (block->last_use == kNowhere) {
    if (heap.frees > block->frees) {
      block->waits[Wait::kEarly] = {index, blocks[index].born, now_, launches};
    }
  } else if (launches > block->waits[Wait::kIdle].launches) {
    block->waits[Wait::kIdle] = {index, block->last_use, now_, launches};
  }
  block->last_use = now_;
  block->launches = heap.launches + (is_launch ? 1 : 0);
  block->allocations = heap.allocations;
  block->is_in_graph |= task_.graph != 0;
  if (!is_launch) return;
  blocks[index].first_launch = std::min(blocks[index].first_launch, now_);
  block->is_divided =
      block->is_divided || (address != block->range.begin &&
                            !processes_[process].layers[block->layer].contains(address));
}

MemoryHistory::LiveBlock* MemoryHistory::BlockAt(uint32_t process, uint64_t address,
                                                 bool with_views) {
  LiveBlock* smallest = nullptr;
  for (const auto& [layer, starts] : processes_[process].layers) {
    auto start = starts.upper_bound(address);
    if (start == starts.begin()) continue;
    // Physical memory may be mapped at several starts, and stay so when it is freed.
    const auto found = live_.find((--start)->second);
    if (found == live_.end()) continue;
    LiveBlock& block = found->second;
    if (address - start->first >= block.range.size()) continue;
    if (!with_views && blocks[block.index].is_view) continue;
    if (smallest == nullptr || block.range.size() < smallest->range.size()) smallest = &block;
  }
  return smallest;
}

}  // namespace npusan
