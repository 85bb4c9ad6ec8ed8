#include "analyzer/replay/host/memory/transfer_replay.h"

#include <algorithm>

#include "common/trace/limits.h"
#include "common/trace/reasons.h"

namespace npusan {
namespace {

using enum Copy::Kind;

Box BoxOf(const Rows& rows) {
  if (rows.width == 0 || rows.height == 0) return {rows.address};
  return Box{rows.address, rows.width}.Repeated(rows.height, static_cast<int64_t>(rows.pitch));
}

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
                             const Copy& copy) {
  if (target.empty()) return;
  const auto is_absurd = [](const Box& box) {
    return box.depth != 0 && box.CountRuns() - 1 >= limits::kRowsOfCopy;
  };
  if (is_absurd(target) || is_absurd(source)) return context_.NoteGap(reason::kCopyTooLarge());
  Publish(context_, transfer.call, HostEvent::Copied{target, source});
  uint64_t kind = copy.kind;
  if (kind == kBufferedHostToDevice) kind = kHostToDevice;
  if (kind == kWithinDevice || kind == kBetweenDevices) kind = kDeviceToDevice;
  const MemoryMap& memory = allocations_.MapOf(transfer.call.process);
  const Block* target_block = BlockFor(memory, target);
  const Block* source_block = BlockFor(memory, source);
  // An unknown address is a stray device address if the kind says so and the other end agrees, or
  // if it lies beside a device block.
  const auto end = [&](const Box& box, const Block* block, const Block* other, Copy::Kind one_way) {
    const bool other_on_host = other == nullptr || other->kind == Buffer::Kind::kHost;
    const bool counts = block != nullptr || (kind == one_way && other_on_host) ||
                        (kind == kDeviceToDevice && IsBesideDeviceBlock(memory, box.base)) ||
                        (kind == kDeviceToDevice && memory.IsInWindow(box.base));
    if (counts) transfer.reach.arguments.push_back({box.base});
    return Transfer::End{box, counts ? Space::kGm : Space::kNone};
  };
  transfer.items.push_back({end(target, target_block, source_block, kHostToDevice),
                            end(source, source_block, target_block, kDeviceToHost),
                            copy.accumulates ? AccessKind::kAtomic : AccessKind::kWrite});
}

void TransferReplay::AddFill(Transfer& transfer, const Box& target) {
  if (target.empty()) return;
  Publish(context_, transfer.call, HostEvent::Copied{target});
  const MemoryMap& memory = allocations_.MapOf(transfer.call.process);
  if (BlockFor(memory, target) == nullptr && !IsBesideDeviceBlock(memory, target.base)) return;
  transfer.items.push_back({{target, Space::kGm}});
  transfer.reach.arguments.push_back({target.base});
}

Transfer TransferReplay::Describe(const KeptCall& call) {
  Transfer transfer{call};
  ForEachCopy(call, [&](const Copy& copy) {
    copy.source ? AddCopy(transfer, BoxOf(copy.target), BoxOf(*copy.source), copy)
                : AddFill(transfer, BoxOf(copy.target));
  });
  if (call.meaning == Call::aclrtRandomNumAsync) {
    call.ForEachItem<calls::RandomItem>(
        [&](calls::RandomItem item) { transfer.has_open_end = item.has_count == 0; });
  }
  return transfer;
}

void TransferReplay::RunHostAccess(const KeptCall& call, calls::__sanitizer_report_access row,
                                   Agent& host) {
  if (allocations_.MapOf(call.process).LiveBlockAt(row.memory) == nullptr) return;
  Transfer access{call};
  access.items.push_back({{Box{row.memory, 1}, Space::kGm},
                          std::nullopt,
                          row.writes != 0 ? AccessKind::kWrite : AccessKind::kRead});
  access.reach.arguments.push_back({row.memory});
  Run(access, {0, call.index, call.site, context_.caller}, host);
}

void TransferReplay::Run(const Transfer& transfer, const Task& task, Agent& agent) {
  const CallerScope scope(context_, task);
  history_.Start(task, 0, agent);
  const MemoryMap& memory = allocations_.MapOf(transfer.call.process);
  Placer placer(context_, memory, transfer.reach);
  for (const Transfer::Item& item : transfer.items) Run(transfer, item, placer, agent);
  if (!transfer.has_open_end) return;
  for (const Argument& target : transfer.reach.arguments) {
    if (const Block* block = memory.LiveBlockAt(target.address)) {
      allocations_.Define(*block, {target.address, placer.ExtentOf(target, *block).end});
    }
  }
}

void TransferReplay::Run(const Transfer& transfer, const Transfer::Item& item, Placer& placer,
                         const Agent& agent) {
  const Site* site = transfer.call.site;
  footprint_.accesses.clear();
  footprint_.pieces.clear();
  AddAccess(footprint_, item.kind, item.target.space, item.target.box);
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
    for (size_t i = 0; i < placements.size(); ++i) {
      if (placements[i].block == nullptr || placements[i].fault != Placement::Fault::kNone)
        continue;
      const Block& block = Block::Of(*placements[i].block);
      const Touch touch{site, {}, footprint_.accesses[i].kind, footprint_.accesses[i].hull};
      const Box& box = footprint_.pieces[i].extent;
      if (transfer.poll != HostPolls::Poll::kNone && touch.kind == AccessKind::kRead) {
        if (records && transfer.poll == HostPolls::Poll::kLast) {
          history_.awaited->AddWaits(block, touch);
        }
        // A longer read may as well be of a result that nothing has waited for.
        if (!records && box.bytes() > kCacheLineBytes) history_.Check(block, touch, box, agent);
      } else if (!transfer.is_signal) {
        records ? history_.Record(block, touch, box) : history_.Check(block, touch, box, agent);
      } else if (records && history_.awaited) {
        history_.awaited->Add(block, touch, box);
      }
    }
  }
  context_.Tell(&Checker::OnTransfer, Event{.site = site,
                                            .effect = item.source ? Effect::kCopy : Effect::kLanes,
                                            .footprint = &footprint_,
                                            .placements = placements,
                                            .order = &history_});
}

}  // namespace npusan
