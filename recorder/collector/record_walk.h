// Walks the records that probes wrote, and takes the turns of a regular loop all at once.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>

#include "probes/page_pool.h"

namespace npusan::recorder {

inline size_t WordsOfRecord(uint64_t first) {
  const auto header = std::bit_cast<probes::RecordHeader>(first);
  return size_t{1} + header.frames + header.operands + header.list;
}

// Turns over the same sites, with no lists, in which each operand changes by a step of its own.
struct RegularLoop {
  size_t records = 0;  // Of one turn.
  size_t words = 0;
  size_t turns = 0;

  // The loop that `all` starts with. It has no turns if there is none.
  static RegularLoop Find(std::span<const uint64_t> all) {
    constexpr size_t kMostRecords = 64;
    const auto same_site = [&](size_t at, size_t later) {
      const size_t count = 1 + std::bit_cast<probes::RecordHeader>(all[at]).frames;
      return later + count <= all.size() && all[at] == all[later] &&
             std::ranges::equal(all.subspan(at, count), all.subspan(later, count));
    };
    RegularLoop loop;
    do {
      if (loop.words >= all.size() / 3 || loop.records++ == kMostRecords) return {};
      if (std::bit_cast<probes::RecordHeader>(all[loop.words]).list != 0) return {};
      loop.words += WordsOfRecord(all[loop.words]);
    } while (!same_site(0, loop.words));
    for (size_t at = 0; at < loop.words; at += WordsOfRecord(all[at])) {
      if (!same_site(at, at + loop.words)) return {};
    }
    loop.turns = SteadyWords(all, loop.words) / loop.words;
    return loop;
  }

 private:
  // How far each word is as much above the one `period` before as that is above its own.
  static size_t SteadyWords(std::span<const uint64_t> all, size_t period) {
    using Pair [[gnu::vector_size(16)]] = uint64_t;
    constexpr size_t kBatch = 16;
    const auto bend = [&]<typename Words>(Words now, size_t at) {
      Words last, before;
      std::memcpy(&now, &all[at], sizeof now);
      std::memcpy(&last, &all[at - period], sizeof last);
      std::memcpy(&before, &all[at - 2 * period], sizeof before);
      return (now - last) ^ (last - before);
    };
    size_t end = std::min(2 * period, all.size());
    for (; end + kBatch <= all.size(); end += kBatch) {
      Pair any{};
#pragma GCC unroll 8
      for (size_t i = 0; i < kBatch; i += 2) any |= bend(Pair{}, end + i);
      if ((any[0] | any[1]) != 0) break;
    }
    while (end < all.size() && bend(uint64_t{}, end) == 0) ++end;
    return end;
  }
};

// Calls add(header, frames, operands, list) for each whole record, and returns the words after
// them. After two turns of a regular loop it calls extrapolate(records, turns), which returns how
// many of the further turns it has taken over.
template <typename Add, typename Extrapolate>
std::span<const uint64_t> WalkRecords(std::span<const uint64_t> words, Add&& add,
                                      Extrapolate&& extrapolate) {
  constexpr size_t kFirstStretch = 8;
  // Irregular records are searched for a loop less and less often.
  size_t stretch = kFirstStretch;
  for (bool searches = true;;) {
    const std::span<const uint64_t> start = words;
    const RegularLoop loop = searches ? RegularLoop::Find(words) : RegularLoop();
    const bool loops = loop.turns > 2;
    for (size_t left = loops ? 2 * loop.records : stretch; left > 0; --left) {
      if (words.empty()) return words;
      const uint64_t first = words[0];
      if (WordsOfRecord(first) > words.size()) return words;
      const auto header = std::bit_cast<probes::RecordHeader>(first);
      const auto frames = words.subspan(1, header.frames);
      const auto operands = words.subspan(1 + frames.size(), header.operands);
      add(header, frames, operands,
          words.subspan(1 + frames.size() + operands.size(), header.list));
      words = words.subspan(WordsOfRecord(first));
    }
    const size_t taken = loops ? extrapolate(loop.records, loop.turns - 2) : 0;
    if (taken != 0) words = start.subspan((2 + taken) * loop.words);
    // A loop that was not taken over would only be found again.
    searches = !loops || taken != 0;
    if (taken != 0) stretch = kFirstStretch;
    if (!loops) stretch *= 4;
  }
}

}  // namespace npusan::recorder
