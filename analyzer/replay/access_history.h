// The latest accesses to one memory, for finding those that a new access is not ordered after.
// An agent is whatever numbers its own accesses in order: a pipe in a core, or a stream on the
// host.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "analyzer/replay/run.h"
#include "common/trace/site.h"

namespace npusan {

// The accesses of one site, kind and agent. Keeping the latest for each range still finds every
// pair of sites that race.
class Track {
 public:
  struct Hit {
    const Run* run;
    Range bytes;
  };

  // Some access numbered above `known` that shares bytes with `box`.
  std::optional<Hit> Find(uint32_t known, const Box& box, Range box_hull) const;

  const Site* site = nullptr;
  uint32_t agent = 0;
  AccessKind kind = AccessKind::kRead;

 private:
  friend class AccessHistory;
  static constexpr size_t kRecent = 4;

  void StartRun(const Box& box, uint32_t number);

  uint32_t last_ = 0;
  uint32_t list_ = 0;
  Track* newer_ = nullptr;
  Track* older_ = nullptr;
  Range hull_;
  absl::InlinedVector<Run, 2> recent_;  // Oldest first.
  uint32_t last_indexed_ = 0;
  std::unique_ptr<RunIndex> indexed_;
};

class AccessHistory {
 public:
  Track& AddTrack(const Site* site, uint32_t agent, AccessKind kind);
  // Forgets all tracks, and keeps their storage.
  void Clear();

  // `number` may not be below the agent's earlier ones. With `exact`, a run never mixes numbers.
  void Record(Track& track, const Box& box, Range hull, uint32_t number, bool exact = false) {
    if (track.recent_.empty() || (exact && track.last_ != number) ||
        !track.recent_.back().TryExtend(box, number)) {
      track.StartRun(box, number);
    }
    track.last_ = number;
    track.hull_ = Span(track.hull_, hull);
    List& list = lists_[track.list_];
    list.last = number;
    if (list.newest != &track) MoveToFront(track, list);
  }

  // Calls visit(track, known) for each track that may hold an access to `hull` which needs an
  // order with one of `kind` and lacks it. known_of(agent) gives the agent's clock entry.
  template <typename KnownOf, typename Visit>
  void ForEachSuspect(AccessKind kind, Range hull, KnownOf&& known_of, Visit&& visit) const {
    for (const List& list : lists_) {
      if (!NeedOrder(kind, list.kind)) continue;
      const uint32_t known = known_of(list.agent);
      if (list.last <= known) continue;
      for (const Track* track = list.newest; track != nullptr && track->last_ > known;
           track = track->older_) {
        if (track->hull_.Overlaps(hull)) visit(*track, known);
      }
    }
  }

 private:
  // The tracks of one agent and kind, the most recently used first.
  struct List {
    uint32_t agent;
    AccessKind kind;
    uint32_t last = 0;
    Track* newest = nullptr;
  };

  static void MoveToFront(Track& track, List& list);

  absl::InlinedVector<List, 4> lists_;
  std::vector<std::unique_ptr<Track>> tracks_;
  size_t used_ = 0;
};

}  // namespace npusan
