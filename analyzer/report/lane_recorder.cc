#include "analyzer/report/lane_recorder.h"

#include <algorithm>

#include "analyzer/report/core_lanes.h"
#include "analyzer/report/stream_lanes.h"

namespace npusan {
namespace {

std::pair<uint32_t, uint32_t> KeyOf(const Site& site, const Site* other) {
  if (other == nullptr) return {site.place, UINT32_MAX};
  return std::minmax(site.place, other->place);
}

bool IsSimt(const Launch& launch) { return launch.grid[0] != 0; }

class LogShard : public Shard {
 public:
  explicit LogShard(CoreLog& log) : log_(log) { wants_controls = wants_edges = true; }

  void OnAccess(const Event& event) override { log_.Add(event); }
  void OnControl(const Event& event) override {
    if (event.effect == Effect::kSync) log_.Add(event);
  }
  void OnSyncEdge(const SyncEdge& edge) override { log_.Add(edge); }

 private:
  CoreLog& log_;
};

class LaneRecorder : public Checker {
 public:
  explicit LaneRecorder(LaneBook& book) : book_(book) {}

  void OnHostEvent(const HostEvent& event) override { streams_.Follow(event); }

  std::unique_ptr<Shard> StartCore(const Actor& core) override {
    if (IsSimt(*core.launch)) return nullptr;
    if (core.launch != launch_) logs_.clear();
    launch_ = core.launch;
    return std::make_unique<LogShard>(LogOf(core));
  }

  void OnConflict(const Conflict& conflict) override {
    Lanes* lanes = book_.Start(*conflict.earlier.site, conflict.later.site);
    if (lanes == nullptr) return;
    const Actor& earlier = conflict.earlier.actor;
    const Actor& later = conflict.later.actor;
    if (later.launch == nullptr || later.launch != earlier.launch) {
      *lanes = streams_.DrawRace(conflict);
    } else if (IsSimt(*later.launch)) {
      *lanes = DrawThreadRace(conflict);
    } else if (later.core == earlier.core) {
      *lanes = DrawPipeRace(LogOf(later), conflict);
    } else {
      *lanes = DrawCoreRace(LogOf(earlier), LogOf(later), conflict);
    }
  }

  void OnDeadlock(std::span<const BlockedWait> waits) override {
    Lanes* lanes = book_.Start(*waits.front().site, nullptr);
    if (lanes == nullptr) return;
    *lanes = waits.front().actor.launch == nullptr
                 ? streams_.DrawDeadlock(waits)
                 : DrawDeadlock(waits, [this](const Actor& core) -> auto& { return LogOf(core); });
  }
  void OnStreamDeadlock(std::span<const BlockedWait> waits) override { OnDeadlock(waits); }

 private:
  CoreLog& LogOf(const Actor& core) { return logs_.try_emplace(core.core, clock_).first->second; }

  LaneBook& book_;
  StreamLog streams_;
  const Launch* launch_ = nullptr;
  uint64_t clock_ = 0;
  std::map<uint32_t, CoreLog> logs_;
};

}  // namespace

Lanes* LaneBook::Start(const Site& site, const Site* other) {
  // A drawing is larger than the rest of its finding, and nobody reads this many.
  constexpr size_t kMostDrawings = 500;
  if (drawings_.size() == kMostDrawings) return nullptr;
  const auto [entry, is_new] = drawings_.try_emplace(KeyOf(site, other));
  return is_new ? &entry->second : nullptr;
}

std::optional<Lanes> LaneBook::Of(const Finding& finding) const {
  const std::string_view kind = finding.kind->name;
  const bool is_deadlock = kind == "deadlock";
  if (!is_deadlock && kind != "race" && kind != "false-sharing") return std::nullopt;
  const auto found =
      drawings_.find(KeyOf(*finding.sites[0], is_deadlock ? nullptr : finding.sites[1]));
  return found == drawings_.end() ? std::nullopt : std::optional(found->second);
}

std::unique_ptr<Checker> MakeLaneRecorder(LaneBook& book) {
  return std::make_unique<LaneRecorder>(book);
}

}  // namespace npusan
