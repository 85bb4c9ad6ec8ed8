#include "analyzer/replay/memory_replay.h"

namespace npusan {
namespace {

constexpr uint32_t kMostBlocks = 65535;

enum CopyKind : uint8_t { kHostToHost, kHostToDevice, kDeviceToHost, kDeviceToDevice };

bool IsBesideDeviceBlock(const MemoryMap& memory, uint64_t address) {
  const Block* near = memory.Nearest(address);
  return near != nullptr && near->kind == Buffer::Kind::kDevice;
}

}  // namespace

Block& MemoryReplay::AddBlock(const HostCall& call, Buffer::Kind kind, Range range, bool is_owned) {
  if (free_indices_.empty()) {
    free_indices_.push_back(is_owned_.size());
    is_owned_.emplace_back();
  }
  Block& block = memories_[call.process].AddBlock({kind, range, free_indices_.back(), call.site});
  free_indices_.pop_back();
  is_owned_[block.index] = is_owned;
  context_.Tell(&Checker::OnAllocate, block);
  return block;
}

void MemoryReplay::Allocate(const HostCall& call, Buffer::Kind kind, Range range) {
  if (!range.empty()) AddBlock(call, kind, range, true);
}

void MemoryReplay::Register(const HostCall& call, Range range) {
  const Block* known = memories_[call.process].BlockAt(range.begin);
  if (!range.empty() && (known == nullptr || known->freed != nullptr)) {
    AddBlock(call, Buffer::Kind::kHost, range, false);
  }
}

bool MemoryReplay::Free(const HostCall& call, Buffer::Kind kind, uint64_t address,
                        const Agent& host) {
  MemoryMap& memory = memories_[call.process];
  Block* block = memory.BlockAt(address);
  if (block == nullptr || block->freed != nullptr || block->range.begin != address ||
      block->kind != kind) {
    // If the runtime took it, an allocation that has no hook made it.
    if (call.status() == 0 && block == nullptr) return true;
    context_.Tell(&Checker::OnInvalidFree, *call.site, address, static_cast<const Buffer*>(block));
    return false;
  }
  if (call.status() != 0) return true;
  block->freed = call.site;
  const Box whole = Box::Of(block->range);
  block->history->accesses.ForEachSuspect(
      AccessKind::kWrite, block->range, [&](uint32_t agent) { return host.clock[agent]; },
      [&](const Track& track, uint32_t known) {
        if (const auto hit = track.Find(known, whole, block->range)) {
          context_.Tell(&Checker::OnFreeInFlight, *block, TouchOf(track, *hit->run));
        }
      });
  context_.Tell(&Checker::OnFree, *block);
  free_indices_.push_back(block->index);
  memory.Free(*block, call.site);
  return true;
}

void MemoryReplay::AddRegion(const HostCall& call, Range range) {
  if (range.empty()) return;
  MemoryMap& memory = memories_[call.process];
  Block* block = memory.BlockAt(range.begin);
  if (block == nullptr || block->freed != nullptr) {
    block = &AddBlock(call, Buffer::Kind::kDevice, range, false);
  }
  range.end = std::min(range.end, block->range.end);
  memory.AddRegion(*block, {Buffer::Kind::kRegion, range, 0, call.site});
  context_.Tell(&Checker::OnUnseenWrite, *block, range);
}

void MemoryReplay::FreeRegion(const HostCall& call, uint64_t address) {
  Block* block = memories_[call.process].BlockAt(address);
  // The pool may be freed before its regions are.
  if (block != nullptr && block->freed != nullptr) return;
  const Buffer* near = nullptr;
  if (block != nullptr && block->regions.contains(address)) {
    Buffer& region = block->regions[address];
    if (region.freed == nullptr) {
      region.freed = call.site;
      --block->live_regions;
      return;
    }
    near = &region;
  }
  context_.Tell(&Checker::OnInvalidFree, *call.site, address, near);
}

void MemoryReplay::ReportLeaks() {
  for (const auto& [process, memory] : memories_) {
    for (const auto& [start, block] : memory.blocks()) {
      if (block.freed == nullptr && is_owned_[block.index]) context_.Tell(&Checker::OnLeak, block);
    }
  }
}

Transfer MemoryReplay::DescribeCopy(const HostCall& call, uint64_t target, uint64_t source,
                                    uint64_t bytes, uint64_t kind) {
  MemoryMap& memory = memories_[call.process];
  const Block* target_block = memory.BlockAt(target);
  const Block* source_block = memory.BlockAt(source);
  // An unknown address is a stray device address if the kind says so and the other end agrees, or
  // if it lies beside a device block.
  const auto end = [&](uint64_t address, const Block* block, const Block* other, CopyKind one_way) {
    const bool other_on_host = other == nullptr || other->kind == Buffer::Kind::kHost;
    const bool counts = block != nullptr || (kind == one_way && other_on_host) ||
                        (kind == kDeviceToDevice && IsBesideDeviceBlock(memory, address));
    return Transfer::End{address, counts ? Space::kGm : Space::kNone};
  };
  return {&call, end(target, target_block, source_block, kHostToDevice),
          end(source, source_block, target_block, kDeviceToHost), bytes};
}

Transfer MemoryReplay::DescribeFill(const HostCall& call, uint64_t target, uint64_t bytes) {
  MemoryMap& memory = memories_[call.process];
  const bool counts = memory.BlockAt(target) != nullptr || IsBesideDeviceBlock(memory, target);
  return {&call, {target, counts ? Space::kGm : Space::kNone}, std::nullopt, bytes};
}

uint32_t MemoryReplay::StartTask(const Launch* launch) {
  tasks_.push_back(launch);
  return tasks_.size() - 1;
}

void MemoryReplay::Check(const Block& block, const Touch& touch, const Box& box,
                         const Agent& agent) const {
  const auto known_of = [&](uint32_t other) {
    return other == agent.id ? UINT32_MAX : agent.clock[other];
  };
  block.history->accesses.ForEachSuspect(
      touch.kind, touch.hull, known_of, [&](const Track& track, uint32_t known) {
        if (const auto hit = track.Find(known, box, touch.hull)) {
          context_.Tell(&Checker::OnConflict,
                        Conflict{Conflict::Kind::kRace, TouchOf(track, *hit->run), touch,
                                 Space::kGm, hit->bytes, &block});
        }
      });
}

void MemoryReplay::Record(const Block& block, const Touch& touch, const Box& box,
                          const Agent& agent, uint32_t number) {
  BlockHistory& history = *block.history;
  Track*& track = history.tracks[{touch.site, agent.id, touch.kind}];
  if (track == nullptr) track = &history.accesses.AddTrack(touch.site, agent.id, touch.kind);
  history.accesses.Record(*track, box, touch.hull, number, true);
}

void MemoryReplay::Run(const Transfer& transfer, Agent& agent) {
  if (transfer.bytes == 0) return;
  const uint32_t number = StartTask(nullptr);
  Footprint& footprint = transfer_footprint_;
  footprint.accesses.clear();
  footprint.pieces.clear();
  std::array<Placement, 2> placements;
  const auto add = [&](AccessKind kind, const Transfer::End& end) {
    const Box box{end.address, transfer.bytes};
    const uint32_t index = footprint.accesses.size();
    footprint.pieces.push_back({box, box});
    footprint.accesses.push_back({.kind = kind,
                                  .space = end.space,
                                  .address = end.address,
                                  .hull = box.hull(),
                                  .data_bytes = transfer.bytes,
                                  .first_piece = index,
                                  .piece_count = 1});
    if (end.space == Space::kNone) return;
    const Placement& placement = placements[index] =
        memories_[transfer.call->process].Place(end.address, box.hull(), {&end.address, 1});
    if (placement.fault != Placement::Fault::kNone) return;
    const Touch touch{transfer.call->site, {}, kind, box.hull()};
    Check(Block::Of(*placement.block), touch, box, agent);
    Record(Block::Of(*placement.block), touch, box, agent, number);
  };
  add(AccessKind::kWrite, transfer.target);
  if (transfer.source) add(AccessKind::kRead, *transfer.source);
  context_.Tell(&Checker::OnTransfer,
                Event{.site = transfer.call->site,
                      .effect = transfer.source ? Effect::kCopy : Effect::kLanes,
                      .footprint = &footprint,
                      .placements = {placements.data(), footprint.accesses.size()}});
  agent.clock.Set(agent.id, number);
}

const Launch& MemoryReplay::AddLaunch(const HostCall& call, uint32_t blocks) {
  const KernelInfo& kernel = context_.trace.KernelOf(call);
  ++context_.coverage.launches;
  context_.coverage.launches_without_probes += kernel.probed ? 0 : 1;
  return context_.launches.emplace_back(
      Launch{static_cast<uint32_t>(context_.launches.size() + 1),
             kernel.name,
             call.site,
             {std::min(blocks, kMostBlocks), kernel.cubes_per_block, kernel.vectors_per_block}});
}

void MemoryReplay::Run(const Launch& launch, const HostCall& call, Agent& agent) {
  const uint32_t number = StartTask(&launch);
  const KernelInfo& kernel = context_.trace.KernelOf(call);
  MemoryMap& memory = memories_[call.process];
  const auto pointers = call.list.subspan(std::min<size_t>(1, call.list.size()));
  bool finished = false;
  if (kernel.probed && !context_.trace.chip) {
    ++context_.gaps["a launch ran on a chip that npusan does not know"];
  } else if (kernel.probed) {
    finished = launches_.Run(launch, kernel, context_.trace.ChunksOf(call.entry_number()), pointers,
                             memory);
    has_failed_launch_ |= !finished;
    for (const auto& track : launches_.history().tracks()) {
      const LaunchHistory::Origin& origin = track->origin;
      const auto enter = [&](const Box& box, uint32_t core) {
        const Touch touch{origin.site, {&launch, core, origin.pipe}, origin.kind, box.hull()};
        Check(*origin.block, touch, box, agent);
        Record(*origin.block, touch, box, agent, number);
      };
      for (const RunIndex::Entry& entry : track->runs.entries())
        enter(entry.run.Bytes(), entry.owner);
    }
  }
  if (!finished) DefineWhatPointersReach(memory, pointers);
  agent.clock.Set(agent.id, number);
}

void MemoryReplay::DefineWhatPointersReach(MemoryMap& memory,
                                           std::span<const uint64_t> pointers) const {
  for (const uint64_t pointer : pointers) {
    const Placement placement = memory.Place(pointer, {pointer, pointer + 1}, pointers);
    if (placement.fault == Placement::Fault::kNone) {
      context_.Tell(&Checker::OnUnseenWrite, *placement.block, placement.bounds);
    }
  }
}

}  // namespace npusan
