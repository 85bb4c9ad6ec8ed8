// The writes to GM that a core makes while it runs beside others, in their order.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "common/isa/footprint.h"

namespace npusan::simulator {

// How an atomic write combines its data with what is there.
struct Combination {
  Type type = Type::kNone;
  AtomicOperation operation = AtomicOperation::kAdd;
};

class DeferredWrites {
 public:
  struct Write {
    Access access;  // A scalar store has no pieces.
    uint64_t padding;
    Combination combination;
    size_t data_at;
  };

  // Each returns where to put the data, which holds until the next call. `block` is the start of
  // the block of GM that is written.
  std::byte* Add(uint64_t block, const Footprint& footprint, const Access& access,
                 Combination combination);
  std::byte* Add(uint64_t block, Range stored);

  bool Overlaps(const Box& extent) const;
  // The data should stay in the host's cache, and Overlaps() should stay cheap.
  bool full() const { return used_ >= (128 << 10) || writes_.size() >= 256; }
  size_t bytes() const { return used_; }
  std::span<const Write> writes() const { return writes_; }

  // Calls apply(footprint, write, data) for each write, and forgets them all.
  template <typename Apply>
  void Drain(Apply&& apply) {
    for (const Write& write : writes_) {
      footprint_.padding = write.padding;
      apply(footprint_, write, std::span(data_).subspan(write.data_at, write.access.data_bytes));
    }
    writes_.clear();
    footprint_.pieces.clear();
    hulls_.clear();
    used_ = 0;
  }

 private:
  std::byte* Extend(uint64_t block, Range hull, size_t bytes);

  std::vector<Write> writes_;
  Footprint footprint_;                            // Holds the pieces of all.
  std::vector<std::pair<uint64_t, Range>> hulls_;  // By block.
  std::vector<std::byte> data_;
  size_t used_ = 0;
};

}  // namespace npusan::simulator
