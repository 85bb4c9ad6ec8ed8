#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "common/trace/columns.h"
#include "common/trace/limits.h"

namespace npusan {
namespace {

using Values = std::span<uint64_t>;

void PutVarint(uint64_t value, std::string& out) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value));
}

uint64_t Zigzag(uint64_t value) { return value << 1 ^ -(value >> 63); }

// Appends `width` bits for each item, the lowest first.
template <typename Items, typename Code>
void PutBits(const Items& items, uint32_t width, std::string& out, Code&& code) {
  const size_t start = out.size(), bytes = (items.size() * width + 7) / 8;
  out.resize(start + bytes + 8);
  char* next = out.data() + start;
  uint64_t word = 0;
  uint32_t used = 0;
  for (const auto item : items) {
    const uint64_t bits = code(item);
    word |= bits << used;
    used += width;
    if (used < 64) continue;
    std::memcpy(next, &word, 8);
    next += 8;
    used -= 64;
    word = used == 0 ? 0 : bits >> (width - used);
  }
  std::memcpy(next, &word, 8);
  out.resize(start + bytes);
}

// The bits of `value` under the mask's ones, side by side.
uint64_t Gathered(uint64_t value, uint64_t mask) {
  uint64_t bits = 0;
  for (uint64_t at = 0; mask != 0;) {
    const uint64_t field = mask & ~(mask + (mask & -mask));
    bits |= (value & field) >> std::countr_zero(field) << at;
    at += std::bit_width(field) - std::countr_zero(field);
    mask ^= field;
  }
  return bits;
}

// The greatest odd divisor of all part(value), some of which are not 0.
template <typename Part>
uint64_t OddDivisor(Values values, Part&& part) {
  uint64_t divisor = 0;
  for (const uint64_t value : values) {
    if (part(value) == 0 || (divisor != 0 && part(value) % divisor == 0)) continue;
    divisor = std::gcd(divisor, part(value));
    divisor >>= std::countr_zero(divisor);
    if (divisor == 1) break;
  }
  return divisor;
}

// Numbers as base + offset + scale * x, where the offset and x have no bit outside their masks.
struct Packing {
  uint64_t base = 0;
  uint64_t scale = 1;
  uint64_t mask = 0;
  uint64_t offset_mask = 0;

  void Fit(Values values) {
    auto least = static_cast<int64_t>(values[0]);
    uint64_t always = ~uint64_t{0}, ever = 0;
    for (const uint64_t value : values) {
      least = std::min(least, static_cast<int64_t>(value));
      always &= value;
      ever |= value;
    }
    *this = {static_cast<uint64_t>(least)};
    if (always == ever) return;
    FindScale(values);
    // Fields that share a word vary each by itself.
    const uint64_t varying = always ^ ever;
    if (std::popcount(varying) <= std::popcount(mask)) *this = {always, 1, varying};
    // So do a row, whatever its pitch, and a place in that row.
    const uint64_t top = ~uint64_t{0} << (63 - std::countl_zero(varying));
    const uint64_t offsets = varying & (std::bit_ceil(~varying & ~top) - 1);
    if (offsets == 0 || offsets == varying) return;
    Packing rows{UINT64_MAX, 1, 0, offsets};
    for (const uint64_t value : values) rows.base = std::min(rows.base, value & ~offsets);
    rows.FindScale(values);
    if (rows.scale != 1 && rows.width() < width()) *this = rows;
  }

  void FindScale(Values values) {
    const auto rest = [&](uint64_t value) { return (value & ~offset_mask) - base; };
    for (const uint64_t value : values) mask |= rest(value);
    if (std::popcount(mask) > 1) scale = OddDivisor(values, rest);
    if (scale == 1) return;
    mask = 0;
    for (const uint64_t value : values) mask |= rest(value) / scale;
  }

  uint32_t width() const { return std::popcount(mask) + std::popcount(offset_mask); }

  void PutCodes(Values values, std::string& out) const {
    if (const int low = std::countr_zero(mask);
        scale == 1 && std::has_single_bit((mask >> low) + 1)) {
      return PutBits(values, width(), out,
                     [low, base = base](uint64_t value) { return (value - base) >> low; });
    }
    PutBits(values, width(), out, [&, shift = std::popcount(offset_mask)](uint64_t value) {
      if (scale == 1) return Gathered(value - base, mask);
      return Gathered(value, offset_mask) | Gathered(((value & ~offset_mask) - base) / scale, mask)
                                                << shift;
    });
  }
};

// Numbers as positions in a list of the distinct ones.
struct Table {
  std::array<uint64_t, kMostTableEntries> entries;
  std::array<uint32_t, kMostTableEntries> counts;
  size_t size = 0;
  std::vector<uint8_t> positions;

  // False if it would need more than `most` entries.
  bool Fit(Values values, size_t most) {
    std::array<uint16_t, 2 * kMostTableEntries> slots{};  // One more than a position, or 0.
    size = 0;
    positions.resize(values.size());
    uint8_t* position = positions.data();
    for (const uint64_t value : values) {
      size_t slot = value * 0x9e3779b97f4a7c15 >> (64 - std::countr_zero(slots.size()));
      while (slots[slot] != 0 && entries[slots[slot] - 1] != value)
        slot = (slot + 1) % slots.size();
      if (slots[slot] == 0) {
        if (size == most) return false;
        entries[size] = value;
        counts[size] = 0;
        slots[slot] = ++size;
      }
      ++counts[*position++ = slots[slot] - 1];
    }
    return true;
  }

  uint32_t width() const { return std::bit_width(size - 1); }

  // What Zstandard leaves of a byte for each row. It has one code for these and the bytes around.
  double BitsAsBytes() const {
    constexpr double kLossPerRow = 2;
    const auto rows = static_cast<double>(positions.size());
    double bits = 0;
    for (const uint32_t count : std::span(counts).first(size)) {
      bits += count * (std::log2(rows / count) + kLossPerRow);
    }
    return bits;
  }

  // The commonest entries come first, so that all columns agree on which bytes are common.
  void SortByCount() {
    std::array<uint8_t, kMostTableEntries> order, rank;
    std::iota(order.begin(), order.begin() + size, 0);
    std::stable_sort(order.begin(), order.begin() + size,
                     [&](uint8_t a, uint8_t b) { return counts[a] > counts[b]; });
    const auto unsorted = entries;
    for (size_t i = 0; i < size; ++i) {
      entries[i] = unsorted[order[i]];
      rank[order[i]] = i;
    }
    for (uint8_t& position : positions) position = rank[position];
  }
};

// The cheapest way to store some numbers.
struct Coding {
  enum Method : uint8_t { kByPacking, kByTable, kByTableInBytes };

  Method method = kByPacking;
  double bits = 0;
  Packing packing;
  Table table;

  void Fit(Values values) {
    constexpr double kBitsPerEntry = 24;
    packing.Fit(values);
    method = kByPacking;
    bits = static_cast<double>(values.size() * packing.width());
    const auto affordable = static_cast<size_t>(2 + bits / kBitsPerEntry);
    if (packing.width() <= 1 ||
        !table.Fit(values, std::min({kMostTableEntries, affordable, values.size() - 1,
                                     size_t{1} << (packing.width() - 1)}))) {
      return;
    }
    const auto consider = [&](Method other, double row_bits) {
      const double all = row_bits + kBitsPerEntry * (static_cast<double>(table.size) - 2);
      if (all >= bits) return;
      method = other;
      bits = all;
    };
    consider(kByTable, static_cast<double>(values.size() * table.width()));
    if (table.width() > 2) consider(kByTableInBytes, table.BitsAsBytes());
  }
};

class ColumnWriter {
 public:
  void Put(Values values) {
    plain_.Fit(values);
    if (plain_.bits == 0) return Put(plain_, values, 0);
    deltas_.resize(values.size());
    for (size_t i = 1; i < values.size(); ++i) deltas_[i] = values[i] - values[i - 1];
    deltas_[0] = deltas_[1];
    // One bit for each row leaves room only for a constant step.
    const bool is_least = plain_.bits <= static_cast<double>(values.size()) &&
                          std::ranges::adjacent_find(deltas_, std::not_equal_to()) != deltas_.end();
    if (!is_least) stepped_.Fit(deltas_);
    if (is_least || stepped_.bits >= plain_.bits) return Put(plain_, values, 0);
    Put(stepped_, deltas_, kDeltas);
    PutVarint(values[0] - deltas_[0], head);
  }

  void PutSteps(uint64_t first, uint64_t step) {
    for (const uint64_t number : {uint64_t{kDeltas}, Zigzag(step), first - step}) {
      PutVarint(number, head);
    }
  }

  std::string head;
  std::string bits;

 private:
  void Put(Coding& coding, Values values, uint64_t form) {
    const auto put = [&](uint64_t value) { PutVarint(form != 0 ? Zigzag(value) : value, head); };
    if (coding.method == Coding::kByPacking) {
      const Packing& packing = coding.packing;
      PutVarint(form + (packing.mask != 0 ? kPacked : kConstant), head);
      put(packing.base);
      if (packing.mask == 0) return;
      if (packing.offset_mask != 0) {
        PutVarint(0, head);
        PutVarint(packing.offset_mask, head);
      }
      PutVarint(packing.scale, head);
      PutVarint(packing.mask, head);
      return packing.PutCodes(values, bits);
    }
    Table& table = coding.table;
    const bool in_bytes = coding.method == Coding::kByTableInBytes;
    if (in_bytes) table.SortByCount();
    PutVarint(form + (in_bytes ? kPacked : 0) + table.size * kTable, head);
    std::for_each_n(table.entries.begin(), table.size, put);
    PutBits(table.positions, in_bytes ? 8 : table.width(), bits, std::identity());
  }

  Coding plain_;
  Coding stepped_;
  std::vector<uint64_t> deltas_;
};

// `columns` is 0 if all items go into one.
void PutItems(Values items, size_t columns, ColumnWriter& out) {
  PutVarint(columns, out.head);
  if (columns == 0) {
    PutVarint(items.size(), out.head);
    return out.Put(items);
  }
  std::vector<uint64_t> column(items.size() / columns);
  for (size_t position = 0; position < columns; ++position) {
    for (size_t row = 0; row < column.size(); ++row) column[row] = items[row * columns + position];
    out.Put(column);
  }
}

}  // namespace

void ColumnEncoder::Column::AddUnexpected(uint32_t row, uint64_t value) {
  if (row <= 2) {
    const uint64_t surprise = value - next;
    step += row == 0 ? 0 : row == 1 ? 2 * surprise : surprise;
    after_next += row == 1 ? 2 * surprise : surprise;
    return;
  }
  Settle(row);
  values.push_back(value);
  settled = row + 1;
}

inline void ColumnEncoder::Column::Settle(uint32_t rows) {
  const uint32_t count = rows - settled;
  if (count != 0) gaps.push_back({next, after_next, count, static_cast<uint32_t>(values.size())});
}

std::span<uint64_t> ColumnEncoder::Column::Rows(uint32_t rows, std::vector<uint64_t>& scratch) {
  Settle(rows);
  if (scratch.size() < rows) scratch.resize(rows);
  auto out = scratch.begin();
  auto rest = values.begin();
  for (Gap gap : gaps) {
    out = std::copy(rest, values.begin() + gap.at, out);
    rest = values.begin() + gap.at;
    for (uint64_t i = gap.rows, back = step; i-- > 0;) {
      out[i] = gap.after_next - back;
      gap.after_next = std::exchange(gap.next, out[i]);
    }
    out += gap.rows;
  }
  std::copy(rest, values.end(), out);
  return {scratch.data(), rows};
}

void ColumnEncoder::TurnTo(uint32_t site, uint32_t operands) {
  const auto [entry, is_new] = positions_.try_emplace(site, sites_.size());
  if (is_new) {
    sites_.push_back({site, operands, used_columns_});
    used_columns_ += operands + 2;
    if (used_columns_ > columns_.size()) columns_.resize(used_columns_);
  }
  if (events_ > 1) Follow(entry->second);
  last_ = entry->second;
}

void ColumnEncoder::AddItems(std::span<const uint64_t> list) {
  sites_[last_].items.insert(sites_[last_].items.end(), list.begin(), list.end());
  list_items_ += list.size();
}

uint32_t ColumnEncoder::Extrapolate(uint32_t events, uint32_t turns) {
  if (events_ < 2 * events || full()) return 0;
  // It takes no work only if each site comes once in a turn, and all its columns expect the next.
  for (uint32_t i = 1, at = last_; i <= events; ++i) {
    at = sites_[at].next;
    const LocalSite& site = sites_[at];
    const std::span columns(&columns_[site.first_column], site.operands + 2);
    if ((at == last_) != (i == events) || columns.back().step != 0 ||
        columns.back().stride() != 0 ||
        !std::ranges::all_of(columns.first(site.operands + 1), &Column::is_even)) {
      return 0;
    }
  }
  turns = std::min(turns, (kFullEvents - events_) / events);
  for (uint32_t i = 0, at = last_; i < events; ++i, at = sites_[at].next) {
    LocalSite& site = sites_[at];
    site.rows += turns;
    for (Column& column : std::span(&columns_[site.first_column], site.operands)) {
      const uint64_t distance = turns * column.stride();
      column.next += distance;
      column.after_next += distance;
    }
  }
  events_ += turns * events;
  return turns;
}

std::string ColumnEncoder::Finish() {
  if (!empty()) Follow(sites_[last_].next);
  thread_local ColumnWriter out;
  thread_local std::vector<uint64_t> scratch;
  out.head.clear();
  out.bits.clear();
  for (const uint64_t number : {size_t{events_}, list_items_, sites_.size()}) {
    PutVarint(number, out.head);
  }
  for (LocalSite& site : sites_) {
    const std::span columns(&columns_[site.first_column], site.operands + 2);
    uint64_t changing = 0;
    for (size_t i = 0; i < columns.size(); ++i)
      changing |= uint64_t{!columns[i].is_constant()} << i;
    for (const uint64_t number :
         std::array<uint64_t, 4>{site.id, site.operands, site.rows, changing}) {
      PutVarint(number, out.head);
    }
    for (Column& column : columns) {
      if (column.is_constant()) {
        PutVarint(column.next, out.head);
      } else if (column.values.empty() && column.is_even()) {
        out.PutSteps(column.next - site.rows * column.stride(), column.stride());
      } else {
        out.Put(column.Rows(site.rows, scratch));
      }
    }
    const Column& lengths = columns[site.operands];
    if (lengths.is_constant() && lengths.next == 0) continue;
    constexpr uint32_t kFewRows = 3;
    const bool by_position =
        lengths.is_constant() && lengths.next <= limits::kItemColumns && site.rows > kFewRows;
    PutItems(site.items, by_position ? lengths.next : 0, out);
  }
  positions_.clear();
  sites_.clear();
  for (Column& column : std::span(columns_).first(std::exchange(used_columns_, 0))) column.Clear();
  events_ = 0;
  list_items_ = 0;
  return out.head + out.bits;
}

}  // namespace npusan
