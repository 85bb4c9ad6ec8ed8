#include <algorithm>
#include <bit>
#include <utility>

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
  void Skip(size_t bytes) { next_ += bytes; }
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
  Parser(std::string_view bytes, ColumnDecoder& out) : bytes_(bytes), in_(bytes), out_(out) {}

  bool Parse() {
    out_.left_ = in_.AtMost(limits::kEvents);
    most_items_ = in_.AtMost(limits::kListItems);
    constexpr size_t kLeastBytesOfSite = 6;
    const uint32_t sites =
        in_.AtMost(std::min<uint64_t>(limits::kSitesInChunk, bytes_.size() / kLeastBytesOfSite));
    std::vector<SiteEnd>& ends = out_.site_ends_;
    const size_t reusable = out_.sites_.size();
    ends.resize(sites + 1);
    out_.sites_.resize(sites);
    SiteEnd old_start = std::exchange(ends[0], {HeadBytes(), at_});
    for (uint32_t i = 0; i < sites && in_.is_sound; ++i) {
      if (i >= reusable || !TryReuse(old_start, ends[i + 1])) ParseSite(out_.sites_[i] = {});
      out_.sites_[i].row = out_.sites_[i].item = 0;
      old_start = std::exchange(ends[i + 1], {HeadBytes(), at_});
      in_.is_sound &= at_.steps <= limits::kFieldsInChunk && at_.values <= limits::kValuesInChunk;
    }
    if (!in_.is_sound || at_.events > out_.left_ || at_.items > most_items_ ||
        at_.bits / 8 > in_.rest().size() || at_.bits > UINT32_MAX) {
      return false;
    }
    out_.values_.assign(out_.first_values_.begin(), out_.first_values_.begin() + at_.values);
    // A position past the end of its table must not lead outside.
    out_.values_.resize(at_.values + kMostTableEntries);
    out_.bytes_.assign(bytes_).append(8, '\0');
    out_.first_bit_byte_ = HeadBytes();
    return true;
  }

 private:
  size_t HeadBytes() const { return bytes_.size() - in_.rest().size(); }

  // Passes over a site that the last run described with the same bytes, in the same position.
  bool TryReuse(const SiteEnd& start, const SiteEnd& end) {
    const std::string_view old(&out_.bytes_[start.head_bytes], end.head_bytes - start.head_bytes);
    if (start.progress != at_ || !in_.rest().starts_with(old)) return false;
    in_.Skip(old.size());
    at_ = end.progress;
    return true;
  }

  void ParseSite(LocalSite& site) {
    site.id = in_.AtMost(UINT32_MAX);
    site.operands = in_.AtMost(kMaxEventOperands);
    site.rows = in_.AtMost(limits::kEvents);
    at_.events += site.rows;
    site.first_value = at_.values;
    site.first_step = at_.steps;
    const uint64_t changing = in_.Next();
    const uint32_t columns = site.operands + 2;
    uint64_t* values = Reserve(columns);
    for (uint32_t i = 0; i < columns; ++i) {
      values[i] = (changing >> i & 1) == 0 ? in_.Next() : ParseColumn(i, site.rows);
    }
    site.first_item_step = at_.steps;
    if ((changing >> site.operands & 1) != 0 || values[site.operands] != 0) ParseItems(site);
    site.end_step = at_.steps;
    if (!tables_.empty()) PlaceTables(site);
  }

  void ParseItems(LocalSite& site) {
    site.item_columns = in_.AtMost(limits::kItemColumns);
    const uint64_t count = site.item_columns != 0 ? site.item_columns * site.rows : in_.Next();
    in_.is_sound &= count <= most_items_;
    if (!in_.is_sound) return;
    at_.items += count;
    if (site.item_columns == 0) site.items = count;
    const uint32_t columns = std::max(site.item_columns, 1U);
    uint64_t* values = Reserve(columns);
    for (uint32_t i = 0; i < columns; ++i) {
      values[i] = ParseColumn(site.operands + 2 + i, count / columns);
    }
    if (site.item_columns != 0) site.first_item_step = at_.steps;
  }

  // Returns the value before the first row.
  uint64_t ParseColumn(uint16_t value, uint64_t rows) {
    const uint32_t form = in_.AtMost(kMostTableEntries * kTable + kPacked + kDeltas);
    const bool has_deltas = (form & kDeltas) != 0;
    const auto number = [&] {
      const uint64_t raw = in_.Next();
      return has_deltas ? raw >> 1 ^ -(raw & 1) : raw;
    };
    const bool is_packed = (form & kPacked) != 0;
    const uint32_t first = at_.steps;
    row_bits_ = 0;
    if (const uint32_t entries = form / kTable) {
      AddFields(1, is_packed ? 0xff : std::bit_ceil(entries) - 1);
      out_.steps_[first].table = tables_.size() + 1;
      for (uint32_t i = 0; i < entries && in_.is_sound; ++i) tables_.push_back(number());
    } else {
      const uint64_t base = number();
      uint64_t scale = is_packed ? in_.Next() : 0;
      if (is_packed && scale == 0) {
        AddFields(1, in_.Next());
        scale = in_.Next();
      }
      AddFields(scale, is_packed ? in_.Next() : 0);
      out_.steps_[first].base = base;
    }
    if (!has_deltas) out_.steps_[first].keep = 0;
    for (BitField& step : std::span(&out_.steps_[first], at_.steps - first)) {
      step.value = value;
      step.row_bits = row_bits_;
    }
    at_.bits += (rows * row_bits_ + 7) / 8 * 8;
    return has_deltas ? in_.Next() : 0;
  }

  // One step for each run of ones in the mask, or for each 32 of them.
  [[gnu::always_inline]] void AddFields(uint64_t scale, uint64_t mask) {
    constexpr uint32_t kMostFields = 32;
    if (at_.steps + kMostFields > out_.steps_.size())
      out_.steps_.resize(2 * at_.steps + kMostFields);
    do {
      const int shift = std::countr_zero(mask) % 64;
      const int width = std::min(std::countr_one(mask >> shift), 32);
      const uint64_t ones = (uint64_t{1} << width) - 1;
      out_.steps_[at_.steps++] = {~uint64_t{0}, 0, scale << shift, static_cast<uint32_t>(ones),
                                  static_cast<uint32_t>(at_.bits + row_bits_)};
      mask ^= ones << shift;
      row_bits_ += width;
    } while (mask != 0);
  }

  // A site's values lie together, so its tables follow them.
  void PlaceTables(const LocalSite& site) {
    for (uint32_t i = site.first_step; i < site.end_step; ++i) {
      if (out_.steps_[i].table != 0) out_.steps_[i].table += at_.values - 1;
    }
    std::ranges::copy(tables_, Reserve(tables_.size()));
    tables_.clear();
  }

  uint64_t* Reserve(uint32_t count) {
    at_.values += count;
    if (at_.values > out_.first_values_.size()) out_.first_values_.resize(2 * at_.values);
    return &out_.first_values_[at_.values - count];
  }

  std::string_view bytes_;
  Varints in_;
  ColumnDecoder& out_;
  uint64_t most_items_ = 0;
  Progress at_;
  uint32_t row_bits_ = 0;  // Of the latest column.
  std::vector<uint64_t>& tables_ = out_.list_;
};

ColumnDecoder::Size ColumnDecoder::SizeOf(std::string_view bytes) {
  Varints in(bytes);
  return {in.Next(), in.Next()};
}

void ColumnDecoder::Start(std::string_view bytes) {
  malformed_ = false;
  left_ = next_ = 0;
  list_.clear();
  if (bytes.empty() || Parser(bytes, *this).Parse()) return;
  sites_.clear();
  Fail();
}

bool ColumnDecoder::ReadList(LocalSite& site) {
  uint64_t* values = values_.data() + site.first_value;
  if (site.item_columns != 0 || values[site.operands] > site.items - site.item) return Fail();
  list_.resize(values[site.operands]);
  for (uint64_t& item : list_) {
    Apply(site.first_item_step, site.end_step, site.item++, values);
    item = values[site.operands + 2];
  }
  return true;
}

}  // namespace npusan
