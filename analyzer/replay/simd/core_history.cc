#include "analyzer/replay/simd/core_history.h"

namespace npusan {
namespace {

constexpr uint32_t kKinds = 4;

// The hardware interlocks large products that accumulate into the same place.
bool IsInterlocked(const Event& event, const Access& access, Pipe earlier,
                   const Architecture& rules) {
  const auto [m, k, n] = event.footprint->matrix;
  return event.effect == Effect::kMatrix && access.kind == AccessKind::kUpdate &&
         earlier == Pipe::kMatrix && (m + 15) / 16 * ((n + 15) / 16) >= rules.interlocked_fractals;
}

// A fault is reported once, as what it is, and not again as a race.
bool IsChecked(const Event& event, size_t index) {
  return event.placements[index].fault == Placement::Fault::kNone;
}

// A core may poll a counter that it adds to, or a row of flags with its own among them, and its
// scalar unit may watch a copy land. But to copy back only what it has just written is a race.
bool MayAwait(const Event& poll, const Access& access, const Track& track, Range written) {
  return poll.effect == Effect::kScalar || track.kind == AccessKind::kAtomic ||
         !written.Contains(access.hull);
}

}  // namespace

void CoreHistory::Start(LaunchState& launch, uint32_t core, const View& view) {
  launch_ = &launch;
  rules_ = &launch.sites.architecture();
  core_ = core;
  view_ = &view;
  may_assume_ = launch.kernel.auto_sync == KernelInfo::AutoSync::kAssumed;
  for (AccessHistory& space : spaces_) space.Clear();
  for (const uint32_t index : used_numbers_) slot_numbers_[index] = 0;
  used_numbers_.clear();
  pending_.clear();
  phase_.clear();
  missing_syncs_.Clear();
  units_.reset();
  unit_use_.reset();
}

uint32_t CoreHistory::Add(const Event& event, const SiteState& site, CoreOrder& order, bool polls) {
  polls_ = polls;
  if (unit_use_) {
    units_->Run(unit_use_->first, order.started(unit_use_->first), unit_use_->second);
    unit_use_.reset();
  }
  const Pipe pipe = event.actor.pipe;
  FindConflicts(event, order.Known(pipe));
  if (!conflicts_.empty()) TellConflicts(event, order);
  const uint32_t number = order.Number(pipe);
  for (size_t i = 0; i < event.placements.size(); ++i) {
    if (IsChecked(event, i)) Record(event, i, site.accesses[i].slot, number);
  }
  if (pipe == Pipe::kMatrix || pipe == Pipe::kFix) {
    if (const auto use = UnitUse::Of(event.instruction, *event.footprint)) {
      if (units_ == nullptr) units_ = std::make_unique<UnitOrder>();
      unit_use_.emplace(pipe, *use);
    }
  }
  return number;
}

void CoreHistory::TellConflicts(const Event& event, CoreOrder& order) {
  const Pipe pipe = event.actor.pipe;
  if (may_assume_ && AssumeAutomaticSync(order)) FindConflicts(event, order.Known(pipe));
  missing_syncs_.FindRoots(conflicts_, pipe, order);
  for (const PipeConflict& found : conflicts_) {
    launch_->context.Tell(&Checker::OnConflict, found.conflict);
  }
}

uint32_t CoreHistory::CountDoneInUnit(const Event& event, const Clock& known, Pipe earlier,
                                      uint64_t unit) const {
  if (unit >= UnitUse::kMostUnits) return known[earlier];
  const bool has_flag = UnitFlagOf(event.instruction) >= 2;
  return std::max(known[earlier], units_->Done(unit, earlier, event.actor.pipe, has_flag, known));
}

uint32_t CoreHistory::CountComplete(const Event& event, const Clock& known, Pipe earlier,
                                    Space space, Range bytes) const {
  uint32_t count = UINT32_MAX;
  if (earlier == event.actor.pipe && rules_->in_order_pipes.Has(earlier)) return count;
  if (space != Space::kL0C) return known[earlier];
  if (IsInterlocked(event, event.footprint->accesses[0], earlier, *rules_)) return count;
  if (units_ == nullptr) return known[earlier];
  for (uint64_t unit = bytes.begin / UnitUse::kUnitBytes;
       unit * UnitUse::kUnitBytes < bytes.end && count != known[earlier]; ++unit) {
    count = std::min(count, CountDoneInUnit(event, known, earlier, unit));
  }
  return count;
}

std::optional<Track::Hit> CoreHistory::FindInUnits(const Event& event, const Track& track,
                                                   const Piece& piece, const Clock& known) const {
  const auto done = [&](uint64_t unit) {
    return CountDoneInUnit(event, known, static_cast<Pipe>(track.agent), unit);
  };
  std::optional<Track::Hit> hit;
  piece.extent.ForEachRun([&](uint64_t address, uint64_t bytes) {
    // Neighbouring units mostly have the same history, and are looked up together.
    for (Range part{address, address}; !hit && part.end < address + bytes; part.begin = part.end) {
      const uint32_t number = done(part.begin / UnitUse::kUnitBytes);
      uint64_t unit = part.begin / UnitUse::kUnitBytes + 1;
      while (unit * UnitUse::kUnitBytes < address + bytes && done(unit) == number) ++unit;
      part.end = std::min(unit * UnitUse::kUnitBytes, address + bytes);
      hit = track.Find(number, Box::Of(part), part);
    }
  });
  return hit;
}

void CoreHistory::Inspect(const Event& event, size_t index, const Track& track,
                          const Clock& known) {
  const Footprint& footprint = *event.footprint;
  const Access& access = footprint.accesses[index];
  if (IsInterlocked(event, access, static_cast<Pipe>(track.agent), *rules_)) return;
  for (const Piece& piece : footprint.PiecesOf(access)) {
    auto hit = track.Find(known.entries[track.agent], piece.extent, piece.extent.hull());
    if (hit && access.space == Space::kL0C && units_ != nullptr) {
      hit = FindInUnits(event, track, piece, known);
    }
    if (!hit || (IsPoll(access) && MayAwait(event, access, track, hit->hull))) continue;
    const auto pipe = static_cast<Pipe>(track.agent);
    // It is filled in place, since a copy of what was just written stalls the processor.
    PipeConflict& found = conflicts_.emplace_back();
    found.track = &track;
    found.bytes = &piece.extent;
    found.number = hit->number;
    Conflict& conflict = found.conflict;
    if (pipe == Pipe::kScalar && track.kind == AccessKind::kRead) {
      conflict.kind = Conflict::Kind::kOvertakenLoad;
    }
    conflict.earlier = {track.site, {event.actor.launch, core_, pipe, 0, 0}, track.kind, hit->hull};
    conflict.later = {event.site, event.actor, access.kind, access.hull};
    conflict.space = access.space;
    conflict.bytes = hit->bytes;
    conflict.buffer = event.placements[index].buffer;
    return;
  }
}

void CoreHistory::FindConflicts(const Event& event, const Clock& known) {
  conflicts_.clear();
  const Pipe own = event.actor.pipe;
  const uint32_t in_order = rules_->in_order_pipes.Has(own) ? Index(own) : UINT32_MAX;
  const auto known_of = [&](uint32_t pipe) {
    return pipe == in_order ? UINT32_MAX : known.entries[pipe];
  };
  // Sources come first, so that work in place is reported for what it reads.
  for (size_t i = event.placements.size(); i-- > 0;) {
    const Access& access = event.footprint->accesses[i];
    if (!IsChecked(event, i)) continue;
    spaces_[Index(access.space)].ForEachSuspect(access.kind, access.hull, known_of,
                                                [&](const Track& track, uint32_t known_number) {
                                                  if (track.MayHold(known_number, access.hull))
                                                    Inspect(event, i, track, known);
                                                });
  }
}

// Under the tensor interface the vendor's compiler orders some conflicts in UB, unless one side is
// in a function that it cannot inline. A simulator's trace lacks those instructions.
bool CoreHistory::AssumeAutomaticSync(CoreOrder& order) {
  uint32_t assumed = 0;
  for (const PipeConflict& found : conflicts_) {
    const Conflict& conflict = found.conflict;
    const Pipe from = conflict.earlier.actor.pipe;
    const Pipe to = conflict.later.actor.pipe;
    const bool covered = rules_->auto_sync_with_all.Has(from) ||
                         rules_->auto_sync_with_all.Has(to) ||
                         (from == to && rules_->auto_sync_within.Has(from));
    const Site &a = *conflict.earlier.site, &b = *conflict.later.site;
    if (conflict.space == Space::kUb && covered && (a.uses_tensors || b.uses_tensors) &&
        !a.is_in_noinline && !b.is_in_noinline) {
      order.Acquire(to, order.Release(from));
      assumed |= 1U << Index(from);
    }
  }
  launch_->context.coverage.assumed_syncs += std::popcount(assumed);
  return assumed != 0;
}

inline CoreHistory::Slot& CoreHistory::SlotFor(const Event& event, const Access& access,
                                               uint32_t slot_index) {
  const uint32_t index = slot_index * kKinds + Index(access.kind);
  const uint32_t number = index < slot_numbers_.size() ? slot_numbers_[index] : 0;
  return number != 0 && slots_[number - 1].space == access.space ? slots_[number - 1]
                                                                 : AddSlot(event, access, index);
}

CoreHistory::Slot& CoreHistory::AddSlot(const Event& event, const Access& access, uint32_t index) {
  if (index >= slot_numbers_.size()) slot_numbers_.resize(index + 1);
  if (used_numbers_.size() == slots_.size()) slots_.emplace_back();
  Slot& slot = slots_[used_numbers_.size()];
  slot.space = access.space;
  slot.is_pending = false;
  slot.track =
      &spaces_[Index(access.space)].AddTrack(event.site, Index(event.actor.pipe), access.kind);
  used_numbers_.push_back(index);
  slot_numbers_[index] = used_numbers_.size();
  return slot;
}

inline void CoreHistory::Record(const Event& event, size_t index, uint32_t slot_index,
                                uint32_t number) {
  const Access& access = event.footprint->accesses[index];
  const Buffer* block = event.placements[index].block;
  Slot& slot = SlotFor(event, access, slot_index);
  AccessHistory& space = spaces_[Index(access.space)];
  const std::span<const Piece> pieces = event.footprint->PiecesOf(access);
  if (Stamps::Suit(access)) return space.Record(*slot.track, pieces, access.hull, number);
  for (const Piece& piece : pieces) {
    // The core goes on only when it has tested what a poll read, so nothing later can overtake it.
    if (!IsPoll(access)) space.Record(*slot.track, piece.extent, access.hull, number);
    if (block != nullptr && !(slot.is_pending && slot.origin.block == block &&
                              slot.pending.TryExtend(piece.extent, number))) {
      StartPending(event, index, slot);
      slot.pending.Restart(piece.extent, number);
    }
  }
}

void CoreHistory::StartPending(const Event& event, size_t index, Slot& slot) {
  launch_->history.phase = &phase_;
  if (slot.is_pending) {
    launch_->history.Add(slot.origin, slot.pending, core_, *view_);
  } else {
    pending_.push_back(&slot - slots_.data());
    phase_.push_back(event.site);
  }
  const Access& access = event.footprint->accesses[index];
  slot.is_pending = true;
  slot.origin = {&Block::Of(*event.placements[index].block),
                 event.site,
                 access.kind,
                 event.actor.pipe,
                 access.cached,
                 IsPoll(access)};
}

void CoreHistory::Publish() {
  launch_->history.phase = &phase_;
  for (const uint32_t index : pending_) {
    Slot& slot = slots_[index];
    launch_->history.Add(slot.origin, slot.pending, core_, *view_);
    slot.is_pending = false;
  }
  pending_.clear();
  phase_.clear();
}

}  // namespace npusan
