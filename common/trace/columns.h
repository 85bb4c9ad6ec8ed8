// A run of events stored by site and column, each column in as few bits as its values need.
// docs/trace-format.md gives the layout.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace npusan {

constexpr uint32_t kMaxEventOperands = 31;

// The first number of a column. Add kTable for each entry of a table. With a table, kPacked gives
// each row a whole byte, which Zstandard shortens if some entries are far more common than others.
enum ColumnForm : uint8_t { kConstant = 0, kDeltas = 1, kPacked = 2, kTable = 4 };
constexpr size_t kMostTableEntries = 256;

class ColumnEncoder {
 public:
  // A site has the same number of operands each time.
  [[gnu::always_inline]] void Add(uint32_t site, std::span<const uint64_t> operands,
                                  std::span<const uint64_t> list = {}) {
    if (events_++ == 0 || sites_[sites_[last_].next].id != site) {
      TurnTo(site, operands.size());
    } else {
      Follow(sites_[last_].next);
    }
    LocalSite& local = sites_[last_];
    const uint32_t row = local.rows++;
    Column* column = &columns_[local.first_column];
    for (const uint64_t operand : operands) (column++)->Add(row, operand);
    column->Add(row, list.size());
    if (!list.empty()) AddItems(list);
  }
  // Call after two turns of a loop, each of `events` events without lists at the same sites. Adds
  // up to `turns` more, in which each operand goes on by the same step, and returns how many.
  uint32_t Extrapolate(uint32_t events, uint32_t turns);

  bool empty() const { return events_ == 0; }
  // Chunks are bounded, so that a reader needs little memory for each core.
  bool full() const { return events_ >= kFullEvents || list_items_ >= 1 << 18; }
  // Returns the bytes, and starts a new run.
  std::string Finish();

 private:
  static constexpr uint32_t kFullEvents = 1 << 15;

  // Keeps only the rows that are not one step from the row two before. That suits a constant, a
  // stride, and both of them with two buffers in turn. The first three rows give the step.
  struct Column {
    // Expected rows that come before values[at], and what they would have gone on with.
    struct Gap {
      uint64_t next;
      uint64_t after_next;
      uint32_t rows;
      uint32_t at;
    };

    uint64_t next = 0;  // What it expects.
    uint64_t after_next = 0;
    uint64_t step = 0;
    uint32_t settled = 0;  // The rows up to the last of `values`.
    std::vector<uint64_t> values;
    std::vector<Gap> gaps;

    [[gnu::always_inline]] void Add(uint32_t row, uint64_t value) {
      if (value != next) AddUnexpected(row, value);
      next = std::exchange(after_next, value + step);
    }
    void AddUnexpected(uint32_t row, uint64_t value);
    // Notes the expected rows since the last of `values`, when there are `rows` in all.
    void Settle(uint32_t rows);
    // All of its `rows`, which it puts into `scratch`.
    std::span<uint64_t> Rows(uint32_t rows, std::vector<uint64_t>& scratch);
    void Clear() {
      next = after_next = step = settled = 0;
      values.clear();
      gaps.clear();
    }
    // From one row to the next, if it expects them evenly spaced.
    uint64_t stride() const { return after_next - next; }
    bool is_even() const { return step == 2 * stride(); }
    bool is_constant() const { return step == 0 && stride() == 0 && values.empty(); }
  };
  // Its columns are the operands, the length of the list, and the position of the next site.
  struct LocalSite {
    uint32_t id;
    uint32_t operands;
    uint32_t first_column;
    uint32_t rows = 0;
    uint32_t next = 0;  // The site that followed it last.
    std::vector<uint64_t> items;
  };

  // Each makes a site the last, by its position or by its id.
  [[gnu::always_inline]] void Follow(uint32_t position) {
    LocalSite& last = sites_[std::exchange(last_, position)];
    columns_[last.first_column + last.operands + 1].Add(last.rows - 1, last.next = position);
  }
  void TurnTo(uint32_t site, uint32_t operands);
  void AddItems(std::span<const uint64_t> list);

  absl::flat_hash_map<uint32_t, uint32_t> positions_;
  std::vector<LocalSite> sites_;
  std::vector<Column> columns_;  // The unused ones are clear, and keep their memory.
  uint32_t used_columns_ = 0;
  uint32_t last_ = 0;
  uint32_t events_ = 0;
  size_t list_items_ = 0;
};

// Never reads outside its bytes, whatever they hold.
class ColumnDecoder {
 public:
  struct Event {
    uint32_t site;
    uint32_t operand_count;
    const uint64_t* operands;
    std::span<const uint64_t> list;
  };
  // What a run says that it holds. A run that holds more is malformed.
  struct Size {
    uint64_t events = 0;
    uint64_t list_items = 0;
  };

  static Size SizeOf(std::string_view bytes);

  void Start(std::string_view bytes);
  // The event is valid until the next call. False at the end, or if the bytes are malformed.
  [[gnu::always_inline]] bool Next(Event& event) {
    if (left_ == 0) return false;
    --left_;
    if (next_ >= sites_.size() || sites_[next_].row == sites_[next_].rows) return Fail();
    LocalSite& site = sites_[next_];
    uint64_t* values = values_.data() + site.first_value;
    Apply(site.first_step, site.first_item_step, site.row++, values);
    next_ = values[site.operands + 1];
    const uint64_t length = values[site.operands];
    if (length != site.item_columns && !ReadList(site)) return false;
    event = {site.id,
             site.operands,
             values,
             {length == site.item_columns ? values + site.operands + 2 : list_.data(), length}};
    return true;
  }

  bool malformed() const { return malformed_; }
  size_t bytes_held() const {
    return bytes_.capacity() + steps_.capacity() * sizeof(BitField) +
           sites_.capacity() * sizeof(LocalSite) + site_ends_.capacity() * sizeof(SiteEnd) +
           (values_.capacity() + first_values_.capacity() + list_.capacity()) * sizeof(uint64_t);
  }

 private:
  class Parser;

  struct LocalSite {
    uint32_t id;
    uint32_t operands;
    uint32_t first_value;
    uint32_t row;
    uint32_t rows;
    uint32_t first_step;
    uint32_t first_item_step;
    uint32_t end_step;
    // Lists of one length may have a column for each position. Otherwise all items are one column.
    uint32_t item_columns;
    uint32_t item;
    uint32_t items;
  };
  // How far parsing had got.
  struct Progress {
    uint32_t values = 0;
    uint32_t steps = 0;
    uint64_t bits = 0;
    uint64_t events = 0;
    uint64_t items = 0;

    bool operator==(const Progress&) const = default;
  };
  struct SiteEnd {
    size_t head_bytes;
    Progress progress;
  };
  // Adds one run of a row's bits to a value.
  struct BitField {
    uint64_t keep;  // All ones to add to the value, or zero to replace it.
    uint64_t base;
    uint64_t scale;
    uint32_t mask;
    uint32_t first_bit;
    uint32_t table;  // Where it starts among the values, or 0.
    uint16_t value;
    uint16_t row_bits;
  };

  void Apply(uint32_t first, uint32_t end, uint64_t row, uint64_t* values) const {
    for (const BitField *step = steps_.data() + first, *last = steps_.data() + end; step != last;
         ++step) {
      const uint64_t bit = step->first_bit + row * step->row_bits;
      uint64_t word;
      std::memcpy(&word, bytes_.data() + first_bit_byte_ + bit / 8, sizeof word);
      word = word >> bit % 8 & step->mask;
      if (step->table != 0) word = values_[step->table + word];
      values[step->value] = (values[step->value] & step->keep) + step->base + word * step->scale;
    }
  }
  bool ReadList(LocalSite& site);
  bool Fail() {
    malformed_ = true;
    left_ = 0;
    return false;
  }

  uint64_t left_ = 0;
  uint64_t next_ = 0;
  bool malformed_ = false;
  std::vector<LocalSite> sites_;
  std::vector<uint64_t> values_;
  std::string bytes_;  // Padded, so that a word can be loaded at any of them.
  size_t first_bit_byte_ = 0;
  // The cores of a launch mostly describe their sites alike, so these stay for the next run to
  // reuse. The steps and the first values only grow, and may be more than a run uses.
  std::vector<BitField> steps_;
  std::vector<uint64_t> first_values_;
  std::vector<SiteEnd> site_ends_;  // The first is where the sites start.
  std::vector<uint64_t> list_;
};

}  // namespace npusan
