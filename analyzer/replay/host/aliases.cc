#include "analyzer/replay/host/aliases.h"

#include <algorithm>

namespace npusan {

void Aliases::Reserve(const HostCall& call) {
  const Range range = RangeAt(call[0], call[1]);
  if (range.empty()) return;
  allocations_.AddView(call, Buffer::Kind::kDevice, range);
  processes_[call.process].arenas.erase(range.begin);
}

void Aliases::ReleaseAddresses(const HostCall& call) { CloseView(call, call[0], false); }

void Aliases::AllocatePhysical(const HostCall& call, Buffer::Kind kind, uint32_t device) {
  Block& block = (processes_[call.process].handles[call[0]] = std::make_shared<Physical>())->block;
  block.kind = kind;
  block.range = {0, call[1]};
  block.allocated = call.site;
  block.caller = context_.caller;
  block.device = device;
  block.is_owned = true;
}

// Its mappings keep it alive.
void Aliases::FreePhysical(const HostCall& call) {
  processes_[call.process].handles.erase(call[0]);
}

void Aliases::ExportPhysical(const HostCall& call) {
  const auto& handles = processes_[call.process].handles;
  if (const auto found = handles.find(call[0]); found != handles.end()) {
    shared_[call[3]] = found->second;
  }
}

void Aliases::ImportPhysical(const HostCall& call) {
  const auto found = shared_.find(call[0]);
  processes_[call.process].handles[call[2]] =
      found != shared_.end() ? found->second : std::make_shared<Physical>();
}

void Aliases::GiveHome(const HostCall& call, const Block& view,
                       const std::shared_ptr<Physical>& physical, Range range) {
  const auto has_room = [&](Arena& arena) {
    const Range home = Shifted(range, arena.backing->shift);
    for (auto it = arena.tenants.lower_bound(home.end); it != arena.tenants.begin();) {
      const auto tenant = (--it)->second.lock();
      if (tenant != nullptr) return !tenant->home.Overlaps(home);
      it = arena.tenants.erase(it);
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
  physical->home = Shifted(range, arena->backing->shift);
  arena->tenants[physical->home.begin] = physical;
  // Memory that the trace did not allocate may hold anything.
  context_.Tell(physical->block.is_owned ? &Checker::OnRecycle : &Checker::OnUnseenWrite,
                *physical->backing, physical->home);
}

void Aliases::Map(const HostCall& call) {
  const Range range = RangeAt(call[0], call[1]);
  if (range.empty()) return;
  Process& process = processes_[call.process];
  Block* view = allocations_.MapOf(call.process).LiveBlockAt(range.begin);
  if (view == nullptr || !view->is_view || view->is_owned) {
    view = &allocations_.AddView(call, Buffer::Kind::kDevice, range);
  }
  std::shared_ptr<Physical>& physical = process.handles[call[3]];
  if (physical == nullptr) physical = std::make_shared<Physical>();
  const uint64_t start = range.begin - call[2];
  if (physical->backing == nullptr) {
    GiveHome(call, *view, physical, Span(RangeAt(start, physical->block.range.size()), range));
  }
  Mapping& mapping =
      allocations_.Map(call, *view, range, physical->backing, physical->home.begin - start);
  // An import names the device that uses it.
  const Caller* owner = physical->block.caller;
  if (owner != nullptr && owner->process == call.process) mapping.device = physical->block.device;
  process.mapped[range.begin] = physical;
  ++physical->mappings;
}

void Aliases::EndMapping(const HostCall& call, Mapping& mapping, bool has_twin) {
  mapping.freed = call.site;
  if (mapping.backing->freed != nullptr) return;
  Buffer shifted = mapping;
  shifted.range = Shifted(mapping.range, mapping.to_backing);
  shifted.shift = mapping.to_backing;
  // The history does not say which address an access went through, but a launch's arguments do.
  const auto used_it = [&](const TaskHistory::Entry& task) {
    if (task.caller->process != call.process) return false;
    return !has_twin || (task.launch != nullptr &&
                         std::ranges::any_of(task.launch->arguments, [&](const Argument& argument) {
                           return mapping.range.Contains(argument.address);
                         }));
  };
  history_.CheckFree(*mapping.backing, shifted.range, shifted, host_, used_it);
}

void Aliases::Unmap(const HostCall& call) {
  Block* view = allocations_.MapOf(call.process).LiveBlockAt(call[0]);
  auto mapped = processes_[call.process].mapped.extract(call[0]);
  Mapping* mapping = view == nullptr ? nullptr : Holding(view->mappings, call[0]);
  if (mapping == nullptr || mapped.empty()) return;
  Physical& physical = *mapped.mapped();
  EndMapping(call, *mapping, --physical.mappings != 0);
  if (physical.mappings == 0) {
    history_.Retire(*physical.backing, physical.home, *mapping, mapping->to_backing, true);
  }
}

void Aliases::SetAccess(const HostCall& call, uint32_t device, uint64_t flags) {
  const Range range = RangeAt(call[0], call[1]);
  Block* view = allocations_.MapOf(call.process).LiveBlockAt(range.begin);
  if (view == nullptr) return;
  for (auto it = FirstEndingAfter(view->mappings, range.begin);
       it != view->mappings.end() && it->first < range.end; ++it) {
    it->second.rights[device] = Rights::Of(flags, call.site);
  }
}

void Aliases::Export(const HostCall& call) {
  const Block* block = allocations_.MapOf(call.process).LiveBlockAt(call[0]);
  const Mapping* mapping = block == nullptr ? nullptr : Holding(block->mappings, call[0]);
  if (mapping == nullptr) return;
  exported_[call[2]] = {std::min(call[1], block->range.end - call[0]), mapping->backing,
                        call[0] + mapping->to_backing};
}

void Aliases::Import(const HostCall& call) {
  MemoryMap& memory = allocations_.MapOf(call.process);
  const auto found = exported_.find(call[1]);
  const Range range = RangeAt(call[0], found == exported_.end() ? 0 : found->second.bytes);
  // A process that imports its own memory may get the address that it has.
  if (const Block* own = memory.LiveBlockAt(call[0]); own != nullptr && own->is_owned) return;
  processes_[call.process].imports.emplace(call[1], call[0]);
  if (range.empty()) {
    memory.windows.insert(call[0]);
    return;
  }
  const Exported& exported = found->second;
  allocations_.Map(call, allocations_.AddView(call, exported.backing->kind, range), range,
                   exported.backing, exported.home - range.begin);
}

void Aliases::CloseKey(const HostCall& call) {
  const auto import = processes_[call.process].imports.extract(call[0]);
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

void Aliases::CloseView(const HostCall& call, uint64_t address, bool has_twin) {
  Block* view = allocations_.MapOf(call.process).LiveBlockAt(address);
  if (view == nullptr || !view->is_view || view->is_owned) return;
  for (auto& [start, mapping] : view->mappings) {
    if (mapping.freed == nullptr) EndMapping(call, mapping, has_twin);
  }
  allocations_.Release(call, *view, host_);
}

void Aliases::RegisterHost(const HostCall& call, uint64_t flags) {
  constexpr uint64_t kReadOnly = 0x8;
  const Range range = RangeAt(call[0], call[1]);
  if (range.empty()) return;
  Block& block = allocations_.Adopt(call, Buffer::Kind::kHost, range);
  if ((flags & kReadOnly) != 0 && block.range == range) block.rights = {true, false, call.site};
  processes_[call.process].registered[range.begin].range = Common(range, block.range);
}

void Aliases::AddDeviceAddress(const HostCall& call, uint64_t host_address,
                               uint64_t device_address) {
  Process& process = processes_[call.process];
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

void Aliases::UnregisterHost(const HostCall& call) {
  Process& process = processes_[call.process];
  process.registered.erase(call[0]);
  const auto alias = process.device_addresses.extract(call[0]);
  if (!alias.empty()) CloseView(call, alias.mapped(), true);
  Block* block = allocations_.MapOf(call.process).LiveBlockAt(call[0]);
  if (block == nullptr || block->range.begin != call[0]) return;
  block->rights = {};
  if (!block->is_owned) allocations_.Release(call, *block, host_);
}

void Aliases::ReportLeaks() {
  for (const auto& [id, process] : processes_) {
    for (const auto& [handle, physical] : process.handles) {
      const Block& block = physical->block;
      if (block.is_owned && block.caller->process == id && allocations_.IsLeak(block)) {
        allocations_.ReportLeak(block);
      }
    }
  }
}

}  // namespace npusan
