// The scalar units' data caches, which are written back and emptied only by dcci and at the end of
// the kernel. Finds ordered pairs of accesses that a cache breaks. Unordered ones are races.
#pragma once

#include <memory>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "analyzer/replay/launch/launch_history.h"

namespace npusan {

// A bit for each of `bytes`, which are in one line.
inline uint64_t MaskOf(Range bytes) {
  return ~uint64_t{0} >> (kCacheLineBytes - bytes.size()) << bytes.begin % kCacheLineBytes;
}

// What is complete when an instruction starts.
struct Knowledge {
  uint32_t core;
  const Clock& own;
  const View& others;

  const Clock& Of(uint32_t other) const { return other == core ? own : others.Of(other); }
};

// The cached stores of all cores of a launch.
class CachedStores {
 public:
  // Those of one site to one line between two flushes. A tick is a number on the scalar pipe.
  struct Store {
    const Site* site;
    uint32_t core;
    uint32_t tick;
    uint32_t flush_tick = UINT32_MAX;
    uint64_t bytes = 0;  // A bit for each.
    // The first poll that saw it.
    const Site* poll = nullptr;
    uint32_t poll_core = 0;
    uint32_t poll_tick = 0;
  };
  using Line = absl::InlinedVector<Store*, 1>;

  bool empty() const { return stores_ == 0; }
  bool MayOverlap(Range range) const { return hull_.Overlaps(range); }
  // The record for a store to the line at `address`.
  Store& Add(uint64_t address, const Site* site, uint32_t core, uint32_t tick);
  // Reports the stores that precede access `index` of `event` and whose flush does not.
  void Check(const Event& event, size_t index, const Knowledge& known,
             const ReplayContext& context) const;
  // A poll has seen the store `write`, so its line has been written back since.
  void Seen(const Touch& write, uint32_t tick, const Event& poll, uint32_t poll_tick);

 private:
  absl::btree_map<uint64_t, Line> lines_;
  std::vector<std::unique_ptr<Store[]>> storage_;
  size_t stores_ = 0;
  Range hull_;
};

// The lines that one core holds.
class ScalarCache {
 public:
  void Start(CachedStores& stores, const LaunchHistory& history, const ReplayContext& context);

  // Whether the core may have learned of writes since the last Learn().
  bool IsBehind(const Clock& own, uint32_t view_changes) const {
    return views_.empty() || view_changes != view_changes_ ||
           own[Pipe::kMte3] != own_[Pipe::kMte3] || own[Pipe::kFix] != own_[Pipe::kFix];
  }
  // The launch's history must have all the core's accesses by now.
  void Learn(const Knowledge& known, uint32_t view_changes);

  // A cached load or store. A poll reads until it gets a fresh line.
  void Use(const Event& event, uint32_t tick, bool polls);
  // The same for a core that has heard from no other, if it only uses its latest line again.
  bool TryRepeat(const Event& event, const Clock& own) {
    const Access& access = event.footprint->accesses[0];
    const Recent& recent = recent_[access.writes() ? 1 : 0];
    if (recent.site != event.site || !recent.bytes.Contains(access.hull) || access.hull.empty() ||
        IsBehind(own, view_changes_)) {
      return false;
    }
    if (recent.store != nullptr) recent.store->bytes |= MaskOf(access.hull);
    return true;
  }
  // A dcci, or the end of the kernel. `shift` is that of its address, if it is an alias.
  void Flush(const Event& event, uint32_t tick, const View& view, uint64_t shift);

 private:
  struct Line {
    uint32_t filled;  // The view with the writes that its contents are sure to reflect.
    CachedStores::Line stores;
  };
  struct Recent {
    const Site* site = nullptr;
    Range bytes;
    CachedStores::Store* store = nullptr;
  };

  void DropUnusedViews();
  void UseLine(uint64_t address, Range bytes, const Event& event, uint32_t tick, bool polls);
  void WriteBack(uint64_t address, const Line& line, const Event& event, uint32_t tick,
                 const View& view) const;

  CachedStores* stores_ = nullptr;
  const LaunchHistory* history_ = nullptr;
  const ReplayContext* context_ = nullptr;
  absl::flat_hash_map<uint64_t, Line> lines_;
  std::array<Recent, 2> recent_{};  // The latest load and store, if their lines are up to date.
  std::vector<View> views_;         // The last is the present one.
  Clock own_;
  uint32_t view_changes_ = 0;
};

}  // namespace npusan
