#include "analyzer/replay/history/access_history.h"

#include <algorithm>

namespace npusan {

std::optional<Track::Hit> Track::Search(uint32_t known, const Box& box, Range box_hull) const {
  std::optional<Hit> hit;
  const auto test = [&](const Run& run, uint32_t) {
    if (const auto bytes = run.OverlapAfter(known, box, box_hull))
      hit = {run.hull, run.first, *bytes};
    return hit.has_value();
  };
  for (uint32_t i = used_; i-- > 0;) {
    const Run& run = recent_[order_[i]];
    if (run.last() <= known) break;
    if (run.hull.Overlaps(box_hull) && test(run, 0)) return hit;
  }
  if (last_indexed_ > known && indexed_.Any(box_hull, test)) {
    ++hits_in_index_;
    return hit;
  }
  if (last_stamped_ <= known) return hit;
  if (const auto bytes = stamps_.Find(known, box)) hit = {hull_, last_stamped_, *bytes};
  return hit;
}

void Track::RetireAll() {
  for (uint32_t i = 0; i < used_; ++i) Retire(recent_[order_[i]]);
  used_ = 0;
}

void Track::StartRun(const Box& box, uint32_t number) {
  constexpr uint32_t kManyHits = 16, kUnmerged = 1024;
  if (used_ != 0 && newest().count > 2) hits_in_index_ = 0;
  if (hits_in_index_ >= kManyHits && used_ == kRecent) {
    hits_in_index_ = 0;
    unmerged_left_ = kUnmerged;
    RetireAll();
    return Retire({box, number});
  }
  // A loop over a few buffers repeats its runs, so most of them end here.
  uint32_t freed = 0;
  while (freed + 1 < used_ && !recent_[order_[freed]].SameBytes(newest())) ++freed;
  if (freed + 1 >= used_) {
    freed = used_ == kRecent ? 0 : used_;
    used_ == kRecent ? Retire(recent_[order_[0]]) : void(++used_);
  }
  for (; freed + 1 < used_; ++freed) std::swap(order_[freed], order_[freed + 1]);
  newest().Restart(box, number);
}

void AccessHistory::Record(Track& track, std::span<const Piece> pieces, Range hull,
                           uint32_t number) {
  // Stamps take memory by the size of UB, and not by what was accessed.
  constexpr uint32_t kMostStamped = 16;
  if (track.last_stamped_ == 0 && stamped_ == kMostStamped) {
    for (const Piece& piece : pieces) Record(track, piece.extent, hull, number);
    return;
  }
  stamped_ += track.last_stamped_ == 0 ? 1 : 0;
  track.stamps_.Record(pieces, hull, number);
  track.last_stamped_ = number;
  NoteUse(track, hull, number);
}

void AccessHistory::Record(Track& track, RunIndex& runs, uint32_t number) {
  track.RetireAll();
  NoteUse(track, runs.hull(), number);
  runs.Renumber(number);
  track.indexed_.Append(runs);
  track.last_indexed_ = number;
}

Track& AccessHistory::AddTrack(const Site* site, uint32_t agent, AccessKind kind) {
  if (used_ == tracks_.size()) tracks_.push_back(std::make_unique<Track>());
  Track& track = *tracks_[used_++];
  track.site = site;
  track.agent = agent;
  track.kind = kind;
  track.used_ = track.last_ = track.last_indexed_ = track.last_stamped_ = 0;
  track.hits_in_index_ = track.unmerged_left_ = 0;
  track.newer_ = track.older_ = nullptr;
  track.hull_ = {};
  track.indexed_.Clear();
  track.stamps_.Clear();
  const auto list = std::ranges::find_if(
      lists_, [&](const List& other) { return other.agent == agent && other.kind == kind; });
  track.list_ = list - lists_.begin();
  if (list == lists_.end()) lists_.push_back({agent, kind});
  return track;
}

void AccessHistory::Clear() {
  lists_.clear();
  used_ = stamped_ = 0;
}

void AccessHistory::MoveToFront(Track& track, List& list) {
  if (track.newer_ != nullptr) track.newer_->older_ = track.older_;
  if (track.older_ != nullptr) track.older_->newer_ = track.newer_;
  track.newer_ = nullptr;
  track.older_ = list.newest;
  if (list.newest != nullptr) list.newest->newer_ = &track;
  list.newest = &track;
}

}  // namespace npusan
