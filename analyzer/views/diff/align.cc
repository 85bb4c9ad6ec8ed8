#include "analyzer/views/diff/align.h"

#include <algorithm>

namespace npusan {
namespace {

using Pairs = std::vector<std::pair<uint32_t, uint32_t>>;

// Myers's algorithm, from `from` for as far as `most_edits` reach. Returns where that is.
std::pair<int64_t, int64_t> AlignStretch(std::span<const uint32_t> a, std::span<const uint32_t> b,
                                         std::pair<int64_t, int64_t> from, int most_edits,
                                         Pairs& pairs) {
  constexpr int64_t kOutside = -1;
  const int64_t width = std::ssize(a) - from.first, height = std::ssize(b) - from.second;
  // Entry i of row d is how far into `a` a path gets that skips i items of `a` and d - i of `b`.
  std::vector<std::vector<int64_t>> rows;
  const auto y_of = [](int64_t x, int64_t d, int64_t i) { return x - (2 * i - d); };
  // Where a path starts its last run of equal items, and the entry that it came from.
  const auto start_of = [&](int64_t d, int64_t i) -> std::pair<int64_t, int64_t> {
    if (d == 0) return {0, 0};
    const std::vector<int64_t>& above = rows[d - 1];
    const int64_t right =
        i > 0 && above[i - 1] != kOutside && above[i - 1] < width ? above[i - 1] + 1 : kOutside;
    const int64_t down =
        i < d && above[i] != kOutside && y_of(above[i], d, i) <= height ? above[i] : kOutside;
    return right > down ? std::pair(right, i - 1) : std::pair(down, i);
  };
  int64_t best = 0, reach = 0;
  for (int64_t d = 0; d <= most_edits && (d == 0 || reach < width + height); ++d) {
    std::vector<int64_t> row(d + 1);
    reach = kOutside;
    for (int64_t i = 0; i <= d; ++i) {
      int64_t& x = row[i] = start_of(d, i).first;
      if (x == kOutside) continue;
      while (x < width && y_of(x, d, i) < height &&
             a[from.first + x] == b[from.second + y_of(x, d, i)])
        ++x;
      if (x + y_of(x, d, i) <= reach) continue;
      reach = x + y_of(x, d, i);
      best = i;
    }
    rows.push_back(std::move(row));
  }
  const int64_t end = rows.back()[best];
  const auto first_new = std::ssize(pairs);
  for (int64_t d = std::ssize(rows) - 1, i = best; d >= 0; --d) {
    const auto [start, earlier] = start_of(d, i);
    for (int64_t x = rows[d][i]; x-- > start;)
      pairs.emplace_back(from.first + x, from.second + y_of(x, d, i));
    i = earlier;
  }
  std::reverse(pairs.begin() + first_new, pairs.end());
  return {from.first + end, from.second + reach - end};
}

}  // namespace

Pairs Align(std::span<const uint32_t> a, std::span<const uint32_t> b, int most_edits) {
  Pairs pairs;
  for (std::pair<int64_t, int64_t> at; at.first < std::ssize(a) && at.second < std::ssize(b);) {
    at = AlignStretch(a, b, at, most_edits, pairs);
  }
  return pairs;
}

}  // namespace npusan
