#include <algorithm>
#include <array>
#include <bit>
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

// Appends `width` bits for each value, the lowest first.
template <typename Code>
void PutBits(Values values, uint32_t width, std::string& out, Code&& code) {
  const size_t start = out.size(), bytes = (values.size() * width + 7) / 8;
  out.resize(start + bytes + 8);
  char* next = out.data() + start;
  uint64_t word = 0;
  uint32_t used = 0;
  for (const uint64_t value : values) {
    const uint64_t bits = code(value);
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

// How to store some numbers: as positions in a table, or as base + scale * x, where x has no bit
// outside the mask.
struct Coding {
  uint64_t base = 0;
  uint64_t scale = 1;
  uint64_t mask = 0;
  std::array<uint64_t, kMostTableEntries> table;
  size_t entries = 0;
  uint32_t width = 0;

  explicit Coding(Values values) {
    auto least = static_cast<int64_t>(values[0]);
    uint64_t always = ~uint64_t{0}, ever = 0;
    for (const uint64_t value : values) {
      least = std::min(least, static_cast<int64_t>(value));
      always &= value;
      ever |= value;
    }
    base = least;
    if (always == ever) return;
    for (const uint64_t value : values) mask |= value - base;
    FindScale(values);
    // Fields that share a word vary each by itself.
    if (std::popcount(always ^ ever) <= std::popcount(mask)) {
      base = always;
      scale = 1;
      mask = always ^ ever;
    }
    width = std::popcount(mask);
    if (width > 1) FindTable(values);
  }

  void FindScale(Values values) {
    scale = 0;
    for (const uint64_t value : values) {
      if (value == base || (scale != 0 && (value - base) % scale == 0)) continue;
      scale = std::gcd(scale, value - base);
      scale >>= std::countr_zero(scale);
      if (scale == 1) return;
    }
    mask = 0;
    for (const uint64_t value : values) mask |= (value - base) / scale;
  }

  void FindTable(Values values) {
    constexpr size_t kBitsPerEntry = 24;
    const size_t most = std::min(kMostTableEntries, size_t{1} << std::min(width - 1, 4U));
    size_t found = 0;
    for (const uint64_t value : values) {
      if (std::find(table.begin(), table.begin() + found, value) != table.begin() + found) continue;
      if (found == most) return;
      table[found++] = value;
    }
    const uint32_t narrow = std::bit_width(found - 1);
    if (values.size() * (width - narrow) <= (found - 2) * kBitsPerEntry) return;
    entries = found;
    width = narrow;
  }

  void PutCodes(Values values, std::string& out) const {
    if (entries != 0) {
      return PutBits(values, width, out, [&](uint64_t value) {
        return std::find(table.begin(), table.end(), value) - table.begin();
      });
    }
    PutBits(values, width, out, [&](uint64_t value) {
      const uint64_t spread = scale == 1 ? value - base : (value - base) / scale;
      uint64_t bits = 0;
      for (uint64_t rest = mask, at = 0; rest != 0;) {
        const uint64_t field = rest & ~(rest + (rest & -rest));
        bits |= (spread & field) >> std::countr_zero(field) << at;
        at += std::bit_width(field) - std::countr_zero(field);
        rest ^= field;
      }
      return bits;
    });
  }
};

class ColumnWriter {
 public:
  void Put(Values values) {
    const Coding plain(values);
    if (plain.width == 0) return Put(plain, values, 0);
    deltas_.resize(values.size());
    for (size_t i = 1; i < values.size(); ++i) deltas_[i] = values[i] - values[i - 1];
    deltas_[0] = deltas_[1];
    const Coding stepped(deltas_);
    if (stepped.width >= plain.width) return Put(plain, values, 0);
    Put(stepped, deltas_, kDeltas);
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
  void Put(const Coding& coding, Values values, uint64_t form) {
    const bool is_packed = coding.entries == 0 && coding.width != 0;
    PutVarint(form + (is_packed ? kPacked : 0) + coding.entries * kTable, head);
    const auto put = [&](uint64_t value) { PutVarint(form != 0 ? Zigzag(value) : value, head); };
    std::for_each_n(coding.table.begin(), coding.entries, put);
    if (coding.entries == 0) put(coding.base);
    if (is_packed) {
      PutVarint(coding.scale, head);
      PutVarint(coding.mask, head);
    }
    if (coding.width != 0) coding.PutCodes(values, bits);
  }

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

void ColumnEncoder::Column::AddOther(uint32_t row, uint64_t value) {
  if (row <= 1) {
    (row == 0 ? first : step) = value - first;
    return;
  }
  if (values.empty()) {
    values.reserve(std::max(2 * row, 16U));
    for (uint64_t i = 0; i < row; ++i) values.push_back(first + i * step);
  }
  values.push_back(value);
}

uint32_t ColumnEncoder::PositionOf(uint32_t site, uint32_t operands) {
  const auto [entry, is_new] = positions_.try_emplace(site, sites_.size());
  if (is_new) {
    sites_.push_back({site, operands, static_cast<uint32_t>(columns_.size())});
    columns_.resize(columns_.size() + operands + 2);
  }
  return entry->second;
}

void ColumnEncoder::Add(uint32_t site, std::span<const uint64_t> operands,
                        std::span<const uint64_t> list) {
  if (events_++ == 0) {
    last_ = PositionOf(site, operands.size());
  } else {
    uint32_t position = sites_[last_].next;
    if (sites_[position].id != site) position = PositionOf(site, operands.size());
    LocalSite& last = sites_[std::exchange(last_, position)];
    columns_[last.first_column + last.operands + 1].Add(last.rows - 1, last.next = position);
  }
  LocalSite& local = sites_[last_];
  const uint32_t row = local.rows++;
  Column* column = &columns_[local.first_column];
  for (const uint64_t operand : operands) (column++)->Add(row, operand);
  column->Add(row, list.size());
  if (list.empty()) return;
  local.items.insert(local.items.end(), list.begin(), list.end());
  list_items_ += list.size();
}

std::string ColumnEncoder::Finish() {
  if (!empty()) {
    const LocalSite& last = sites_[last_];
    columns_[last.first_column + last.operands + 1].Add(last.rows - 1, last.next);
  }
  ColumnWriter out;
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
        PutVarint(column.first, out.head);
      } else {
        column.values.empty() ? out.PutSteps(column.first, column.step) : out.Put(column.values);
      }
    }
    const Column& lengths = columns[site.operands];
    if (lengths.is_constant() && lengths.first == 0) continue;
    constexpr uint32_t kFewRows = 3;
    const bool by_position =
        lengths.is_constant() && lengths.first <= limits::kItemColumns && site.rows > kFewRows;
    PutItems(site.items, by_position ? lengths.first : 0, out);
  }
  positions_.clear();
  sites_.clear();
  columns_.clear();
  events_ = 0;
  list_items_ = 0;
  return std::move(out.head.append(out.bits));
}

}  // namespace npusan
