// The number of the latest access to each element of an on-chip memory. For gathers, whose
// elements form no runs.
#pragma once

#include <bit>
#include <optional>
#include <span>
#include <vector>

#include "common/isa/footprint.h"

namespace npusan {

class Stamps {
 public:
  // Whether an access is cheaper to keep by element than by piece.
  static bool Suit(const Access& access) {
    constexpr uint32_t kManyPieces = 8, kElementsPerPiece = 8;
    constexpr uint64_t kMostBytes = 256 << 10;
    return access.piece_count >= kManyPieces && access.space != Space::kGm &&
           access.hull.end <= kMostBytes &&
           access.data_bytes <= uint64_t{access.piece_count} * kElementsPerPiece * access.alignment;
  }

  void Clear() { numbers_ = std::vector<uint32_t>(); }

  // The pieces must lie within their memory's capacity.
  void Record(std::span<const Piece> pieces, Range hull, uint32_t number) {
    uint64_t bits = uint64_t{1} << (numbers_.empty() ? 5 : shift_);
    for (const Piece& piece : pieces) {
      bits |= piece.extent.base | piece.extent.run;
      for (uint32_t i = 0; i < piece.extent.depth; ++i) bits |= piece.extent.levels[i].stride;
    }
    Refine(std::countr_zero(bits));
    if (numbers_.size() < hull.end >> shift_) numbers_.resize(hull.end >> shift_);
    uint32_t* const numbers = numbers_.data();
    const uint32_t shift = shift_;
    for (const Piece& piece : pieces) {
      piece.extent.ForEachRun([=](uint64_t address, uint64_t bytes) {
        numbers[address >> shift] = number;
        for (uint64_t i = 1; i < bytes >> shift; ++i) numbers[(address >> shift) + i] = number;
      });
    }
  }

  // Some bytes of `box` whose latest access is numbered above `known`.
  std::optional<Range> Find(uint32_t known, const Box& box) const {
    std::optional<Range> found;
    if (numbers_.empty()) return found;
    box.ForEachRun([&](uint64_t address, uint64_t bytes) {
      const uint64_t end = std::min<uint64_t>(address + bytes, numbers_.size() << shift_);
      for (uint64_t i = address >> shift_; !found && i << shift_ < end; ++i) {
        if (numbers_[i] <= known) continue;
        found = {std::max(address, i << shift_), std::min(end, (i + 1) << shift_)};
      }
    });
    return found;
  }

 private:
  void Refine(uint32_t shift) {
    if (shift < shift_ && !numbers_.empty()) {
      numbers_.resize(numbers_.size() << (shift_ - shift));
      for (size_t i = numbers_.size(); i-- > 0;) numbers_[i] = numbers_[i >> (shift_ - shift)];
    }
    shift_ = shift;
  }

  uint32_t shift_ = 0;  // Elements have two to this power bytes.
  std::vector<uint32_t> numbers_;
};

}  // namespace npusan
