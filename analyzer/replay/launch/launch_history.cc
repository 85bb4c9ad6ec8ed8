#include "analyzer/replay/launch/launch_history.h"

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

bool IsOfThreads(const LaunchHistory::Origin& origin) { return origin.pipe == Pipe::kVector; }

bool IsScalarLoad(const LaunchHistory::Origin& origin) {
  return origin.pipe == Pipe::kScalar && origin.kind == AccessKind::kRead;
}

}  // namespace

inline Touch LaunchHistory::TouchOf(const Origin& origin, uint32_t core, Range hull) const {
  return {origin.site, {launch_, core, origin.pipe, 0, 0}, origin.kind, hull};
}

// Which core ran first says nothing of where a barrier belongs, but the order within one core does.
void LaunchHistory::Tell(Conflict conflict) const {
  if (phase != nullptr && conflict.signal == nullptr && conflict.kind == Conflict::Kind::kRace) {
    const auto earlier = std::ranges::find(*phase, conflict.earlier.site);
    conflict.is_in_program_order = earlier != phase->end();
    if (conflict.is_in_program_order && std::ranges::find(*phase, conflict.later.site) < earlier) {
      std::swap(conflict.earlier, conflict.later);
    }
  }
  context_.Tell(&Checker::OnConflict, conflict);
}

void LaunchHistory::Start(const Launch& launch, bool has_polls) {
  launch_ = &launch;
  has_polls_ = has_polls;
  phase = nullptr;
  sent.Clear();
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
    const auto is_between = [&](const Run& run, uint32_t owner) {
      if (owner == core && origin.pipe == Pipe::kScalar) return false;
      const auto is_unknown = [&](const View& view) {
        return run.OverlapAfter(view.Of(owner)[origin.pipe], Box::Of(bytes), bytes);
      };
      if (!is_unknown(then) || is_unknown(now)) return false;
      found = TouchOf(origin, owner, run.hull);
      return true;
    };
    if (track->runs.Any(bytes, is_between)) break;
  }
  return found;
}

bool LaunchHistory::IsSeenComplete(const Actor& writer, uint32_t number, uint32_t core,
                                   const View& view) const {
  if (observers_.empty()) return false;
  const auto observers = observers_.find(std::tuple(writer.core, writer.pipe, number));
  return observers != observers_.end() &&
         std::ranges::any_of(observers->second, [&](const auto& observer) {
           return observer.first == core ||
                  view.Of(observer.first).scalar_issued() >= observer.second;
         });
}

template <typename Visit>
LaunchHistory::SharedTrack& LaunchHistory::Meet(const Origin& origin, uint32_t first_block,
                                                Visit&& visit) {
  auto& tracks = by_block_[origin.block];
  SharedTrack* own = nullptr;
  for (SharedTrack* track : tracks) {
    if (track->origin == origin) own = track;
    if (origin.polls || track->origin.polls) continue;
    // Threads have an order of their own, in which SIMT replay looks for their races.
    if (IsOfThreads(origin) && IsOfThreads(track->origin)) continue;
    if (NeedOrder(track->origin.kind, origin.kind)) visit(*track);
  }
  if (own != nullptr) return *own;
  if (used_ == tracks_.size()) tracks_.push_back(std::make_unique<SharedTrack>());
  own = tracks.emplace_back(tracks_[used_++].get());
  own->origin = origin;
  own->first_block = first_block;
  own->runs.Clear();
  // A write that a poll has seen is known by its run's number.
  own->runs.merges = !has_polls_;
  return *own;
}

template <typename Counts, typename Visit>
bool LaunchHistory::AnyConflict(const SharedTrack& other, const Origin& origin, const Run& run,
                                uint32_t core, const View& view, Counts&& counts,
                                Visit&& visit) const {
  const Origin& theirs = other.origin;
  const bool may_share_lines = origin.cached && theirs.cached &&
                               origin.kind == AccessKind::kWrite &&
                               theirs.kind == AccessKind::kWrite;
  const Box bytes = run.Bytes();
  const auto test = [&](const Run& earlier, uint32_t owner) {
    if (!counts(owner)) return false;
    const Clock& clock = view.Of(owner);
    const uint32_t known = clock[theirs.pipe];
    if (earlier.last() <= known) return false;
    Conflict::Kind kind = Conflict::Kind::kRace;
    auto shared = earlier.OverlapAfter(known, bytes, run.hull);
    if (shared && IsScalarLoad(theirs) &&
        !earlier.OverlapAfter(clock.entries[Clock::kScalarIssued], bytes, run.hull)) {
      kind = Conflict::Kind::kOvertakenLoad;
    } else if (!shared && may_share_lines) {
      kind = Conflict::Kind::kSharedLine;
      shared = InSameLine(earlier, known, bytes);
    }
    if (!shared || IsSeenComplete({launch_, owner, theirs.pipe}, earlier.first, core, view)) {
      return false;
    }
    Conflict conflict{kind,
                      TouchOf(theirs, owner, earlier.hull),
                      TouchOf(origin, core, run.hull),
                      Space::kGm,
                      *shared,
                      origin.block};
    sent.Blame(conflict, clock,
               [&](uint32_t number) { return !earlier.OverlapAfter(number, bytes, run.hull); });
    return visit(conflict);
  };
  return other.runs.Any(may_share_lines ? WholeLines(run.hull) : run.hull, test);
}

inline bool LaunchHistory::TellOfSame(const SharedTrack& other, const Origin& origin, Range bytes,
                                      uint32_t core, const View& view) const {
  const Origin& theirs = other.origin;
  if (IsScalarLoad(theirs) || !observers_.empty() || !view.empty()) return false;
  const auto same =
      other.runs.FindSame(bytes, [&](uint32_t, uint32_t owner) { return owner != core; });
  if (!same) return false;
  Tell(Conflict{Conflict::Kind::kRace, TouchOf(theirs, same->owner, bytes),
                TouchOf(origin, core, bytes), Space::kGm, bytes, origin.block, nullptr, nullptr});
  return true;
}

void LaunchHistory::Add(const Origin& origin, const Run& run, uint32_t core, const View& view) {
  const auto is_other = [&](uint32_t owner) { return owner != core; };
  const auto tell = [&](const Conflict& conflict) {
    Tell(conflict);
    return conflict.kind == Conflict::Kind::kRace;
  };
  const auto check = [&](const SharedTrack& other) {
    if (other.runs.IsAllOf(core) || !other.runs.hull().Overlaps(WholeLines(run.hull))) return;
    if (run.count != 1 && !run.IsScattered()) {
      AnyConflict(other, origin, run, core, view, is_other, tell);
      return;
    }
    for (uint32_t i = 0; i < run.count; ++i) {
      const uint64_t base = run.box.base + i * run.step;
      if (run.box.depth != 0 ||
          !TellOfSame(other, origin, {base, base + run.box.run}, core, view)) {
        AnyConflict(other, origin, run.Member(i), core, view, is_other, tell);
      }
    }
  };
  Meet(origin, 0, check).runs.Insert(run, core);
}

bool LaunchHistory::MeetsEarlierPart(const SharedTrack& other, const Origin& origin, const Run& run,
                                     uint32_t first_block) const {
  static const View kNothing;
  return AnyConflict(
      other, origin, run, Actor::kNoCore, kNothing,
      [&](uint32_t owner) { return launch_->shape.BlockOf(owner) < first_block; },
      [](const Conflict&) { return true; });
}

bool LaunchHistory::AddApart(const Origin& origin, const Run& run, uint32_t core,
                             uint32_t first_block) {
  bool meets = false;
  const auto check = [&](const SharedTrack& other) {
    meets |= other.first_block != first_block && MeetsEarlierPart(other, origin, run, first_block);
  };
  Meet(origin, first_block, check).runs.Insert(run, core);
  return !meets;
}

bool LaunchHistory::AddApart(const Origin& origin, RunIndex& runs, uint32_t first_block) {
  bool meets = false;
  const auto check = [&](const SharedTrack& other) {
    meets |= other.first_block != first_block &&
             other.runs.hull().Overlaps(WholeLines(runs.hull())) &&
             runs.Any([&](const Run& run, uint32_t) {
               return MeetsEarlierPart(other, origin, run, first_block);
             });
  };
  Meet(origin, first_block, check).runs.Append(runs);
  return !meets;
}

}  // namespace npusan
