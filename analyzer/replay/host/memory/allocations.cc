#include "analyzer/replay/host/memory/allocations.h"

#include <algorithm>

namespace npusan {

void Allocations::ExpectExport(uint32_t process, uint64_t address) {
  processes_[process].exported.insert(address);
}

void Allocations::NotePool(uint32_t process, std::string_view framework) {
  processes_[process].framework = framework;
}

std::shared_ptr<Block> Allocations::NewBlock(const HostCall& call, Buffer::Kind kind, Range range) {
  auto block = std::make_shared<Block>();
  block->kind = kind;
  block->range = range;
  block->allocated = call.site;
  block->caller = context_.caller;
  block->call = context_.call;
  ++changes_;
  return block;
}

void Allocations::Open(Block& block) {
  if (free_indices_.empty()) free_indices_.push_back(indices_++);
  block.index = free_indices_.back();
  free_indices_.pop_back();
  block.history = std::make_unique<BlockHistory>();
  context_.Tell(&Checker::OnAllocate, block);
}

void Allocations::Close(Block& block, const Site* site, const Agent* agent) {
  block.freed = site;
  if (agent != nullptr) history_.CheckFree(block, block.range, block, *agent);
  context_.Tell(&Checker::OnFree, block);
  free_indices_.push_back(block.index);
  block.history.reset();
}

std::shared_ptr<Block> Allocations::NewBacking(const HostCall& call, Buffer::Kind kind,
                                               Range range) {
  // Addresses have 48 bits. Two backings clash only if both their tags and addresses are equal.
  constexpr uint64_t kTags = 0x7fff;
  const uint64_t tag = (backings_++ % kTags + 1) << 48;
  auto backing = NewBlock(call, kind, Shifted(range, tag));
  backing->shift = tag;
  Open(*backing);
  return backing;
}

Block& Allocations::AddView(const HostCall& call, Buffer::Kind kind, Range range) {
  Heap& process = processes_[call.process];
  Block& view = process.memory.Add(NewBlock(call, kind, range));
  view.is_pool = kind == Buffer::Kind::kDevice && !process.framework.empty();
  view.is_view = true;
  return view;
}

Mapping& Allocations::Map(const HostCall& call, Block& view, Range range,
                          std::shared_ptr<Block> backing, uint64_t to_backing) {
  ++changes_;
  EraseOverlapping(view.mappings, range);
  const Buffer buffer{backing->kind, range, 0, call.site};
  return view.mappings[range.begin] = {buffer, std::move(backing), to_backing};
}

Block* Allocations::Allocate(const HostCall& call, Buffer::Kind kind, Range range,
                             uint32_t device) {
  if (range.empty()) return nullptr;
  Heap& process = processes_[call.process];
  Block& block = process.memory.Add(NewBlock(call, kind, range));
  block.is_owned = true;
  block.is_pool = kind == Buffer::Kind::kDevice && !process.framework.empty();
  block.device = device;
  const auto exported = process.exported.lower_bound(range.begin);
  block.is_view = exported != process.exported.end() && *exported < range.end;
  if (block.is_view) {
    const auto backing = NewBacking(call, kind, range);
    Map(call, block, range, backing, backing->shift).device = device;
  } else {
    Open(block);
  }
  return &block;
}

Block& Allocations::Adopt(const HostCall& call, Buffer::Kind kind, Range range) {
  MemoryMap& memory = MapOf(call.process);
  if (Block* known = memory.LiveBlockAt(range.begin)) return *known;
  for (auto it = memory.blocks().upper_bound(range.begin);
       it != memory.blocks().end() && it->first < range.end; ++it) {
    if (it->second->freed == nullptr) range.end = it->first;
  }
  Block& block = memory.Add(NewBlock(call, kind, range));
  Open(block);
  Define(block, range);
  return block;
}

bool Allocations::Free(const HostCall& call, Buffer::Kind kind, uint64_t address,
                       const Agent& agent) {
  Heap& process = processes_[call.process];
  Block* block = process.memory.BlockAt(address);
  const bool succeeded = call.status() == 0;
  if (block != nullptr && block->freed == nullptr && block->range.begin == address &&
      block->kind == kind && (block->is_owned || !block->is_view)) {
    if (succeeded) Release(call, *block, &agent);
    return true;
  }
  // If the runtime took it, an allocation that has no hook made it, or it outlived the reset.
  if (succeeded && (block == nullptr || std::erase_if(process.reclaimed, [&](const auto& taken) {
                                          return taken.get() == block &&
                                                 taken->range.begin == address;
                                        }) != 0)) {
    return true;
  }
  context_.Tell(&Checker::OnInvalidFree, *call.site, address, static_cast<const Buffer*>(block));
  return false;
}

void Allocations::Release(const HostCall& call, Block& block, const Agent& agent) {
  Release(call, block, &agent);
}

void Allocations::Release(const HostCall& call, Block& block, const Agent* agent) {
  if (!block.is_view) {
    Close(block, call.site, agent);
  } else if (block.is_owned) {
    Close(*block.mappings.begin()->second.backing, call.site, agent);
  }
  MapOf(call.process).Free(block, call.site);
}

// A framework keeps its pool until the process ends.
bool Allocations::IsLeak(const Block& block) {
  // A frame names its library, or its source if that has debug information.
  const auto is_frameworks = [](const Frame& frame) {
    const auto has = [&](const char* part) { return frame.file.find(part) != std::string::npos; };
    return has("libtorch_npu.so") || has("torch_npu/csrc/") || has("libmindspore") ||
           has("mindspore/ccsrc/");
  };
  return block.freed == nullptr && block.is_owned &&
         std::ranges::count(block.layers, true, &RegionLayer::is_allocators) == 0 &&
         std::ranges::none_of(block.allocated->frames, is_frameworks);
}

void Allocations::Reclaim(const HostCall& call, uint32_t device) {
  if (!HasOpenBlocks()) return;
  Heap& process = processes_[call.process];
  std::vector<std::shared_ptr<Block>> taken;
  for (const auto& [start, block] : process.memory.blocks()) {
    if (block->freed == nullptr && block->is_owned && block->device == device) {
      taken.push_back(block);
    }
  }
  for (const auto& block : taken) {
    if (IsLeak(*block)) process.reclaimed.push_back(block);
    Release(call, *block, nullptr);
  }
}

void Allocations::ReportLeak(const Block& block) {
  context_.caller = block.caller;
  context_.call = block.call;
  context_.Tell(&Checker::OnLeak, Buffer{block.kind, block.range, block.index, block.allocated});
}

void Allocations::ReportLeaks(bool has_ended) {
  for (const auto& [id, process] : processes_) {
    for (const auto& block : process.reclaimed) ReportLeak(*block);
    if (!has_ended || !HasOpenBlocks()) continue;
    for (const auto& [start, block] : process.memory.blocks()) {
      if (IsLeak(*block)) ReportLeak(*block);
    }
  }
}

void Allocations::Define(const Block& block, Range range) const {
  block.ForEachBacking(range, [&](const Block& backing, Range part) {
    context_.Tell(&Checker::OnUnseenWrite, backing, part);
  });
}

void Allocations::Recycle(const Block& backing, Range range) {
  ++changes_;
  context_.Tell(&Checker::OnRecycle, backing, range);
}

// The launches that a filter leaves out come in long runs, and only the first has work to do.
void Allocations::DefineAll(uint32_t process) {
  if (std::exchange(processes_[process].all_defined_at, changes_) == changes_) return;
  for (const auto& [start, block] : MapOf(process).blocks()) Define(*block, block->range);
}

}  // namespace npusan
