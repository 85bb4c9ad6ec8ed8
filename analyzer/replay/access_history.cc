#include "analyzer/replay/access_history.h"

#include <algorithm>

namespace npusan {

std::optional<Track::Hit> Track::Find(uint32_t known, const Box& box, Range box_hull) const {
  std::optional<Hit> hit;
  const auto test = [&](const Run& run) {
    if (const auto bytes = run.OverlapAfter(known, box, box_hull)) hit = {&run, *bytes};
    return hit.has_value();
  };
  if (std::none_of(recent_.rbegin(), recent_.rend(), test) && last_indexed_ > known) {
    indexed_->Any(box_hull, [&](const RunIndex::Entry& entry) { return test(entry.run); });
  }
  return hit;
}

void Track::StartRun(const Box& box, uint32_t number) {
  if (recent_.size() > 1) {
    // A loop over a few buffers repeats its runs, so most of them end here.
    const auto repeated = std::find_if(recent_.begin(), recent_.end() - 1, [&](const Run& run) {
      return run.SameBytes(recent_.back());
    });
    if (repeated != recent_.end() - 1) {
      recent_.erase(repeated);
    } else if (recent_.size() == kRecent) {
      if (indexed_ == nullptr) indexed_ = std::make_unique<RunIndex>();
      indexed_->Insert(recent_.front(), 0);
      last_indexed_ = recent_.front().last();
      recent_.erase(recent_.begin());
    }
  }
  recent_.emplace_back(box, number);
}

Track& AccessHistory::AddTrack(const Site* site, uint32_t agent, AccessKind kind) {
  if (used_ == tracks_.size()) tracks_.push_back(std::make_unique<Track>());
  Track& track = *tracks_[used_++];
  track.site = site;
  track.agent = agent;
  track.kind = kind;
  track.last_ = track.last_indexed_ = 0;
  track.newer_ = track.older_ = nullptr;
  track.hull_ = {};
  track.recent_.erase(track.recent_.begin(), track.recent_.end());
  track.indexed_.reset();
  const auto list = std::ranges::find_if(
      lists_, [&](const List& other) { return other.agent == agent && other.kind == kind; });
  track.list_ = list - lists_.begin();
  if (list == lists_.end()) lists_.push_back({agent, kind});
  return track;
}

void AccessHistory::Clear() {
  lists_.erase(lists_.begin(), lists_.end());
  used_ = 0;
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
