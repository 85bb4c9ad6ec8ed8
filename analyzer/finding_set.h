// Groups what the checkers report, so that one bug is one finding.
#pragma once

#include <deque>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyzer/finding.h"

namespace npusan {

class FindingSet : public Findings {
 public:
  // Generated code can have a finding for every pair of its lines. Those beyond are only counted.
  static constexpr size_t kMostOfOneKind = 5000;

  Finding& Report(const Kind& kind, const Actor& actor, const Site* site,
                  const Site* other) override;
  void Explain(const Reading& reading) override;
  void NoteGap(const Gap& gap) override { gaps_.push_back(gap); }

  // Reports all of these to `whole`, as if they had been found in `launch`.
  void AddTo(Findings& whole, const Launch& launch) const;
  const auto& all() const { return findings_; }
  // How many findings of each kind were beyond the limit.
  std::vector<std::pair<const Kind*, uint64_t>> Unlisted() const;
  // Errors first, and otherwise in the order of discovery. Leaves out those that others explain.
  std::vector<Finding> Take();

 private:
  using Key = std::tuple<const Kind*, uint32_t, uint32_t>;

  // Most reports repeat a finding of a moment ago, for the same core.
  struct Recent {
    Key key;
    Finding* finding = nullptr;
    uint32_t launch = 0;
    uint32_t core = 0;
  };

  Finding& FindOrAdd(const Key& key, const Site* site, const Site* other);
  bool IsRedundant(const Key& key, const Finding& finding) const;

  std::deque<std::pair<Key, Finding>> findings_;
  absl::flat_hash_map<Key, Finding*> by_key_;
  std::array<Recent, 64> recent_{};
  // All findings of a kind that are beyond the limit share one, which is never described.
  struct Tally {
    Finding sink;
    uint64_t findings = 0;
  };
  std::deque<Tally> tallies_;
  std::vector<Gap> gaps_;
  absl::flat_hash_map<std::pair<const Site*, Space>, Range> explained_;
};

}  // namespace npusan
