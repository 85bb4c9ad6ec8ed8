#include "analyzer/replay/launch/wait_log.h"

namespace npusan {
namespace {

constexpr size_t kMostUses = 1 << 21;

}  // namespace

WaitLog::Moment WaitLog::MomentOf(uint32_t task, uint32_t core, const Clock& own,
                                  const View& view) {
  uint32_t& latest = latest_views_[core];
  if (!is_full && views[latest] != view) {
    latest = views.size();
    views.push_back(view);
  }
  return {task, core, own, latest};
}

void WaitLog::Add(const Use& use) {
  is_full |= uses.size() == kMostUses;
  if (!is_full) uses.push_back(use);
}

void WaitLog::Add(const Event& event, const Moment& at, uint32_t number) {
  for (size_t i = 0; i < event.placements.size(); ++i) {
    const Access& access = event.footprint->accesses[i];
    const Placement& placement = event.placements[i];
    if (placement.block == nullptr || placement.fault != Placement::Fault::kNone) continue;
    const bool is_cached_store = access.cached && access.writes();
    const bool counts_when_issued =
        event.actor.pipe == Pipe::kScalar && (is_cached_store || !access.writes());
    const uint32_t entry = counts_when_issued ? Clock::kScalarIssued : Index(event.actor.pipe);
    for (const Piece& piece : event.footprint->PiecesOf(access)) {
      Add({at, event.site, placement.block, access.kind, piece.extent, entry,
           is_cached_store ? UINT32_MAX : number});
      if (is_cached_store && !is_full) {
        unflushed_.emplace(std::tuple(at.task, at.core, access.hull.begin), uses.size() - 1);
      }
    }
  }
}

void WaitLog::Flush(uint32_t task, uint32_t core, Range lines, uint32_t tick) {
  const auto end = unflushed_.lower_bound({task, core, lines.end});
  for (auto store = unflushed_.lower_bound({task, core, lines.begin}); store != end;) {
    Use& use = uses[store->second];
    use.number = use.at.own.entries[Clock::kScalarIssued] = tick;
    store = unflushed_.erase(store);
  }
}

void WaitLog::Clear() {
  uses.clear();
  waits.clear();
  changes.clear();
  views.resize(1);
  is_full = false;
  latest_views_.clear();
  unflushed_.clear();
}

}  // namespace npusan
