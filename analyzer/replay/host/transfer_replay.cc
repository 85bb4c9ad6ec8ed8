#include "analyzer/replay/host/transfer_replay.h"

#include <algorithm>

#include "common/trace/limits.h"

namespace npusan {
namespace {

enum CopyKind : uint8_t {
  kHostToHost,
  kHostToDevice,
  kDeviceToHost,
  kDeviceToDevice,
  kDefault,
  kBufferedHostToDevice,
  kWithinDevice,
  kBetweenDevices,
};

bool IsBesideDeviceBlock(const MemoryMap& memory, uint64_t address) {
  const Block* near = memory.Nearest(address);
  return near != nullptr && near->kind == Buffer::Kind::kDevice;
}

// Registered memory is the program's own. Around it, and after it, lies more that is pageable.
const Block* BlockFor(const MemoryMap& memory, const Box& box) {
  const Block* block = memory.BlockAt(box.base);
  const bool is_pageable = block != nullptr && block->kind == Buffer::Kind::kHost &&
                           !block->is_owned && !block->is_view &&
                           (block->freed != nullptr || !block->range.Contains(box.hull()));
  return is_pageable ? nullptr : block;
}

}  // namespace

bool Transfer::has_pageable_end() const {
  return std::ranges::any_of(items, [](const Item& item) {
    return item.source && (item.target.space == Space::kNone || item.source->space == Space::kNone);
  });
}

void AddAccess(Footprint& footprint, AccessKind kind, Space space, const Box& box) {
  const uint32_t index = footprint.pieces.size();
  footprint.pieces.emplace_back(box, Content::kData);
  footprint.accesses.push_back({.kind = kind,
                                .space = space,
                                .address = box.base,
                                .hull = footprint.pieces.back().extent.hull(),
                                .data_bytes = box.bytes(),
                                .first_piece = index,
                                .piece_count = 1});
}

void TransferReplay::AddCopy(Transfer& transfer, const Box& target, const Box& source,
                             uint64_t kind) {
  if (target.empty()) return;
  const auto is_absurd = [](const Box& box) {
    return box.depth != 0 && box.CountRuns() - 1 >= limits::kRowsOfCopy;
  };
  if (is_absurd(target) || is_absurd(source)) {
    ++context_.gaps["a copy with more rows, or a longer pitch, than any runtime takes was skipped"];
    return;
  }
  if (kind == kBufferedHostToDevice) kind = kHostToDevice;
  if (kind == kWithinDevice || kind == kBetweenDevices) kind = kDeviceToDevice;
  const MemoryMap& memory = allocations_.MapOf(transfer.call.process);
  const Block* target_block = BlockFor(memory, target);
  const Block* source_block = BlockFor(memory, source);
  // An unknown address is a stray device address if the kind says so and the other end agrees, or
  // if it lies beside a device block.
  const auto end = [&](const Box& box, const Block* block, const Block* other, CopyKind one_way) {
    const bool other_on_host = other == nullptr || other->kind == Buffer::Kind::kHost;
    const bool counts = block != nullptr || (kind == one_way && other_on_host) ||
                        (kind == kDeviceToDevice && IsBesideDeviceBlock(memory, box.base)) ||
                        (kind == kDeviceToDevice && memory.IsInWindow(box.base));
    if (counts) transfer.reach.arguments.push_back({box.base});
    return Transfer::End{box, counts ? Space::kGm : Space::kNone};
  };
  transfer.items.push_back({end(target, target_block, source_block, kHostToDevice),
                            end(source, source_block, target_block, kDeviceToHost)});
}

Transfer TransferReplay::Copy(const KeptCall& call, const Box& target, const Box& source,
                              uint64_t kind) {
  Transfer transfer{call};
  AddCopy(transfer, target, source, kind);
  return transfer;
}

Transfer TransferReplay::Batch(const KeptCall& call) {
  Transfer transfer{call};
  for (auto rest = call.list; rest.size() >= 3; rest = rest.subspan(3)) {
    AddCopy(transfer, {rest[0], rest[2]}, {rest[1], rest[2]}, kDefault);
  }
  return transfer;
}

Transfer TransferReplay::Fill(const KeptCall& call, uint64_t target, uint64_t bytes) {
  Transfer transfer{call};
  const MemoryMap& memory = allocations_.MapOf(call.process);
  const Box box{target, bytes};
  if (bytes != 0 && (BlockFor(memory, box) != nullptr || IsBesideDeviceBlock(memory, target))) {
    transfer.items.push_back({{box, Space::kGm}});
    transfer.reach.arguments.push_back({target});
  }
  return transfer;
}

void TransferReplay::Run(const Transfer& transfer, const Task& task, Agent& agent) {
  const CallerScope scope(context_, task.caller);
  history_.Start(task, nullptr, agent);
  Placer placer(context_, allocations_.MapOf(transfer.call.process), transfer.reach);
  for (const Transfer::Item& item : transfer.items) Run(transfer, item, placer, agent);
}

void TransferReplay::Run(const Transfer& transfer, const Transfer::Item& item, Placer& placer,
                         const Agent& agent) {
  const Site* site = transfer.call.site;
  footprint_.accesses.clear();
  footprint_.pieces.clear();
  AddAccess(footprint_, AccessKind::kWrite, item.target.space, item.target.box);
  if (item.source) AddAccess(footprint_, AccessKind::kRead, item.source->space, item.source->box);
  std::array<Placement, 2> both;
  const std::span placements(both.data(), footprint_.accesses.size());
  for (size_t i = 0; i < placements.size(); ++i) {
    const Access& access = footprint_.accesses[i];
    if (access.space == Space::kNone) continue;
    placements[i] = placer.Place(access.address, {site, {}, access.kind, access.hull}).placement;
  }
  ShiftFootprint(footprint_, placements);
  // The two ends of one copy are not checked against each other.
  for (const bool records : {false, true}) {
    for (size_t i = 0; i < placements.size() && !transfer.is_signal; ++i) {
      if (placements[i].block == nullptr || placements[i].fault != Placement::Fault::kNone)
        continue;
      const Block& block = Block::Of(*placements[i].block);
      const Touch touch{site, {}, footprint_.accesses[i].kind, footprint_.accesses[i].hull};
      const Box& box = footprint_.pieces[i].extent;
      records ? history_.Record(block, touch, box) : history_.Check(block, touch, box, agent);
    }
  }
  context_.Tell(&Checker::OnTransfer, Event{.site = site,
                                            .effect = item.source ? Effect::kCopy : Effect::kLanes,
                                            .footprint = &footprint_,
                                            .placements = placements});
}

}  // namespace npusan
