// Runs by address. Most are never looked for, so they are only logged until the first search.
#pragma once

#include <array>
#include <bit>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "absl/container/btree_set.h"
#include "analyzer/replay/history/run.h"

namespace npusan {

// An owner's runs must come in the order of their numbers. A run may replace an older one of the
// same owner and bytes: whatever races with the older one from now on races with the newer one too.
class RunIndex {
 public:
  void Insert(const Run& run, uint32_t owner) {
    if (run.count == 1) return Insert(run.box, run.first, owner);
    InsertShaped(run, owner);
    if (items_.size() >= crowded_at_) Compact();
  }
  void Insert(const Box& box, uint32_t number, uint32_t owner) {
    if (box.depth == 0 && box.run <= UINT32_MAX) {
      Push({{box.base, box.base + box.run}, number, owner, static_cast<uint32_t>(box.run)});
    } else {
      InsertShaped({box, number}, owner);
    }
    if (items_.size() >= crowded_at_) Compact();
  }
  // Takes the runs of `other`, which is empty afterwards.
  void Append(RunIndex& other);
  // Gives all accesses one number and one owner.
  void Renumber(uint32_t number);
  void Clear();
  void Assign(const RunIndex& other);
  // Joins runs of runs, for when only their bytes and owners still matter.
  void ForgetOrder();

  size_t size() const { return items_.size(); }
  Range hull() const { return hull_; }
  bool IsAllOf(uint32_t owner) const { return !has_several_owners_ && owner_ == owner; }

  // Calls visit(run, owner) for each.
  template <typename Visit>
  void ForEach(Visit&& visit) const {
    Any([&](const Run& run, uint32_t owner) {
      visit(run, owner);
      return false;
    });
  }
  // The same until it returns true.
  template <typename Visit>
  bool Any(Visit&& visit) const {
    for (const Item& item : items_) {
      if (Show(item, visit)) return true;
    }
    return false;
  }

  // The same for those whose hull overlaps `range`.
  template <typename Visit>
  bool Any(Range range, Visit&& visit) const {
    if (!hull_.Overlaps(range)) return false;
    const auto test = [&](const Item& item) {
      return item.hull.Overlaps(range) && Show(item, visit);
    };
    if (items_.size() <= kScanned) return std::any_of(items_.rbegin(), items_.rend(), test);
    if (grid_ == nullptr || grid_->next.size() != items_.size()) Link();
    const Grid& grid = *grid_;
    for (uint32_t levels = grid.levels; levels != 0; levels &= levels - 1) {
      const uint32_t level = std::countr_zero(levels), shift = grid.ShiftOf(level);
      const uint64_t last = (range.end - 1) >> shift;
      const auto test_cell = [=, this, &grid, &visit](uint64_t cell) {
        for (uint32_t at = grid.heads[grid.BucketOf(level, cell)]; at != 0;) {
          const Item& item = items_[--at];
          if (item.hull.begin >> shift == cell && item.hull.Overlaps(range) &&
              grid.LevelOf(item.hull) == level && Show(item, visit)) {
            return true;
          }
          at = grid.next[at];
        }
        return false;
      };
      const uint64_t first =
          (range.begin - std::min(range.begin, grid.longest[level] - 1)) >> shift;
      if (last - first >= kProbedCells) {
        if (AnyCell(level, first, last, test_cell)) return true;
        continue;
      }
      for (uint64_t cell = last + 1; cell-- != first;) {
        if (test_cell(cell)) return true;
      }
    }
    return false;
  }

  struct Same {
    uint32_t number;
    uint32_t owner;
  };
  // A quick look for a single access to exactly these bytes that counts(number, owner) selects. A
  // race is mostly with one. It may miss what Any() finds.
  template <typename Counts>
  [[gnu::always_inline]] std::optional<Same> FindSame(Range bytes, Counts&& counts) const {
    for (uint32_t at = HeadAt(bytes); at != 0; at = grid_->next[at - 1]) {
      const Item& item = items_[at - 1];
      if (item.hull == bytes && item.row_bytes == bytes.size() && counts(item.number, item.owner)) {
        return Same{item.number, item.owner};
      }
    }
    return std::nullopt;
  }

  // Whether single accesses of an owner may be joined into runs.
  bool merges = false;

 private:
  static constexpr size_t kScanned = 16;
  static constexpr size_t kFirstCrowd = 256;
  static constexpr uint64_t kProbedCells = 32;

  // One access with at most one level of rows, or else a reference to a whole run.
  struct Item {
    Range hull;
    uint32_t number;
    uint32_t owner;
    uint32_t row_bytes;   // 0 for a reference.
    uint32_t stride = 0;  // For a reference, the index in `runs_`.
  };
  using Cells = absl::btree_set<std::pair<uint32_t, uint64_t>>;
  // Items by the cell that they start in. Each level has cells as large as its items, so that one
  // long run does not widen every search.
  struct Grid {
    uint32_t ShiftOf(uint32_t level) const { return std::min(least_shift + 3 * level, 63U); }
    uint32_t LevelOf(Range hull) const {
      const uint32_t width = std::bit_width(hull.size() - 1);
      if (width <= least_shift) [[likely]]
        return 0;
      return (width - least_shift + 2) / 3;
    }
    size_t BucketOf(uint32_t level, uint64_t cell) const {
      return (cell + (((cell >> 4) + level) * 0x9e3779b97f4a7c15 >> 32)) & (heads.size() - 1);
    }

    uint32_t least_shift = 0;
    uint32_t levels = 0;  // A bit for each that is used.
    std::array<uint64_t, 23> longest{};
    // Both hold one more than an item's index, or 0. The newest item of a bucket comes first.
    std::vector<uint32_t> heads;
    std::vector<uint32_t> next;
    Cells cells;  // Those of the first `sorted` items, for searches that span many.
    size_t sorted = 0;
  };

  template <typename Visit>
  bool Show(const Item& item, Visit&& visit) const {
    if (item.row_bytes == 0) return visit(runs_[item.stride], item.owner);
    Run run({item.hull.begin, item.row_bytes}, item.number);
    if (item.stride != 0) {
      run.box.levels[run.box.depth++] = {(item.hull.size() - item.row_bytes) / item.stride + 1,
                                         item.stride};
      run.hull = item.hull;
    }
    return visit(run, item.owner);
  }
  // The head of the bucket that an item with this hull is in. 0 unless the grid has all items.
  [[gnu::always_inline]] uint32_t HeadAt(Range hull) const {
    if (grid_ == nullptr || grid_->next.size() != items_.size()) return 0;
    const uint32_t level = grid_->LevelOf(hull);
    return grid_->heads[grid_->BucketOf(level, hull.begin >> grid_->ShiftOf(level))];
  }
  [[gnu::always_inline]] void Push(const Item& item) {
    // Accesses that race are searched and repeated all the time. This keeps the index from growing.
    if (const uint32_t head = HeadAt(item.hull);
        head != 0 && item.row_bytes != 0 && IsSame(items_[head - 1], item)) {
      items_[head - 1].number = item.number;
      return;
    }
    if (items_.empty()) owner_ = item.owner;
    has_several_owners_ |= item.owner != owner_;
    hull_ = Span(hull_, item.hull);
    items_.emplace_back() = item;
  }
  void InsertShaped(const Run& run, uint32_t owner);
  bool IsSame(const Item& a, const Item& b) const {
    return a.hull == b.hull && a.owner == b.owner && a.row_bytes == b.row_bytes &&
           (a.row_bytes != 0 ? a.stride == b.stride : runs_[a.stride].SameBytes(runs_[b.stride]));
  }
  void Compact();
  void DropReplaced();
  // Joins the runs of each owner, after as_merged(run, owner) has had the chance to change them.
  template <typename Change>
  void Merge(Change&& as_merged);
  void Link() const;
  // Tests the cells of a level that hold items.
  bool AnyCell(uint32_t level, uint64_t first, uint64_t last,
               const std::function<bool(uint64_t)>& test) const;

  std::vector<Item> items_;
  std::vector<Run> runs_;
  Range hull_;
  size_t crowded_at_ = kFirstCrowd;
  uint32_t owner_ = 0;
  bool has_several_owners_ = false;
  mutable std::unique_ptr<Grid> grid_;
};

}  // namespace npusan
