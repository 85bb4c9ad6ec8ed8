#include "analyzer/finding_set.h"

#include <algorithm>

namespace npusan {

Finding& FindingSet::Report(const Kind& kind, const Actor& actor, const Site* site,
                            const Site* other) {
  const uint32_t second = other == nullptr ? site->place : other->place;
  const Key key{&kind, std::min(site->place, second), std::max(site->place, second)};
  Finding*& finding = by_key_[key];
  if (finding == nullptr)
    finding = &findings_.emplace_back(key, Finding{.kind = &kind, .sites = {site, other}}).second;
  ++finding->count;
  finding->Affects(actor);
  return *finding;
}

void FindingSet::Explain(const Reading& reading) {
  Range& range = explained_[{reading.site, reading.space}];
  range = Span(range, reading.range);
}

bool FindingSet::IsRedundant(const Key& key, const Finding& finding) const {
  const auto [kind, first, second] = key;
  if (by_key_.contains(Key{kind->yields_to, first, second})) return true;
  return !finding.depends_on.empty() &&
         std::ranges::all_of(finding.depends_on, [&](const Reading& reading) {
           const auto found = explained_.find(std::pair(reading.site, reading.space));
           return found != explained_.end() && found->second.Overlaps(reading.range);
         });
}

std::vector<Finding> FindingSet::Take() {
  std::vector<Finding> kept;
  for (auto& [key, finding] : findings_) {
    if (!IsRedundant(key, finding)) kept.push_back(std::move(finding));
  }
  std::ranges::stable_partition(
      kept, [](const Finding& finding) { return finding.kind->severity == Severity::kError; });
  return kept;
}

}  // namespace npusan
