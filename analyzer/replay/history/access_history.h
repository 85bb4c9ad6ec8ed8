// The latest accesses to one memory, for finding those that a new access is not ordered after.
// An agent is whatever numbers its own accesses in order: a pipe in a core, or a stream on the
// host.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "analyzer/replay/history/run_index.h"
#include "analyzer/replay/history/stamps.h"
#include "common/trace/site.h"

namespace npusan {

// The accesses of one site, kind and agent. Keeping the latest for each range still finds every
// pair of sites that race.
class Track {
 public:
  struct Hit {
    Range hull;       // Of the run that was hit.
    uint32_t number;  // Of its first access.
    Range bytes;
  };

  // Some access numbered above `known` that shares bytes with `box`.
  std::optional<Hit> Find(uint32_t known, const Box& box, Range box_hull) const {
    if (unmerged_left_ != 0 && box.depth == 0) {
      const auto is_unknown = [=](uint32_t number, uint32_t) { return number > known; };
      if (const auto same = indexed_.FindSame(box_hull, is_unknown)) {
        return Hit{box_hull, same->number, box_hull};
      }
    }
    return Search(known, box, box_hull);
  }
  // Quick, and false only if Find() would find nothing.
  bool MayHold(uint32_t known, Range hull) const {
    if (last_indexed_ > known || last_stamped_ > known) return true;
    for (uint32_t i = used_; i-- > 0;) {
      const Run& run = recent_[order_[i]];
      if (run.last() <= known) break;
      if (run.HullAfter(known).Overlaps(hull)) return true;
    }
    return false;
  }

  const Site* site = nullptr;
  uint32_t agent = 0;
  AccessKind kind = AccessKind::kRead;

 private:
  friend class AccessHistory;
  static constexpr size_t kRecent = 4;

  Run& newest() { return recent_[order_[used_ - 1]]; }
  std::optional<Hit> Search(uint32_t known, const Box& box, Range box_hull) const;
  void StartRun(const Box& box, uint32_t number);
  void RetireAll();
  void Retire(const Run& run) {
    indexed_.Insert(run, 0);
    last_indexed_ = run.last();
  }

  uint32_t last_ = 0;
  uint32_t list_ = 0;
  Track* newer_ = nullptr;
  Track* older_ = nullptr;
  Range hull_;
  std::array<uint8_t, kRecent> order_{0, 1, 2, 3};  // Of the recent runs, oldest first.
  uint32_t used_ = 0;
  uint32_t last_indexed_ = 0;
  uint32_t last_stamped_ = 0;
  // Scattered accesses that race gain nothing from runs, and go straight to the index for a while.
  mutable uint32_t hits_in_index_ = 0;  // Since the last regular run.
  uint32_t unmerged_left_ = 0;
  std::array<Run, kRecent> recent_;
  RunIndex indexed_;
  Stamps stamps_;
};

class AccessHistory {
 public:
  Track& AddTrack(const Site* site, uint32_t agent, AccessKind kind);
  // Forgets all tracks, and keeps their storage.
  void Clear();

  // `number` may not be below the agent's earlier ones. With `exact`, a run never mixes numbers.
  void Record(Track& track, const Box& box, Range hull, uint32_t number, bool exact = false) {
    if (track.unmerged_left_ != 0) {
      --track.unmerged_left_;
      track.indexed_.Insert(box, track.last_indexed_ = number, 0);
    } else if (track.used_ == 0 || (exact && track.last_ != number) ||
               !track.newest().TryExtend(box, number)) {
      track.StartRun(box, number);
    }
    NoteUse(track, hull, number);
  }
  // The same for many pieces that suit Stamps, and for many runs, which it takes.
  void Record(Track& track, std::span<const Piece> pieces, Range hull, uint32_t number);
  void Record(Track& track, RunIndex& runs, uint32_t number);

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

  void NoteUse(Track& track, Range hull, uint32_t number) {
    track.last_ = number;
    track.hull_ = Span(track.hull_, hull);
    List& list = lists_[track.list_];
    list.last = number;
    if (list.newest != &track) MoveToFront(track, list);
  }
  static void MoveToFront(Track& track, List& list);

  std::vector<List> lists_;
  std::vector<std::unique_ptr<Track>> tracks_;
  size_t used_ = 0;
  uint32_t stamped_ = 0;  // Of those tracks.
};

}  // namespace npusan
