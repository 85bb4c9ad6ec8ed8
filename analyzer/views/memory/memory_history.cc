#include "analyzer/views/memory/memory_history.h"

#include <algorithm>
#include <stdexcept>

#include "analyzer/text.h"
#include "common/host/aten_mark.h"

namespace npusan {
namespace {

Range Sized(uint64_t address, uint64_t bytes) {
  return {address, address + std::min(bytes, UINT64_MAX - address)};
}

}  // namespace

void MemoryHistory::Advance(size_t end) {
  for (; now_ < end; ++now_) {
    const HostCall& call = trace_.calls()[now_];
    if (call.site->call != nullptr) Follow(call);
    // An allocation counts from its return: until then another thread may free the same address.
    const uint64_t next =
        now_ + 1 < trace_.calls().size() ? trace_.calls()[now_ + 1].entry_number() : UINT64_MAX;
    for (auto first = unreturned_.begin(); first != unreturned_.end() && first->first <= next;
         first = unreturned_.erase(first)) {
      Allocate(first->second);
    }
  }
}

void MemoryHistory::Follow(const HostCall& call) {
  constexpr uint64_t kDeviceLocation = 1;
  const std::optional<uint32_t> closed = state_.Follow(call);
  if (call.status() != 0) return;
  Process& process = processes_[call.process];
  if (closed) return Close(process, *closed);
  const auto allocate_on = [&](uint32_t device) {
    unreturned_.emplace(call.return_number(), Allocation{now_, device});
  };
  switch (call.site->call->call) {
    case Call::aclrtMalloc:
    case Call::aclrtMallocAlign32:
      return allocate_on(state_.device());
    case Call::aclrtMemPoolMallocAsync:
      return allocate_on(state_.DeviceOfStream(call[3]));
    case Call::aclrtMallocPhysical:
      if (call.list.size() < 2) return allocate_on(state_.device());
      if (call.list[0] != kDeviceLocation) return;
      return allocate_on(state_.MachineDevice(call.list[1]));
    case Call::aclrtFree:
    case Call::aclrtFreeWithDevSync:
    case Call::aclrtMemPoolFreeAsync:
      return Free(process.layers[kAllocated], call[0]);
    case Call::aclrtFreePhysical:
      if (const auto block = process.physical.extract(call[0])) End(block.mapped(), true);
      return;
    case Call::aclrtMapMem:
      if (const auto block = process.physical.find(call[3]); block != process.physical.end()) {
        Range& range = blocks[block->second].range;
        const uint64_t bytes = range.size();
        range = {call[0], call[0] + bytes};
        process.layers[kAllocated].live[call[0]] = block->second;
      }
      return;
    case Call::aclrtUnmapMem:
      process.layers[kAllocated].live.erase(call[0]);
      return;
    case Call::aclrtLaunchKernelWithHostArgs:
      // The addresses follow the kernel's id, up to a 0.
      for (size_t i = 1; i < call.list.size() && call.list[i] != 0; ++i) {
        Use(call.process, call.list[i], true);
      }
      ++heaps[HeapOf(call.process, state_.DeviceOfStream(call[2]))].launches;
      return;
    case Call::mstxDomainMarkA:
      if (const auto mark = AtenMark::Parse(TextOf(trace_, call[1]))) {
        if (mark->kind == AtenMark::Kind::kTensor) Use(call.process, mark->address(), false);
      }
      return;
    case Call::OperatorTensorNote:
      return Use(call.process, call[0], false);
    default:
      FindTransferred(call, transferred_);
      for (const Range& range : transferred_.targets) Use(call.process, range.begin, false);
      for (const Range& range : transferred_.sources) Use(call.process, range.begin, false);
      FollowRegions(call, process);
  }
}

void MemoryHistory::FollowRegions(const HostCall& call, Process& process) {
  switch (call.site->call->call) {
    case Call::mstxDomainCreateA:
      process.layers[call[0]].name = TextOf(trace_, call[1]);
      return;
    case Call::mstxMemHeapRegister: {
      Layer& layer = process.layers[call[0]];
      if (!IsAllocatorDomain(layer.name)) layer.heap_ends[call[1]] = Sized(call[1], call[2]).end;
      if (Block* block = BlockAt(call.process, call[1], false)) block->is_pool = true;
      return;
    }
    case Call::mstxMemHeapUnregister: {
      Layer& layer = process.layers[call[0]];
      const auto heap = layer.heap_ends.extract(call[1]);
      // Its regions go with it, though nobody gave them back.
      for (auto region = layer.live.lower_bound(call[1]);
           heap && region != layer.live.end() && region->first < heap.mapped();
           region = layer.live.erase(region)) {
        End(region->second, false);
      }
      return;
    }
    case Call::mstxMemRegionsRegister:
      for (auto rest = call.list; rest.size() >= 3; rest = rest.subspan(3)) {
        const Layer& layer = process.layers[call[0]];
        const auto heap = layer.heap_ends.upper_bound(rest[0]);
        AddRegion(call[0], Sized(rest[0], rest[1]), state_.MachineDevice(rest[2]),
                  IsAllocatorDomain(layer.name) ||
                      (heap != layer.heap_ends.begin() && std::prev(heap)->second > rest[0]));
      }
      return;
    case Call::mstxMemRegionsUnregister:
      for (const uint64_t address : call.list) Free(process.layers[call[0]], address);
      return;
    case Call::__sanitizer_report_malloc:
      return AddRegion(kReported, Sized(call[0], call[1]), state_.device(), true);
    case Call::__sanitizer_report_free:
      return Free(process.layers[kReported], call[0]);
    default:
      return;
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

uint32_t MemoryHistory::Add(uint32_t call, uint64_t layer, Range range, uint32_t device) {
  const uint32_t index = blocks.size(), heap_index = HeapOf(trace_.calls()[call].process, device);
  Heap& heap = heaps[heap_index];
  blocks.push_back({.range = range,
                    .layer = layer,
                    .heap = heap_index,
                    .born = call,
                    .launches = heap.launches,
                    .frees = heap.frees});
  ++heap.allocations;
  heap.changes.push_back({now_, index, true});
  return index;
}

void MemoryHistory::Allocate(Allocation allocation) {
  const HostCall& call = trace_.calls()[allocation.call];
  Process& process = processes_[call.process];
  if (call.site->call->call == Call::aclrtMallocPhysical) {
    process.physical[call[0]] = Add(allocation.call, kAllocated, {0, call[1]}, allocation.device);
    return;
  }
  Layer& layer = process.layers[kAllocated];
  Free(layer, call[0]);  // By a call that the hooks missed.
  layer.live[call[0]] =
      Add(allocation.call, kAllocated, Sized(call[0], call[1]), allocation.device);
}

void MemoryHistory::AddRegion(uint64_t layer, Range range, uint32_t device, bool is_pooled) {
  if (range.empty()) return;
  Process& process = processes_[trace_.calls()[now_].process];
  Free(process.layers[layer], range.begin);
  // What it lies in is a pool, and that may be several mappings of physical memory.
  for (auto& [id, other] : process.layers) {
    if (!is_pooled) break;
    auto outer = other.live.upper_bound(range.begin);
    if (outer != other.live.begin()) --outer;
    for (; outer != other.live.end() && outer->first < range.end; ++outer) {
      Block& block = blocks[outer->second];
      if (id == kAllocated ? !block.range.Overlaps(range) : !block.range.Contains(range)) continue;
      block.is_pool = true;
      device = heaps[block.heap].device;
    }
  }
  const uint32_t block = process.layers[layer].live[range.begin] = Add(now_, layer, range, device);
  blocks[block].is_view = !is_pooled;
}

void MemoryHistory::Free(Layer& layer, uint64_t address) {
  const auto found = layer.live.find(address);
  if (found == layer.live.end()) return;
  const uint32_t index = found->second;
  layer.live.erase(found);
  End(index, true);
  const Block& freed = blocks[index];
  if (!freed.is_pool) return;
  for (auto& [id, other] : processes_[heaps[freed.heap].process].layers) {
    if (id == kAllocated) continue;
    for (auto inner = other.live.lower_bound(freed.range.begin);
         inner != other.live.end() && inner->first < freed.range.end;) {
      const bool is_inner = inner->second > index;
      if (is_inner) End(inner->second, false);
      inner = is_inner ? other.live.erase(inner) : std::next(inner);
    }
  }
}

void MemoryHistory::End(uint32_t index, bool is_free) {
  Block& block = blocks[index];
  if (block.died != kNowhere) return;
  Heap& heap = heaps[block.heap];
  block.died = now_;
  block.was_freed = is_free;
  heap.changes.push_back({now_, index, false});
  if (block.is_view) return;
  ++heap.frees;
  if (is_free && block.last_use != kNowhere && heap.allocations > block.allocations) {
    block.waits[Block::kLate] = {block.last_use, now_,
                                 heap.launches - std::min(block.launches, heap.launches)};
  }
}

void MemoryHistory::Close(Process& process, uint32_t device) {
  const auto close = [&](const auto& entry) {
    const bool is_there = heaps[blocks[entry.second].heap].device == device;
    if (is_there) End(entry.second, false);
    return is_there;
  };
  // Regions come first, so that no more is ever in use than is reserved.
  for (auto& [id, layer] : process.layers) absl::erase_if(layer.live, close);
  std::vector<std::pair<uint64_t, uint32_t>> physical(process.physical.begin(),
                                                      process.physical.end());
  std::ranges::sort(physical);
  for (const auto& entry : physical) {
    if (close(entry)) process.physical.erase(entry.first);
  }
}

void MemoryHistory::Use(uint32_t process, uint64_t address, bool is_launch) {
  Block* block = BlockAt(process, address, false);
  if (block == nullptr) return;
  const Heap& heap = heaps[block->heap];
  // A block may be several arguments of one launch, whose count it has taken already.
  const uint32_t launches = heap.launches - std::min(block->launches, heap.launches);
  if (block->last_use == kNowhere) {
    if (heap.frees > block->frees) block->waits[Block::kEarly] = {block->born, now_, launches};
  } else if (launches > block->waits[Block::kIdle].launches) {
    block->waits[Block::kIdle] = {block->last_use, now_, launches};
  }
  block->last_use = now_;
  block->launches = heap.launches + (is_launch ? 1 : 0);
  block->allocations = heap.allocations;
  block->is_in_graph |= state_.is_capturing();
  if (!is_launch) return;
  block->first_launch = std::min(block->first_launch, now_);
  block->is_divided =
      block->is_divided || (address != block->range.begin &&
                            !processes_[process].layers[block->layer].live.contains(address));
}

MemoryHistory::Block* MemoryHistory::BlockAt(uint32_t process, uint64_t address, bool with_views) {
  Block* smallest = nullptr;
  for (const auto& [id, layer] : processes_[process].layers) {
    auto found = layer.live.upper_bound(address);
    if (found == layer.live.begin()) continue;
    // Physical memory may be mapped at several starts.
    Block& block = blocks[(--found)->second];
    if (address - found->first >= block.range.size() || block.died != kNowhere ||
        (block.is_view && !with_views))
      continue;
    if (smallest == nullptr || block.range.size() < smallest->range.size()) smallest = &block;
  }
  return smallest;
}

std::string_view MemoryHistory::PoolOf(const Block& block) const {
  if (block.layer == kAllocated) return "the runtime";
  if (block.layer == kReported) return "reported blocks";
  const std::string_view name =
      processes_.at(heaps[block.heap].process).layers.at(block.layer).name;
  return name.empty() ? "the global mstx domain" : name;
}

}  // namespace npusan
