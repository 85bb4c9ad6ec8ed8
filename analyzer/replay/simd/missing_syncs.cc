#include "analyzer/replay/simd/missing_syncs.h"

#include <algorithm>
#include <tuple>

namespace npusan {
namespace {

// A race whose root is older than these counts as a root itself.
constexpr size_t kMostSyncs = 8;

bool IsWarning(const PipeConflict& found) { return found.conflict.kind != Conflict::Kind::kRace; }
bool LacksRoot(const PipeConflict& found) { return found.conflict.root[0] == nullptr; }

bool Orders(const Clock& clock, const PipeConflict& found) {
  const uint32_t known = clock.entries[found.track->agent];
  if (found.number > known) return false;
  const Range hull = found.bytes->hull();
  return !found.track->MayHold(known, hull) || !found.track->Find(known, *found.bytes, hull);
}

}  // namespace

inline bool MissingSyncs::Sync::Covers(const PipeConflict& found, bool as_barrier) const {
  return (!is_for_warning || IsWarning(found)) && Orders(as_barrier ? all : clock, found);
}

inline bool MissingSyncs::Sync::Adopt(PipeConflict& found, bool as_barrier) const {
  if (!Covers(found, as_barrier)) return false;
  found.conflict.root = sites;
  found.conflict.needs_full_barrier = as_barrier;
  return true;
}

bool MissingSyncs::FindEarlierRoot(PipeConflict& found, Pipe pipe, const Clock& known) const {
  // None knows more than a barrier in the place of the newest.
  if (syncs_.empty() || !Orders(syncs_.front().all, found)) return false;
  const auto reaches = [&](const Sync& sync) {
    return sync.pipe == pipe || sync.pipe == Pipe::kScalar || known[sync.pipe] >= sync.number;
  };
  return std::ranges::any_of(
             syncs_, [&](const Sync& sync) { return reaches(sync) && sync.Adopt(found, false); }) ||
         std::ranges::any_of(syncs_, [&](const Sync& sync) { return sync.Adopt(found, true); });
}

void MissingSyncs::FindRoots(std::span<PipeConflict> conflicts, Pipe pipe, const CoreOrder& order) {
  const auto sync_for = [&](const PipeConflict& found) {
    const Conflict& conflict = found.conflict;
    return Sync{pipe,
                order.started(pipe) + 1,
                order.Release(conflict.earlier.actor.pipe),
                order.Release(Pipe::kAll),
                {conflict.earlier.site, conflict.later.site},
                IsWarning(found)};
  };
  const auto merit = [&](const PipeConflict& candidate) {
    const Sync sync = sync_for(candidate);
    const auto covered = std::ranges::count_if(conflicts, [&](const PipeConflict& found) {
      return LacksRoot(found) && sync.Covers(found);
    });
    return std::tuple(!IsWarning(candidate), covered, candidate.number);
  };
  // Candidates on one pipe cover the same conflicts, and the latest of them is the best to cite.
  std::array<PipeConflict*, kPipeCount> latest{};
  for (PipeConflict& found : conflicts) {
    if (FindEarlierRoot(found, pipe, order.Known(pipe))) continue;
    PipeConflict*& old = latest[found.track->agent];
    if (old == nullptr ||
        std::pair(!IsWarning(found), found.number) > std::pair(!IsWarning(*old), old->number)) {
      old = &found;
    }
  }
  PipeConflict* best = nullptr;
  for (PipeConflict* other : latest) {
    if (other != nullptr && (best == nullptr || merit(*other) > merit(*best))) best = other;
  }
  if (best == nullptr) return;
  if (syncs_.size() == kMostSyncs) syncs_.pop_back();
  best->conflict.root = syncs_.emplace_front(sync_for(*best)).sites;
  for (PipeConflict& found : conflicts) {
    if (LacksRoot(found) && !syncs_.front().Adopt(found, false)) syncs_.front().Adopt(found, true);
  }
}

}  // namespace npusan
