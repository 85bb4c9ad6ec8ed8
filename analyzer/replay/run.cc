#include "analyzer/replay/run.h"

#include "analyzer/replay/scattered_run.h"

namespace npusan {

RunIndex::Key RunIndex::KeyOf(const Run& run, uint32_t owner) {
  return {static_cast<uint32_t>(std::bit_width(run.hull.size()) / 4), owner, run.hull.begin,
          run.hull.end};
}

void RunIndex::Insert(const Run& run, uint32_t owner) {
  ForEachDensePart(run, [&](const Run& part) { Add(part, owner); });
}

void RunIndex::Add(const Run& run, uint32_t owner) {
  const auto replace = [&](Entry& entry) {
    const bool same = entry.owner == owner && entry.run.SameBytes(run);
    if (same) entry.run = run;
    return same;
  };
  if (hull_.Contains(run.hull)) {
    if (by_address_.empty() && std::ranges::any_of(entries_, replace)) return;
    for (auto [it, end] = by_address_.equal_range(KeyOf(run, owner)); it != end; ++it) {
      if (replace(entries_[it->second])) return;
    }
  }
  hull_ = Span(hull_, run.hull);
  entries_.push_back({run, owner});
  if (entries_.size() <= kScanned) return;
  for (size_t index = by_address_.size(); index < entries_.size(); ++index) Sort(index);
}

void RunIndex::Sort(uint32_t index) {
  const Key key = KeyOf(entries_[index].run, entries_[index].owner);
  by_address_.emplace(key, index);
  classes_ |= 1U << key.size_class;
  longest_[key.size_class] = std::max(longest_[key.size_class], key.end - key.begin);
}

void RunIndex::Clear() {
  if (!by_address_.empty()) {
    by_address_.clear();
    classes_ = 0;
    longest_ = {};
  }
  entries_.clear();
  hull_ = {};
}

}  // namespace npusan
