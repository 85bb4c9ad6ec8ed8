#include "analyzer/replay/history/run_index.h"

#include <algorithm>
#include <map>

namespace npusan {

void RunIndex::InsertShaped(const Run& run, uint32_t owner) {
  const Box& box = run.box;
  const auto stride = static_cast<uint64_t>(box.depth == 0 ? 0 : box.levels[0].stride);
  const bool is_scattered = run.IsScattered();
  if ((run.count == 1 || is_scattered) && box.depth <= 1 && (box.run | stride) <= UINT32_MAX) {
    const Range hull = box.hull();
    for (uint32_t i = 0; i < run.count; ++i) {
      Push({{hull.begin + i * run.step, hull.end + i * run.step},
            run.first + i * run.pace,
            owner,
            static_cast<uint32_t>(box.run),
            static_cast<uint32_t>(stride)});
    }
    return;
  }
  for (uint32_t i = 0; i < (is_scattered ? run.count : 1); ++i) {
    const Run& part = runs_.emplace_back(is_scattered ? run.Member(i) : run);
    Push({part.hull, 0, owner, 0, static_cast<uint32_t>(runs_.size() - 1)});
  }
}

void RunIndex::Append(RunIndex& other) {
  if (items_.empty() && other.size() >= kFirstCrowd) {
    std::swap(*this, other);
    std::swap(merges, other.merges);
    crowded_at_ = std::max(crowded_at_, 4 * items_.size());
  } else {
    // Growing touches all the memory again, and what stays unused costs nothing.
    const size_t needed = items_.size() + other.size();
    if (needed > items_.capacity()) items_.reserve(needed * (needed > kFirstCrowd ? 6 : 2));
    for (Item item : other.items_) {
      if (item.row_bytes == 0) item.stride += runs_.size();
      Push(item);
    }
    runs_.insert(runs_.end(), other.runs_.begin(), other.runs_.end());
    // The runs of different owners never replace each other.
    if (has_several_owners_) crowded_at_ += other.size();
    if (items_.size() >= crowded_at_) Compact();
  }
  other.Clear();
}

void RunIndex::Renumber(uint32_t number) {
  for (Item& item : items_) {
    item.number = number;
    item.owner = 0;
  }
  for (Run& run : runs_) {
    run.first = number;
    run.pace = 0;
  }
  owner_ = 0;
  has_several_owners_ = false;
}

void RunIndex::Clear() {
  items_.clear();
  runs_.clear();
  hull_ = {};
  crowded_at_ = kFirstCrowd;
  has_several_owners_ = false;
  grid_.reset();
}

void RunIndex::Assign(const RunIndex& other) {
  items_ = other.items_;
  runs_ = other.runs_;
  hull_ = other.hull_;
  crowded_at_ = other.crowded_at_;
  owner_ = other.owner_;
  has_several_owners_ = other.has_several_owners_;
  grid_.reset();
}

template <typename Change>
void RunIndex::Merge(Change&& as_merged) {
  RunIndex merged;
  merged.crowded_at_ = SIZE_MAX;
  merged.items_.reserve(items_.size());
  std::map<uint32_t, Run> open;  // By owner.
  ForEach([&](const Run& kept, uint32_t owner) {
    const Run& run = as_merged(kept, owner);
    const auto [entry, is_new] = open.try_emplace(owner, run);
    // A renewed item is out of order.
    if (!is_new && (run.count != 1 || run.first < entry->second.last() ||
                    !entry->second.TryExtend(run.box, run.first))) {
      merged.Insert(entry->second, owner);
      entry->second = run;
    }
  });
  for (const auto& [owner, run] : open) merged.Insert(run, owner);
  items_ = std::move(merged.items_);
  runs_ = std::move(merged.runs_);
  grid_.reset();
}

void RunIndex::ForgetOrder() {
  // By owner, so that it makes no difference which others are in the same index.
  constexpr size_t kManyRuns = 32;
  if (runs_.size() < kManyRuns) return;
  std::map<uint32_t, size_t> counts;
  for (const Item& item : items_) counts[item.owner] += item.row_bytes == 0 ? 1 : 0;
  Merge([&](const Run& run, uint32_t owner) {
    return counts[owner] < kManyRuns ? run : Run(run.Bytes(), 1);
  });
}

// A loop repeats its accesses, so its log stays short. Where this does not help, it is rarely
// tried.
void RunIndex::Compact() {
  const size_t before = items_.size();
  DropReplaced();
  if (merges) Merge([](const Run& run, uint32_t) { return run; });
  crowded_at_ = std::max(kFirstCrowd, items_.size() * (items_.size() <= before / 2 ? 4 : 32));
  grid_.reset();
}

void RunIndex::DropReplaced() {
  std::vector<uint32_t> seen(std::bit_ceil(2 * items_.size()));
  std::vector<Run> kept_runs;
  // Those that are kept gather at the end.
  size_t kept = items_.size();
  for (size_t index = items_.size(); index-- > 0;) {
    const Item item = items_[index];
    size_t slot = (item.hull.begin * 31 + item.hull.end + item.owner) * 0x9e3779b97f4a7c15 >> 32;
    for (; seen[slot &= seen.size() - 1] != 0 && !IsSame(items_[seen[slot] - 1], item);) ++slot;
    if (seen[slot] != 0) continue;
    seen[slot] = kept;
    items_[--kept] = item;
  }
  items_.erase(items_.begin(), items_.begin() + kept);
  for (Item& item : items_) {
    if (item.row_bytes != 0) continue;
    kept_runs.push_back(runs_[item.stride]);
    item.stride = kept_runs.size() - 1;
  }
  runs_ = std::move(kept_runs);
}

void RunIndex::Link() const {
  if (grid_ == nullptr || items_.size() > grid_->heads.size()) {
    grid_ = std::make_unique<Grid>();
    grid_->heads.resize(std::bit_ceil(3 * items_.size()));
    grid_->next.reserve(grid_->heads.size());
    // Most items share the first level, unless that would crowd the small ones into few cells.
    std::array<size_t, 65> by_width{};
    for (const Item& item : items_) ++by_width[std::bit_width(item.hull.size() - 1)];
    const auto width_of = [&](size_t rank) {
      uint32_t width = 0;
      for (size_t below = by_width[0]; below <= rank;) below += by_width[++width];
      return width;
    };
    grid_->least_shift = std::min(width_of(items_.size() * 3 / 4), width_of(items_.size() / 4) + 3);
  }
  Grid& grid = *grid_;
  while (grid.next.size() < items_.size()) {
    const Item& item = items_[grid.next.size()];
    const uint32_t level = grid.LevelOf(item.hull);
    grid.levels |= 1U << level;
    grid.longest[level] = std::max(grid.longest[level], item.hull.size());
    uint32_t& head = grid.heads[grid.BucketOf(level, item.hull.begin >> grid.ShiftOf(level))];
    grid.next.push_back(head != 0 && IsSame(items_[head - 1], item) ? grid.next[head - 1] : head);
    head = grid.next.size();
  }
}

bool RunIndex::AnyCell(uint32_t level, uint64_t first, uint64_t last,
                       const std::function<bool(uint64_t)>& test) const {
  Grid& grid = *grid_;
  for (; grid.sorted < items_.size(); ++grid.sorted) {
    const Range hull = items_[grid.sorted].hull;
    grid.cells.emplace(grid.LevelOf(hull), hull.begin >> grid.ShiftOf(grid.LevelOf(hull)));
  }
  return std::any_of(grid.cells.lower_bound({level, first}), grid.cells.upper_bound({level, last}),
                     [&](const auto& cell) { return test(cell.second); });
}

}  // namespace npusan
