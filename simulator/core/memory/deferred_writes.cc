#include "simulator/core/memory/deferred_writes.h"

#include <algorithm>
#include <bit>

namespace npusan::simulator {

std::byte* DeferredWrites::Extend(uint64_t block, Range hull, size_t bytes) {
  const auto known = std::ranges::find(hulls_, block, &std::pair<uint64_t, Range>::first);
  if (known == hulls_.end()) {
    hulls_.emplace_back(block, hull);
  } else {
    known->second = Span(known->second, hull);
  }
  used_ += bytes;
  if (used_ > data_.size()) data_.resize(std::bit_ceil(used_));
  return data_.data() + used_ - bytes;
}

std::byte* DeferredWrites::Add(uint64_t block, const Footprint& footprint, const Access& access,
                               Combination combination) {
  writes_.push_back({access, footprint.padding, combination, used_});
  writes_.back().access.first_piece = footprint_.pieces.size();
  const std::span<const Piece> pieces = footprint.PiecesOf(access);
  footprint_.pieces.insert(footprint_.pieces.end(), pieces.begin(), pieces.end());
  return Extend(block, access.hull, access.data_bytes);
}

std::byte* DeferredWrites::Add(uint64_t block, Range stored) {
  if (writes_.empty() || writes_.back().access.piece_count != 0 ||
      writes_.back().access.hull.end != stored.begin) {
    // The kernel's own code stores there, and may count on the address's alignment.
    used_ += (stored.begin - used_) % alignof(std::max_align_t);
    writes_.push_back({{.hull = {stored.begin, stored.begin}}, 0, {}, used_});
  }
  Access& access = writes_.back().access;
  access.hull.end = stored.end;
  access.data_bytes += stored.size();
  return Extend(block, stored, stored.size());
}

bool DeferredWrites::Overlaps(const Box& extent) const {
  const Range hull = extent.hull();
  const auto is_near = [&](const auto& written) { return written.second.Overlaps(hull); };
  const auto is_hit = [&](const Piece& piece) { return Overlap(piece.extent, extent).has_value(); };
  return std::ranges::any_of(hulls_, is_near) &&
         std::ranges::any_of(writes_, [&](const Write& write) {
           return write.access.hull.Overlaps(hull) &&
                  (write.access.piece_count == 0 ||
                   std::ranges::any_of(footprint_.PiecesOf(write.access), is_hit));
         });
}

}  // namespace npusan::simulator
