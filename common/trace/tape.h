// Events one after the other in plain words: quick to write and to read, and never in a file.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "common/trace/columns.h"

namespace npusan {

// An event is one word with its site and its two counts, then its operands and its list.
class Tape {
 public:
  [[gnu::always_inline]] void Add(uint32_t site, std::span<const uint64_t> operands,
                                  std::span<const uint64_t> list) {
    uint64_t* next = Extend(1 + operands.size() + list.size());
    *next++ = site | operands.size() << 32 | list.size() << 40;
    // These are too few for a call of memcpy to pay.
    for (const uint64_t operand : operands) *next++ = operand;
    if (!list.empty()) std::ranges::copy(list, next);
  }
  // Returns where the new words go.
  uint64_t* Extend(size_t words) {
    if (size_ + words > words_.size()) words_.resize(2 * size_ + words);
    size_ += words;
    return words_.data() + size_ - words;
  }
  void Clear() { size_ = 0; }

  std::span<const uint64_t> words() const { return {words_.data(), size_}; }

  // Takes the first event off `words`, if there is one.
  [[gnu::always_inline]] static bool Take(std::span<const uint64_t>& words,
                                          ColumnDecoder::Event& event) {
    if (words.empty()) return false;
    const auto operands = static_cast<uint8_t>(words[0] >> 32);
    event = {static_cast<uint32_t>(words[0]), operands, words.data() + 1,
             words.subspan(1 + operands, words[0] >> 40)};
    words = words.subspan(1 + operands + event.list.size());
    return true;
  }
  static void Encode(std::span<const uint64_t> words, ColumnEncoder& out) {
    for (ColumnDecoder::Event event; Take(words, event);) {
      out.Add(event.site, {event.operands, event.operand_count}, event.list);
    }
  }

 private:
  std::vector<uint64_t> words_;
  size_t size_ = 0;
};

}  // namespace npusan
