#include "analyzer/finding_set.h"

#include <algorithm>

namespace npusan {

Finding& FindingSet::Report(const Kind& kind, const Actor& actor, const Site* site,
                            const Site* other) {
  const uint32_t second = other == nullptr ? site->place : other->place;
  const Key key{&kind, std::min(site->place, second), std::max(site->place, second)};
  Recent& recent = recent_[(7 * site->place + second) % recent_.size()];
  if (recent.key != key) recent = {key, &FindOrAdd(key, site, other)};
  const uint32_t launch = actor.launch == nullptr ? 0 : actor.launch->number;
  if (recent.launch != launch || recent.core != actor.core || actor.lanes != 0) {
    recent.launch = launch;
    recent.core = actor.core;
    recent.finding->Affects(actor);
  }
  ++recent.finding->count;
  return *recent.finding;
}

Finding& FindingSet::FindOrAdd(const Key& key, const Site* site, const Site* other) {
  Finding*& finding = by_key_[key];
  if (finding != nullptr) return *finding;
  const Kind* kind = std::get<0>(key);
  auto tally = std::ranges::find(tallies_, kind, [](const Tally& old) { return old.sink.kind; });
  if (tally == tallies_.end()) tally = tallies_.insert(tally, {{.kind = kind, .count = 1}});
  finding =
      ++tally->findings > kMostOfOneKind
          ? &tally->sink
          : &findings_.emplace_back(key, Finding{.kind = kind, .sites = {site, other}}).second;
  return *finding;
}

std::vector<std::pair<const Kind*, uint64_t>> FindingSet::Unlisted() const {
  std::vector<std::pair<const Kind*, uint64_t>> unlisted;
  for (const auto& [sink, findings] : tallies_) {
    if (findings > kMostOfOneKind) unlisted.emplace_back(sink.kind, findings - kMostOfOneKind);
  }
  return unlisted;
}

void FindingSet::AddTo(Findings& whole, const Launch& launch) const {
  for (const auto& [key, part] : findings_) {
    Finding& finding = whole.Report(*part.kind, {&launch}, part.sites[0], part.sites[1]);
    const bool describes = finding.Outranks(part.rank);
    if (describes) {
      finding.cause = part.cause;
      finding.fix = part.fix;
      finding.message = part.message;
      finding.extent = part.extent;
    }
    // Other occurrences add places only if they bring in readings.
    if (describes || !part.depends_on.empty()) {
      for (const Location& location : part.locations) finding.Cite(location.role, location.site);
    }
    for (const Reading& reading : part.depends_on) finding.DependOn(reading);
    finding.count += part.count - 1;
    finding.vector_cores.Add(part.vector_cores);
    finding.cube_cores.Add(part.cube_cores);
    finding.blocks.Add(part.blocks);
  }
  for (const auto& [place, range] : explained_) whole.Explain({place.first, place.second, range});
  for (const Gap& gap : gaps_) whole.NoteGap(gap);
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
