#include "analyzer/replay/simd/part_inside.h"

#include "analyzer/replay/memory/memory_map.h"
#include "common/trace/limits.h"

namespace npusan {

// `box` is normalized. Rows that overlap each other could each be cut, so the work is limited.
void PartInside::Add(const Box& box, Range bounds, Content content) {
  const Range hull = box.hull();
  if (hull.empty() || !hull.Overlaps(bounds) || steps_left_ == 0) return;
  --steps_left_;
  if (bounds.Contains(hull)) {
    if (box.CountRuns() <= limits::kRunsOfAccess) footprint_.pieces.emplace_back(box, content);
    return;
  }
  if (box.depth == 0) {
    footprint_.pieces.emplace_back(Box::Of(Common(hull, bounds)), content);
    return;
  }
  const Box::Level rows = box.levels[box.depth - 1];
  Box row = box;
  row.levels[--row.depth] = {};
  const uint64_t half = rows.count / 2;
  Add(row.Repeated(half, rows.stride), bounds, content);
  Add(row.Shifted(half * rows.stride).Repeated(rows.count - half, rows.stride), bounds, content);
}

const Event& PartInside::Clip(const Event& event) {
  constexpr size_t kMostSteps = 1 << 12;
  footprint_ = *event.footprint;
  placements_.assign(event.placements.begin(), event.placements.end());
  for (size_t i = 0; i < placements_.size(); ++i) {
    Access& access = footprint_.accesses[i];
    Placement& placement = placements_[i];
    // A scalar access is a few bytes, and its cache lines would all need bounds too.
    if (!Strays(placement) || event.effect == Effect::kScalar ||
        (access.space == Space::kGm && placement.block == nullptr)) {
      continue;
    }
    const size_t first = footprint_.pieces.size();
    steps_left_ = kMostSteps;
    for (const Piece& piece : event.footprint->PiecesOf(access)) {
      Add(piece.extent, placement.bounds, piece.content);
    }
    if (footprint_.pieces.size() == first) continue;
    access.first_piece = first;
    access.piece_count = footprint_.pieces.size() - first;
    access.hull = {};
    for (const Piece& piece : footprint_.PiecesOf(access)) {
      access.hull = Span(access.hull, piece.extent.hull());
    }
    placement.fault = Placement::Fault::kNone;
  }
  event_ = event;
  event_.footprint = &footprint_;
  event_.placements = placements_;
  return event_;
}

}  // namespace npusan
