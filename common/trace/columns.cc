#include "common/trace/columns.h"

#include <bit>

namespace npusan {
namespace {

void PutVarint(uint64_t value, std::string& out) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value));
}

void PutDelta(uint64_t value, uint64_t& previous, std::string& out) {
  const uint64_t delta = value - std::exchange(previous, value);
  PutVarint(delta << 1 ^ -(delta >> 63), out);
}

void PutLists(const std::vector<uint64_t>& lists, std::string& out) {
  for (size_t at = 0; at < lists.size();) {
    const size_t end = at + 1 + lists[at];
    PutVarint(lists[at++], out);
    for (uint64_t previous = 0; at < end; ++at) PutDelta(lists[at], previous, out);
  }
}

}  // namespace

void ColumnEncoder::Add(uint32_t site, std::span<const uint64_t> operands,
                        std::span<const uint64_t> list) {
  const auto [entry, is_new] = local_index_.try_emplace(site, rows_.size());
  if (is_new) rows_.push_back({site, static_cast<uint32_t>(operands.size())});
  order_.push_back(entry->second);
  Rows& rows = rows_[entry->second];
  for (const uint64_t operand : operands) rows.operands.push_back(operand);
  if (!list.empty() || !rows.lists.empty()) {
    if (rows.lists.empty()) rows.lists.assign(rows.count, 0);
    rows.lists.push_back(list.size());
    rows.lists.insert(rows.lists.end(), list.begin(), list.end());
    list_words_ += list.size();
  }
  ++rows.count;
}

std::string ColumnEncoder::Finish() {
  std::string head, body;
  PutVarint(order_.size(), head);
  PutVarint(rows_.size(), head);
  for (const Rows& rows : rows_) {
    uint64_t changing = rows.lists.empty() ? 0 : uint64_t{1} << rows.width;
    for (size_t row = rows.width; row < rows.operands.size(); row += rows.width) {
      for (uint32_t i = 0; i < rows.width; ++i) {
        changing |= uint64_t{rows.operands[row + i] != rows.operands[i]} << i;
      }
    }
    for (const uint64_t number : {uint64_t{rows.site}, uint64_t{rows.width}, changing}) {
      PutVarint(number, head);
    }
    for (uint32_t i = 0; i < rows.width; ++i) PutVarint(rows.operands[i], head);
    for (; changing != 0; changing &= changing - 1) {
      const size_t start = body.size();
      const uint32_t operand = std::countr_zero(changing);
      if (operand == rows.width) {
        PutLists(rows.lists, body);
      } else {
        uint64_t previous = rows.operands[operand];
        for (size_t at = operand; at < rows.operands.size(); at += rows.width) {
          PutDelta(rows.operands[at], previous, body);
        }
      }
      PutVarint(body.size() - start, head);
    }
  }
  for (const uint32_t local : order_) PutVarint(local, body);
  *this = {};
  return head + body;
}

void ColumnDecoder::Start(std::string_view bytes) {
  const auto* const begin = reinterpret_cast<const uint8_t*>(bytes.data());
  const uint8_t* next = begin;
  end_ = begin + bytes.size();
  malformed_ = false;
  sites_.clear();
  values_.clear();
  columns_.clear();
  left_ = Varint(next);
  uint64_t offset = 0;
  for (uint64_t count = Varint(next); count > 0 && !malformed_; --count) {
    const auto id = static_cast<uint32_t>(Varint(next));
    const uint64_t width = Varint(next);
    uint64_t changing = Varint(next);
    if (width > kMaxEventOperands || changing >> width > 1) {
      Fail();
      return;
    }
    const bool has_lists = changing >> width != 0;
    sites_.push_back({id, static_cast<uint32_t>(values_.size()),
                      static_cast<uint32_t>(columns_.size()), static_cast<uint8_t>(width),
                      static_cast<uint8_t>(std::popcount(changing) - (has_lists ? 1 : 0)),
                      has_lists});
    for (uint64_t i = 0; i < width; ++i) values_.push_back(Varint(next));
    for (; changing != 0 && offset <= bytes.size(); changing &= changing - 1) {
      columns_.push_back({begin + offset, static_cast<uint32_t>(std::countr_zero(changing))});
      offset += std::min<uint64_t>(Varint(next), bytes.size() + 1);
    }
  }
  if (malformed_ || offset > static_cast<uint64_t>(end_ - next)) {
    Fail();
    return;
  }
  for (Column& column : columns_) column.next += next - begin;
  order_ = next + offset;
}

std::span<const uint64_t> ColumnDecoder::ReadList(const uint8_t*& next) {
  list_.clear();
  uint64_t value = 0;
  for (uint64_t count = Varint(next); count > 0 && !malformed_; --count) {
    list_.push_back(value += Signed(Varint(next)));
  }
  return list_;
}

}  // namespace npusan
