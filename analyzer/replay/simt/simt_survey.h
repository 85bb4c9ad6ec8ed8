// A first, quick pass over a SIMT launch. It finds the bytes of GM that each site touches, which
// are the launch's summary. It also tells where no race can be, so that replay need not look.
#pragma once

#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "analyzer/replay/simt/simt_reader.h"

namespace npusan {

// A bit for each byte.
class ByteSet {
 public:
  // Returns whether some were there already.
  bool Add(uint64_t address, uint64_t bytes);
  bool Overlaps(const ByteSet& other) const;
  // The fewest ranges, in order.
  std::vector<Range> Ranges() const;

 private:
  static constexpr uint64_t kPageWords = 128;
  using Page = std::array<uint64_t, kPageWords>;

  absl::flat_hash_map<uint64_t, std::unique_ptr<Page>> pages_;
  uint64_t last_number_ = UINT64_MAX;
  Page* last_ = nullptr;
};

class SimtSurvey {
 public:
  // Reads one stretch. The accesses of one that `is_alone` in its stream enter the launch's summary
  // from here, and those of the others through their cores.
  void Add(uint32_t block, BlockReader& reader, bool is_alone);
  // Call after the last block.
  void Finish(LaunchHistory& history);

  bool MayRace(const Site& site, const Buffer& block) const {
    const auto found = by_origin_.find(std::pair(&site, &block));
    return found != by_origin_.end() && found->second->may_race;
  }
  // Whether a block's accesses to UB may race, after that many barriers.
  bool MayRaceInUb(uint32_t block, size_t barriers) const { return ub_phases_[block][barriers]; }
  // The addresses at which some poll reads an old value.
  const absl::flat_hash_set<uint64_t>& OldReads(Space space) const {
    return space == Space::kUb ? old_in_ub_ : old_in_gm_;
  }

 private:
  struct Track {
    LaunchHistory::Origin origin;
    ByteSet bytes;
    bool may_race = false;
  };

  void AddToGm(const Site& site, const WarpAccess& access, const Buffer& block);

  std::vector<std::unique_ptr<Track>> tracks_;
  absl::flat_hash_map<std::pair<const Site*, const Buffer*>, Track*> by_origin_;
  std::vector<std::vector<bool>> ub_phases_;
  absl::flat_hash_set<uint64_t> old_in_ub_, old_in_gm_;
  bool summarizes_ = false;
};

}  // namespace npusan
