#include "analyzer/replay/host/memory/aliases.h"

#include <algorithm>

namespace npusan {

void Aliases::Reserve(const HostCall& call, Range range) {
  if (range.empty()) return;
  allocations_.AddView(call, Buffer::Kind::kDevice, range);
  processes_[call.process].arenas.erase(range.begin);
}

std::shared_ptr<Aliases::Physical>& Aliases::PhysicalOf(const HostCall& call, uint64_t handle) {
  std::shared_ptr<Physical>& physical = processes_[call.process].handles[handle];
  if (physical == nullptr) physical = std::make_shared<Physical>(Physical{call.index});
  return physical;
}

void Aliases::AllocatePhysical(const HostCall& call, const Allocation& allocation,
                               Buffer::Kind kind, uint32_t device) {
  FreePhysical(call, allocation.address);
  Block& block = PhysicalOf(call, allocation.address)->block;
  block.kind = kind;
  block.range = {0, allocation.bytes};
  block.call = call.index;
  block.allocated = call.site;
  block.caller = context_.caller;
  block.device = device;
  block.is_owned = true;
}

// Its mappings keep it alive.
void Aliases::FreePhysical(const HostCall& call, uint64_t handle) {
  processes_[call.process].handles.erase(handle);
}

void Aliases::ExportPhysical(const HostCall& call, calls::aclrtMemExportToShareableHandle row) {
  shared_[row.key] = PhysicalOf(call, row.physical);
  Publish(context_, call, HostEvent::Shared{shared_[row.key]->number});
}

void Aliases::ImportPhysical(const HostCall& call, calls::aclrtMemImportFromShareableHandle row) {
  const auto found = shared_.find(row.key);
  processes_[call.process].handles[row.physical] = found != shared_.end() ? found->second : nullptr;
  Publish(context_, call, HostEvent::Shared{PhysicalOf(call, row.physical)->number});
}

void Aliases::AssignBacking(const HostCall& call, const Block& view,
                            const std::shared_ptr<Physical>& physical, Range range) {
  const auto has_room = [&](Arena& arena) {
    const Range backed = Shifted(range, arena.backing->shift);
    for (auto it = arena.pieces.lower_bound(backed.end); it != arena.pieces.begin();) {
      const auto piece = (--it)->second.lock();
      if (piece != nullptr) return !piece->backed.Overlaps(backed);
      it = arena.pieces.erase(it);
    }
    return true;
  };
  std::vector<Arena>& arenas = processes_[call.process].arenas[view.range.begin];
  auto arena = std::ranges::find_if(arenas, [&](Arena& other) {
    return other.backing->kind == physical->block.kind && has_room(other);
  });
  if (arena == arenas.end()) {
    arena = arenas.insert(arena, {allocations_.NewBacking(call, physical->block.kind, view.range)});
  }
  physical->backing = arena->backing;
  physical->backed = Shifted(range, arena->backing->shift);
  arena->pieces[physical->backed.begin] = physical;
  // Memory that the trace did not allocate may hold anything.
  context_.Tell(physical->block.is_owned ? &Checker::OnRecycle : &Checker::OnUnseenWrite,
                *physical->backing, physical->backed);
}

void Aliases::Map(const HostCall& call, calls::aclrtMapMem row) {
  const Range range = RangeAt(row.memory, row.bytes);
  if (range.empty()) return;
  AddressSpace& process = processes_[call.process];
  Block* view = allocations_.MapOf(call.process).LiveBlockAt(range.begin);
  if (view == nullptr || !view->is_view || view->is_owned) {
    view = &allocations_.AddView(call, Buffer::Kind::kDevice, range);
  }
  const std::shared_ptr<Physical> physical = PhysicalOf(call, row.physical);
  Publish(context_, call, HostEvent::Mapped{range, physical->number, row.offset, row.physical});
  const uint64_t start = range.begin - row.offset;
  if (physical->backing == nullptr) {
    AssignBacking(call, *view, physical, Span(RangeAt(start, physical->block.range.size()), range));
  }
  Mapping& mapping =
      allocations_.Map(call, *view, range, physical->backing, physical->backed.begin - start);
  // An import names the device that uses it.
  const Caller* owner = physical->block.caller;
  if (owner != nullptr && owner->process == call.process) mapping.device = physical->block.device;
  process.mapped[range.begin] = physical;
  ++physical->mappings;
}

void Aliases::EndMapping(const HostCall& call, Mapping& mapping, bool has_alias) {
  mapping.freed = call.site;
  if (mapping.backing->freed != nullptr) return;
  Buffer shifted = mapping;
  shifted.range = Shifted(mapping.range, mapping.to_backing);
  shifted.shift = mapping.to_backing;
  // The history does not say which address an access went through, but a launch's arguments do.
  const auto used_it = [&](const TaskHistory::Entry& task) {
    if (task.caller->process != call.process) return false;
    return !has_alias || (task.launch != 0 &&
                          std::ranges::any_of(context_.launches.At(task.launch).arguments,
                                              [&](const Argument& argument) {
                                                return mapping.range.Contains(argument.address);
                                              }));
  };
  history_.CheckFree(*mapping.backing, shifted.range, shifted, host_, used_it);
}

void Aliases::Unmap(const HostCall& call, uint64_t address) {
  Block* view = allocations_.MapOf(call.process).LiveBlockAt(address);
  auto mapped = processes_[call.process].mapped.extract(address);
  Mapping* mapping = view == nullptr ? nullptr : Holding(view->mappings, address);
  if (mapping == nullptr || mapped.empty()) return;
  Publish(context_, call, HostEvent::Unmapped{address});
  Physical& physical = *mapped.mapped();
  EndMapping(call, *mapping, --physical.mappings != 0);
  if (physical.mappings == 0) {
    history_.Retire(*physical.backing, physical.backed, *mapping, mapping->to_backing, true);
  }
}

void Aliases::SetAccess(const HostCall& call, Range range, uint32_t device, uint64_t flags) {
  Block* view = allocations_.MapOf(call.process).LiveBlockAt(range.begin);
  if (view == nullptr) return;
  for (auto it = FirstEndingAfter(view->mappings, range.begin);
       it != view->mappings.end() && it->first < range.end; ++it) {
    it->second.rights[device] = Rights::Of(flags, call.site);
  }
}

void Aliases::Export(const HostCall& call, calls::aclrtIpcMemGetExportKey row) {
  const Block* block = allocations_.MapOf(call.process).LiveBlockAt(row.memory);
  const Mapping* mapping = block == nullptr ? nullptr : Holding(block->mappings, row.memory);
  if (mapping == nullptr) return;
  exported_[row.key] = {std::min(row.bytes, block->range.end - row.memory), mapping->backing,
                        row.memory + mapping->to_backing, call.index};
  Publish(context_, call, HostEvent::Mapped{RangeAt(row.memory, row.bytes), call.index});
  Publish(context_, call, HostEvent::Shared{call.index});
}

void Aliases::Import(const HostCall& call, calls::aclrtIpcMemImportByKey row) {
  MemoryMap& memory = allocations_.MapOf(call.process);
  const auto found = exported_.find(row.key);
  const Range range = RangeAt(row.memory, found == exported_.end() ? 0 : found->second.bytes);
  // A process that imports its own memory may get the address that it has.
  if (const Block* own = memory.LiveBlockAt(row.memory); own != nullptr && own->is_owned) return;
  processes_[call.process].imports.emplace(row.key, row.memory);
  if (range.empty()) {
    memory.windows.insert(row.memory);
    return;
  }
  const Exported& exported = found->second;
  Publish(context_, call, HostEvent::Mapped{range, exported.number});
  allocations_.Map(call, allocations_.AddView(call, exported.backing->kind, range), range,
                   exported.backing, exported.backed - range.begin);
}

void Aliases::CloseKey(const HostCall& call, uint64_t key) {
  const auto import = processes_[call.process].imports.extract(key);
  if (!import.empty()) CloseImport(call, import.mapped());
}

void Aliases::CloseImport(const HostCall& call, uint64_t address) {
  std::erase_if(processes_[call.process].imports,
                [&](const auto& import) { return import.second == address; });
  MemoryMap& memory = allocations_.MapOf(call.process);
  if (memory.windows.erase(address) != 0) return;
  const Block* view = memory.LiveBlockAt(address);
  const Mapping* mapping = view == nullptr ? nullptr : Holding(view->mappings, address);
  CloseView(call, address, mapping != nullptr && mapping->backing->caller->process == call.process);
}

void Aliases::CloseView(const HostCall& call, uint64_t address, bool has_alias) {
  Block* view = allocations_.MapOf(call.process).LiveBlockAt(address);
  if (view == nullptr || !view->is_view || view->is_owned) return;
  Publish(context_, call, HostEvent::Unmapped{address});
  for (auto& [start, mapping] : view->mappings) {
    if (mapping.freed == nullptr) EndMapping(call, mapping, has_alias);
  }
  allocations_.Release(call, *view, host_);
}

void Aliases::RegisterHost(const HostCall& call, Range range, uint64_t flags) {
  constexpr uint64_t kReadOnly = 0x8;
  if (range.empty()) return;
  Block& block = allocations_.Adopt(call, Buffer::Kind::kHost, range);
  if ((flags & kReadOnly) != 0 && block.range == range) block.rights = {true, false, call.site};
  processes_[call.process].registered[range.begin].range = Common(range, block.range);
}

void Aliases::AddDeviceAddress(const HostCall& call, uint64_t host_address,
                               uint64_t device_address) {
  AddressSpace& process = processes_[call.process];
  MemoryMap& memory = allocations_.MapOf(call.process);
  const Block* block = memory.LiveBlockAt(host_address);
  if (block == nullptr || block->is_view || memory.LiveBlockAt(device_address) != nullptr) return;
  const Buffer* registered = Holding(process.registered, host_address);
  const Range host = registered != nullptr ? registered->range : block->range;
  const Range range = Shifted(host, device_address - host_address);
  if (range.empty()) return;
  const auto backing = memory.Share(*block);
  Block& view = allocations_.AddView(call, Buffer::Kind::kHost, range);
  view.rights = backing->rights;
  allocations_.Map(call, view, range, backing, host.begin - range.begin);
  process.device_addresses[host.begin] = range.begin;
}

void Aliases::UnregisterHost(const HostCall& call, uint64_t address) {
  AddressSpace& process = processes_[call.process];
  process.registered.erase(address);
  const auto alias = process.device_addresses.extract(address);
  if (!alias.empty()) CloseView(call, alias.mapped(), true);
  Block* block = allocations_.MapOf(call.process).LiveBlockAt(address);
  if (block == nullptr || block->range.begin != address) return;
  block->rights = {};
  if (!block->is_owned) allocations_.Release(call, *block, host_);
}

void Aliases::ReportLeaks() {
  for (const auto& [id, process] : processes_) {
    // An allocator's expandable segment keeps its physical memory like any pool.
    std::set<const Physical*> pooled;
    for (const auto& [address, physical] : process.mapped) {
      const Block* view = allocations_.MapOf(id).LiveBlockAt(address);
      if (view != nullptr &&
          std::ranges::count(view->layers, true, &RegionLayer::is_allocators) != 0) {
        pooled.insert(physical.get());
      }
    }
    for (const auto& [handle, physical] : process.handles) {
      const Block& block = physical->block;
      if (block.is_owned && block.caller->process == id && !pooled.contains(physical.get()) &&
          Allocations::IsLeak(block)) {
        allocations_.ReportLeak(block);
      }
    }
  }
}

}  // namespace npusan
