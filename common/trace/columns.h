// A run of events stored by column. Each operand is a delta from the previous event of the same
// site, and an operand that never changes has no column. docs/trace-format.md gives the layout.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace npusan {

constexpr uint32_t kMaxEventOperands = 31;

class ColumnEncoder {
 public:
  // A site has the same number of operands each time.
  void Add(uint32_t site, std::span<const uint64_t> operands, std::span<const uint64_t> list = {});

  bool empty() const { return order_.empty(); }
  // Chunks are bounded, so that a reader needs little memory for each core.
  bool full() const { return order_.size() >= 1 << 15 || list_words_ >= 1 << 18; }
  // Returns the bytes, and starts a new run.
  std::string Finish();

 private:
  struct Rows {
    uint32_t site;
    uint32_t width;
    uint32_t count = 0;
    std::vector<uint64_t> operands;
    // Each list with its length ahead of it. Empty until one list is not.
    std::vector<uint64_t> lists;
  };

  absl::flat_hash_map<uint32_t, uint32_t> local_index_;
  std::vector<Rows> rows_;
  std::vector<uint32_t> order_;
  size_t list_words_ = 0;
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

  // The bytes must outlive their decoding.
  void Start(std::string_view bytes);
  // The event is valid until the next call. False at the end, or if the bytes are malformed.
  bool Next(Event& event) {
    if (left_ == 0) return false;
    --left_;
    const uint64_t local = Varint(order_);
    if (local >= sites_.size()) return Fail();
    const LocalSite& site = sites_[local];
    uint64_t* operands = values_.data() + site.first_value;
    Column* column = columns_.data() + site.first_column;
    for (const Column* end = column + site.columns; column != end; ++column) {
      operands[column->operand] += Signed(Varint(column->next));
    }
    event = {site.id, site.operand_count, operands, {}};
    if (site.has_lists) event.list = ReadList(column->next);
    return !malformed_;
  }

  uint64_t left() const { return left_; }
  bool malformed() const { return malformed_; }

 private:
  struct LocalSite {
    uint32_t id;
    uint32_t first_value;
    uint32_t first_column;
    uint8_t operand_count;
    uint8_t columns;
    bool has_lists;
  };
  struct Column {
    const uint8_t* next;
    uint32_t operand;
  };

  static uint64_t Signed(uint64_t zigzag) { return zigzag >> 1 ^ -(zigzag & 1); }
  uint64_t Varint(const uint8_t*& next) {
    if (next < end_ && *next < 0x80) return *next++;
    uint64_t value = 0;
    for (int shift = 0; next < end_ && shift < 64; shift += 7) {
      value |= uint64_t{*next & 0x7fU} << shift;
      if (*next++ < 0x80) return value;
    }
    Fail();
    return 0;
  }
  std::span<const uint64_t> ReadList(const uint8_t*& next);
  bool Fail() {
    malformed_ = true;
    left_ = 0;
    return false;
  }

  const uint8_t* order_ = nullptr;
  const uint8_t* end_ = nullptr;
  uint64_t left_ = 0;
  bool malformed_ = false;
  std::vector<LocalSite> sites_;
  std::vector<uint64_t> values_;
  std::vector<Column> columns_;
  std::vector<uint64_t> list_;
};

}  // namespace npusan
