#include "analyzer/replay/launch_history.h"

#include "analyzer/replay/scattered_run.h"

namespace npusan {
namespace {

Range WholeLines(Range range) {
  return {range.begin / kCacheLineBytes * kCacheLineBytes,
          (range.end + kCacheLineBytes - 1) / kCacheLineBytes * kCacheLineBytes};
}

// Some bytes of `other`, numbered above `known`, in a cache line that `bytes` touches.
std::optional<Range> InSameLine(const Run& other, uint32_t known, const Box& bytes) {
  std::optional<Range> found;
  const Range near = WholeLines(other.hull);
  const bool keeps_its_place_in_lines =
      bytes.depth == 1 && bytes.levels[0].stride % kCacheLineBytes == 0;
  if (bytes.depth == 0 || keeps_its_place_in_lines) {
    Box lines = Box::Of(WholeLines({bytes.base, bytes.base + bytes.run}));
    if (bytes.depth == 1)
      lines = lines.Repeated(bytes.levels[0].count, bytes.levels[0].stride).Normalized();
    return other.OverlapAfter(known, lines, lines.hull());
  }
  bytes.ForEachRun([&](uint64_t address, uint64_t size) {
    const Range lines = WholeLines({address, address + size});
    if (!found && near.Overlaps(lines)) found = other.OverlapAfter(known, Box::Of(lines), lines);
  });
  return found;
}

}  // namespace

void LaunchHistory::Start(const Launch& launch) {
  launch_ = &launch;
  used_ = 0;
  by_block_.clear();
  observers_.clear();
}

std::optional<Touch> LaunchHistory::FindWriteBetween(const Block& block, Range bytes, uint32_t core,
                                                     const View& then, const View& now) const {
  const auto tracks = by_block_.find(&block);
  if (tracks == by_block_.end()) return std::nullopt;
  std::optional<Touch> found;
  for (const SharedTrack* track : tracks->second) {
    const Origin& origin = track->origin;
    if (origin.kind == AccessKind::kRead) continue;
    const auto is_between = [&](const RunIndex::Entry& entry) {
      if (entry.owner == core && origin.pipe == Pipe::kScalar) return false;
      const auto is_unknown = [&](const View& view) {
        return entry.run.OverlapAfter(view.Of(entry.owner)[origin.pipe], Box::Of(bytes), bytes);
      };
      if (!is_unknown(then) || is_unknown(now)) return false;
      found = {origin.site, {launch_, entry.owner, origin.pipe}, origin.kind, entry.run.hull};
      return true;
    };
    if (track->runs.Any(bytes, is_between)) break;
  }
  return found;
}

bool LaunchHistory::IsSeenComplete(const RunIndex::Entry& write, Pipe pipe, uint32_t core,
                                   const View& view) const {
  const auto observers = observers_.find(std::tuple(write.owner, pipe, write.run.first));
  return observers != observers_.end() &&
         std::ranges::any_of(observers->second, [&](const auto& observer) {
           return observer.first == core ||
                  view.Of(observer.first).scalar_issued() >= observer.second;
         });
}

void LaunchHistory::Add(const Origin& origin, const Run& run, uint32_t core, const View& view) {
  auto& tracks = by_block_[origin.block];
  SharedTrack* own = nullptr;
  for (SharedTrack* track : tracks) {
    if (track->origin == origin) own = track;
    if (origin.polls || track->origin.polls) continue;
    if (NeedOrder(track->origin.kind, origin.kind)) {
      ForEachDensePart(run, [&](const Run& part) { Check(*track, origin, part, core, view); });
    }
  }
  if (own == nullptr) {
    if (used_ == tracks_.size()) tracks_.push_back(std::make_unique<SharedTrack>());
    own = tracks.emplace_back(tracks_[used_++].get());
    own->origin = origin;
    own->runs.Clear();
  }
  own->runs.Insert(run, core);
}

void LaunchHistory::Check(const SharedTrack& other, const Origin& origin, const Run& run,
                          uint32_t core, const View& view) const {
  const Origin& theirs = other.origin;
  const bool may_share_lines = origin.cached && theirs.cached &&
                               origin.kind == AccessKind::kWrite &&
                               theirs.kind == AccessKind::kWrite;
  const bool is_scalar_load = theirs.pipe == Pipe::kScalar && theirs.kind == AccessKind::kRead;
  std::optional<Box> bytes;
  other.runs.Any(may_share_lines ? WholeLines(run.hull) : run.hull, [&](const auto& entry) {
    if (entry.owner == core) return false;
    const Clock& clock = view.Of(entry.owner);
    const uint32_t known = clock[theirs.pipe];
    if (entry.run.last() <= known) return false;
    if (!bytes) bytes = run.Bytes();
    Conflict::Kind kind = Conflict::Kind::kRace;
    auto shared = entry.run.OverlapAfter(known, *bytes, run.hull);
    if (shared && is_scalar_load &&
        !entry.run.OverlapAfter(clock.entries[Clock::kScalarIssued], *bytes, run.hull)) {
      kind = Conflict::Kind::kOvertakenLoad;
    } else if (!shared && may_share_lines) {
      kind = Conflict::Kind::kSharedLine;
      shared = InSameLine(entry.run, known, *bytes);
    }
    if (!shared || IsSeenComplete(entry, theirs.pipe, core, view)) return false;
    context_.Tell(
        &Checker::OnConflict,
        Conflict{kind,
                 {theirs.site, {launch_, entry.owner, theirs.pipe}, theirs.kind, entry.run.hull},
                 {origin.site, {launch_, core, origin.pipe}, origin.kind, run.hull},
                 Space::kGm,
                 *shared,
                 origin.block});
    return kind == Conflict::Kind::kRace;
  });
}

}  // namespace npusan
