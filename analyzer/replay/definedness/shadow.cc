#include "analyzer/replay/definedness/shadow.h"

#include <algorithm>

namespace npusan {

uint64_t TotalBytes(std::span<const Tagged> parts) {
  uint64_t total = 0;
  for (const Tagged& part : parts) total += part.range.size();
  return total;
}

bool Shadow::LookUp(Range range) {
  auto found = intervals_.upper_bound(range.begin);
  if (found == intervals_.begin()) return false;
  --found;
  if (found->second.tag != kDefined || found->second.end < range.end) return false;
  known_ = {found->first, found->second.end};
  return true;
}

bool Shadow::IsDefined(const Box& box) {
  const Range hull = box.hull();
  if (IsSurelyDefined(hull) || (!boxes_.empty() && boxes_.back() == box)) return true;
  Settle(hull);
  if (IsSurelyDefined(hull)) return true;
  bool defined = box.depth != 0;
  box.ForEachRun([&](uint64_t address, uint64_t bytes) {
    defined = defined && IsSurelyDefined({address, address + bytes});
  });
  return defined;
}

void Shadow::DefineMore(const Box& box) {
  constexpr size_t kFewIntervals = 64;
  const Range hull = box.hull();
  if (box.depth != 0) {
    if (!IsSurelyDefined(hull)) Push(box, true);
  } else if (intervals_.size() < kFewIntervals || ExtendsLast(hull, kDefined)) {
    Paint(hull, kDefined);
  } else if (!ranges_.empty() && ranges_.back().end == hull.begin) {
    ranges_.back().end = hull.end;
    unsettled_ = Span(unsettled_, hull);
  } else {
    ranges_.push_back(hull);
    unsettled_ = Span(unsettled_, hull);
    if (ranges_.size() > std::max(most_ranges_, 128 * kFewIntervals)) JoinRanges();
  }
}

void Shadow::JoinRanges() {
  const size_t before = ranges_.size();
  std::ranges::sort(ranges_, {}, &Range::begin);
  size_t kept = 0;
  for (const Range range : ranges_) {
    if (kept != 0 && range.begin <= ranges_[kept - 1].end) {
      ranges_[kept - 1].end = std::max(ranges_[kept - 1].end, range.end);
    } else {
      ranges_[kept++] = range;
    }
  }
  ranges_.resize(kept);
  most_ranges_ = kept * (kept <= before / 2 ? 4 : 32);
  if (kept > before / 8) return;
  for (const Range range : ranges_) Paint(range, kDefined);
  ranges_.clear();
}

void Shadow::Push(Box box, bool may_add_level) {
  unsettled_ = Span(unsettled_, box.hull());
  for (; !boxes_.empty() && box.depth != 0; boxes_.pop_back()) {
    const auto joined = Joined(boxes_.back(), box, may_add_level);
    if (!joined) break;
    box = *joined;
  }
  box.depth == 0 ? Paint(box.hull(), kDefined) : boxes_.push_back(box);
}

void Shadow::SettleAll() {
  // Boxes that were written far apart in time may be neighbours.
  for (size_t before = SIZE_MAX; boxes_.size() > 1 && boxes_.size() < before - before / 8;) {
    before = boxes_.size();
    std::vector<Box> sorted = std::move(boxes_);
    boxes_.clear();
    std::ranges::stable_sort(sorted, {}, &Box::base);
    for (const Box& box : sorted) Push(box, false);
  }
  for (const Box& box : boxes_) {
    box.ForEachRun(
        [&](uint64_t address, uint64_t bytes) { Paint({address, address + bytes}, kDefined); });
  }
  boxes_.clear();
  JoinRanges();
  for (const Range range : ranges_) Paint(range, kDefined);
  ranges_.clear();
  unsettled_ = {};
}

void Shadow::Assign(Range range, Tag tag) {
  if (tag != kDefined) Settle(range);
  Paint(range, tag);
}

void Shadow::Paint(Range range, Tag tag) {
  if (range.empty() || (tag == kDefined && known_.Contains(range))) return;
  if (tag != kDefined) known_ = {};
  if (ExtendsLast(range, tag)) {
    last_->second.end = range.end;
  } else {
    // Make `last_` an interval of this tag that holds the start of the range.
    auto next = intervals_.upper_bound(range.begin);
    last_ = next == intervals_.begin() ? intervals_.end() : std::prev(next);
    if (last_ == intervals_.end() || last_->second.end < range.begin || last_->second.tag != tag) {
      if (last_ != intervals_.end() && last_->second.end > range.begin) {
        const Interval old = last_->second;
        if (old.end > range.end) next = intervals_.emplace_hint(next, range.end, old);
        last_->second.end = range.begin;
        if (last_->first == range.begin) intervals_.erase(last_);
      }
      last_ = next == intervals_.begin() ? intervals_.end() : std::prev(next);
      if (last_ == intervals_.end() || last_->second.end != range.begin ||
          last_->second.tag != tag) {
        last_ = intervals_.emplace_hint(next, range.begin, Interval{range.end, tag});
      }
    }
    // Then grow it over what follows.
    uint64_t end = std::max(last_->second.end, range.end);
    while (next != intervals_.end() && next->first <= end) {
      const Interval old = next->second;
      if (old.tag != tag && next->first == end) break;
      next = intervals_.erase(next);
      if (old.tag == tag) end = std::max(end, old.end);
      if (old.end > end) next = intervals_.emplace_hint(next, end, old);
    }
    last_->second.end = end;
    last_limit_ = next == intervals_.end() ? UINT64_MAX : next->first;
  }
  if (tag == kDefined) known_ = {last_->first, last_->second.end};
}

void Shadow::AppendUndefined(Range range, uint64_t position, std::vector<Tagged>& out) {
  if (known_.Contains(range)) return;
  Settle(range);
  uint64_t at = range.begin;
  const auto append = [&](uint64_t end, Tag tag) {
    const Range moved{at - range.begin + position,
                      std::min(end, range.end) - range.begin + position};
    at = std::max(at, std::min(end, range.end));
    if (tag == kDefined || end <= range.begin || moved.empty()) return;
    if (!out.empty() && out.back().tag == tag && out.back().range.end == moved.begin) {
      out.back().range.end = moved.end;
    } else {
      out.push_back({moved, tag});
    }
  };
  auto it = intervals_.upper_bound(range.begin);
  if (it != intervals_.begin()) --it;
  for (; it != intervals_.end() && it->first < range.end; ++it) {
    append(it->first, kUnwritten);
    append(it->second.end, it->second.tag);
  }
  append(range.end, kUnwritten);
}

}  // namespace npusan
