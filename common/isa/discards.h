// What only values can tell of a bitwise `and`, an `or` or a select: at which bytes the result does
// not depend on a source. Kernels clear their padding in these ways.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <vector>

#include "common/isa/instruction.h"

namespace npusan {

// Positions in one source's packed data. A mask for a tail, and one that all repeats share, are
// held exactly. Of any other this holds more positions, and so may miss a fault but invents none.
struct Discarded {
  static constexpr uint64_t kPeriod = 256;

  // Call in ascending order.
  void Add(uint64_t position) {
    if (end == 0) begin = position;
    end = position + 1;
    in_period[position % kPeriod / 64] |= uint64_t{1} << position % 64;
  }
  bool Has(uint64_t position) const {
    return position >= begin && position < end &&
           (in_period[position % kPeriod / 64] >> position % 64 & 1) != 0;
  }

  uint32_t begin = 0;
  uint32_t end = 0;
  std::array<uint64_t, kPeriod / 64> in_period{};
};

// Those of the first and the second source. They end the instruction's list.
using Discards = std::array<Discarded, 2>;
constexpr size_t kDiscardsWords = sizeof(Discards) / sizeof(uint64_t);

constexpr bool MayDiscard(Op op) { return op == Op::vand || op == Op::vor || op == Op::vsel; }

inline void AppendDiscards(const Discards& discards, std::vector<uint64_t>& list) {
  list.resize(list.size() + kDiscardsWords);
  std::memcpy(&list[list.size() - kDiscardsWords], discards.data(), sizeof discards);
}

// The vendor's records lack them.
inline std::optional<Discards> DiscardsOf(const Instruction& instruction) {
  if (instruction.list.size() < kDiscardsWords) return std::nullopt;
  Discards discards;
  std::memcpy(static_cast<void*>(discards.data()), instruction.list.last(kDiscardsWords).data(),
              sizeof discards);
  return discards;
}

}  // namespace npusan
