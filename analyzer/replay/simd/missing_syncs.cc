#include "analyzer/replay/simd/missing_syncs.h"

#include <algorithm>
#include <tuple>

namespace npusan {
namespace {

// A race whose root is older than these counts as a root itself.
constexpr size_t kMostSyncs = 8;

bool IsWarning(const PipeConflict& found) { return found.conflict.kind != Conflict::Kind::kRace; }
bool LacksRoot(const PipeConflict& found) { return found.conflict.root[0] == nullptr; }

}  // namespace

bool MissingSyncs::Sync::Covers(const PipeConflict& found, bool as_barrier) const {
  const uint32_t known = (as_barrier ? all : clock).entries[found.track->agent];
  return (!is_for_warning || IsWarning(found)) && found.number <= known &&
         !found.track->Find(known, *found.bytes, found.bytes->hull());
}

void MissingSyncs::FindRoots(std::span<PipeConflict> conflicts, Pipe pipe, const CoreOrder& order) {
  const auto adopt = [&](const Sync& sync, bool as_barrier) {
    for (PipeConflict& found : conflicts) {
      if (!LacksRoot(found) || !sync.Covers(found, as_barrier)) continue;
      found.conflict.root = sync.sites;
      found.conflict.needs_full_barrier = as_barrier;
    }
  };
  for (const Sync& sync : syncs_) {
    const bool reaches = sync.pipe == pipe || sync.pipe == Pipe::kScalar ||
                         order.Known(pipe)[sync.pipe] >= sync.number;
    if (reaches) adopt(sync, false);
  }
  for (const Sync& sync : syncs_) adopt(sync, true);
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
    PipeConflict*& old = latest[found.track->agent];
    if (LacksRoot(found) && (old == nullptr || std::pair(!IsWarning(found), found.number) >
                                                   std::pair(!IsWarning(*old), old->number))) {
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
  for (const bool as_barrier : {false, true}) adopt(syncs_.front(), as_barrier);
}

}  // namespace npusan
