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
  Finding& Report(const Kind& kind, const Actor& actor, const Site* site,
                  const Site* other) override;
  void Explain(const Reading& reading) override;
  void NoteGap(const Gap& gap) override { gaps_.push_back(gap); }

  // Reports all of these to `whole`, as if they had been found in `launch`.
  void AddTo(Findings& whole, const Launch& launch) const;
  const auto& all() const { return findings_; }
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
  std::array<Recent, 16> recent_{};
  std::vector<Gap> gaps_;
  absl::flat_hash_map<std::pair<const Site*, Space>, Range> explained_;
};

}  // namespace npusan
