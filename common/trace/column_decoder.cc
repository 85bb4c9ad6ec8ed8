#include <algorithm>
#include <bit>

#include "common/trace/columns.h"
#include "common/trace/limits.h"

namespace npusan {
namespace {

static_assert(std::endian::native == std::endian::little);

class Varints {
 public:
  explicit Varints(std::string_view bytes)
      : next_(reinterpret_cast<const uint8_t*>(bytes.data())), end_(next_ + bytes.size()) {}

  [[gnu::always_inline]] uint64_t Next() {
    if (next_ < end_ && *next_ < 0x80) return *next_++;
    uint64_t value = 0;
    for (int shift = 0; next_ < end_ && shift < 64; shift += 7) {
      value |= uint64_t{*next_ & 0x7fU} << shift;
      if (*next_++ < 0x80) return value;
    }
    is_sound = false;
    return 0;
  }
  [[gnu::always_inline]] uint32_t AtMost(uint64_t most) {
    const uint64_t value = Next();
    is_sound &= value <= most;
    return value <= most ? value : 0;
  }
  std::string_view rest() const {
    return {reinterpret_cast<const char*>(next_), static_cast<size_t>(end_ - next_)};
  }

  bool is_sound = true;

 private:
  const uint8_t* next_;
  const uint8_t* end_;
};

}  // namespace

// Turns the head of a run into steps.
class ColumnDecoder::Parser {
 public:
  Parser(std::string_view bytes, ColumnDecoder& out) : in_(bytes), out_(out) {}

  bool Parse() {
    events_ = out_.left_ = in_.AtMost(limits::kEvents);
    items_ = in_.AtMost(limits::kListItems);
    for (uint32_t left = in_.AtMost(limits::kSitesInChunk); left > 0 && in_.is_sound; --left) {
      ParseSite();
      in_.is_sound &= out_.steps_.size() <= limits::kFieldsInChunk;
    }
    if (!in_.is_sound || bits_ / 8 > in_.rest().size() || bits_ > UINT32_MAX) return false;
    out_.bits_.assign(in_.rest()).append(8, '\0');
    return true;
  }

 private:
  void ParseSite() {
    LocalSite& site = out_.sites_.emplace_back();
    site.id = in_.AtMost(UINT32_MAX);
    site.operands = in_.AtMost(kMaxEventOperands);
    site.rows = in_.AtMost(events_);
    events_ -= site.rows;
    site.first_value = used_;
    site.first_step = out_.steps_.size();
    const uint64_t changing = in_.Next();
    const uint32_t columns = site.operands + 2;
    uint64_t* values = Reserve(columns);
    for (uint32_t i = 0; i < columns; ++i) {
      values[i] = (changing >> i & 1) == 0 ? in_.Next() : ParseColumn(i, site.rows);
    }
    site.first_item_step = out_.steps_.size();
    if ((changing >> site.operands & 1) != 0 || values[site.operands] != 0) ParseItems(site);
    site.end_step = out_.steps_.size();
    if (!tables_.empty()) PlaceTables(site);
  }

  void ParseItems(LocalSite& site) {
    site.item_columns = in_.AtMost(limits::kItemColumns);
    const uint64_t count = site.item_columns != 0 ? site.item_columns * site.rows : in_.Next();
    in_.is_sound &= count <= items_;
    if (!in_.is_sound) return;
    items_ -= count;
    if (site.item_columns == 0) site.items = count;
    const uint32_t columns = std::max(site.item_columns, 1U);
    uint64_t* values = Reserve(columns);
    for (uint32_t i = 0; i < columns; ++i) {
      values[i] = ParseColumn(site.operands + 2 + i, count / columns);
    }
    if (site.item_columns != 0) site.first_item_step = out_.steps_.size();
  }

  // Returns the value before the first row.
  uint64_t ParseColumn(uint16_t value, uint64_t rows) {
    const uint32_t form = in_.AtMost(kMostTableEntries * kTable + kDeltas);
    const bool has_deltas = (form & kDeltas) != 0;
    const auto number = [&] {
      const uint64_t raw = in_.Next();
      return has_deltas ? raw >> 1 ^ -(raw & 1) : raw;
    };
    Step step{.keep = has_deltas ? ~uint64_t{0} : 0,
              .scale = 1,
              .first_bit = static_cast<uint32_t>(bits_),
              .value = value};
    if (const uint32_t entries = form / kTable) {
      step.row_bits = std::bit_width(entries - 1);
      step.mask = (1U << step.row_bits) - 1;
      step.table = tables_.size() + 1;
      for (uint32_t i = 0; i <= step.mask; ++i) tables_.push_back(i < entries ? number() : 0);
      out_.steps_.push_back(step);
    } else {
      step.base = number();
      const bool is_packed = (form & kPacked) != 0;
      const uint64_t scale = is_packed ? in_.Next() : 0;
      AddFields(step, scale, is_packed ? in_.Next() : 0);
    }
    bits_ += (rows * out_.steps_.back().row_bits + 7) / 8 * 8;
    return has_deltas ? in_.Next() : 0;
  }

  // One step for each run of ones in the mask, or for each 32 of them.
  void AddFields(Step step, uint64_t scale, uint64_t mask) {
    const size_t first = out_.steps_.size();
    uint32_t row_bits = 0;
    do {
      const int shift = std::countr_zero(mask) % 64;
      const int width = std::min(std::countr_one(mask >> shift), 32);
      step.mask = (uint64_t{1} << width) - 1;
      step.scale = scale << shift;
      out_.steps_.push_back(step);
      mask ^= uint64_t{step.mask} << shift;
      row_bits += width;
      step.first_bit += width;
      step.keep = ~uint64_t{0};
      step.base = 0;
    } while (mask != 0);
    for (size_t i = first; i < out_.steps_.size(); ++i) out_.steps_[i].row_bits = row_bits;
  }

  // A site's values lie together, so its tables follow them.
  void PlaceTables(const LocalSite& site) {
    for (uint32_t i = site.first_step; i < site.end_step; ++i) {
      if (out_.steps_[i].table != 0) out_.steps_[i].table += used_ - 1;
    }
    std::ranges::copy(tables_, Reserve(tables_.size()));
    tables_.clear();
  }

  uint64_t* Reserve(uint32_t count) {
    used_ += count;
    if (used_ > out_.values_.size()) out_.values_.resize(2 * used_);
    return &out_.values_[used_ - count];
  }

  Varints in_;
  ColumnDecoder& out_;
  // Those that no site has taken yet.
  uint64_t events_ = 0;
  uint64_t items_ = 0;
  uint32_t used_ = 0;  // Of the values.
  uint64_t bits_ = 0;
  std::vector<uint64_t>& tables_ = out_.list_;
};

ColumnDecoder::Size ColumnDecoder::SizeOf(std::string_view bytes) {
  Varints in(bytes);
  return {in.Next(), in.Next()};
}

void ColumnDecoder::Start(std::string_view bytes) {
  malformed_ = false;
  left_ = next_ = 0;
  sites_.clear();
  steps_.clear();
  list_.clear();
  if (!bytes.empty() && !Parser(bytes, *this).Parse()) Fail();
}

bool ColumnDecoder::ReadList(LocalSite& site, Event& event) {
  uint64_t* values = values_.data() + site.first_value;
  if (site.item_columns != 0 || values[site.operands] > site.items - site.item) return Fail();
  list_.resize(values[site.operands]);
  for (uint64_t& item : list_) {
    Apply(site.first_item_step, site.end_step, site.item++, values);
    item = values[site.operands + 2];
  }
  event.list = list_;
  return true;
}

}  // namespace npusan
