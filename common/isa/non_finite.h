// How the notes of --check-nan name a NaN or an infinity that was made from finite operands.
#pragma once

#include <cstdint>

namespace npusan {

// One such value, wherever it has gone since. The default is no value.
struct Origin {
  // The row times the length of a row, plus the column. See forms::NonFinite.
  uint64_t position : 23 = 0;
  uint64_t is_nan : 1 = 0;
  uint64_t id : 40 = 0;  // Of its npusan_non_finite note, from 1 in each process.

  explicit operator bool() const { return id != 0; }
  bool operator==(const Origin&) const = default;
};

// Evenly spaced elements of GM that come from one note. The list of an npusan_non_finite_store
// holds these.
struct NonFiniteRun {
  uint64_t address;  // Of the first one's highest byte.
  uint32_t count;
  uint16_t stride;
  uint16_t step;  // From the position of one's origin to the next.
  Origin origin;

  uint64_t AddressOf(uint64_t index) const { return address + index * stride; }
  Origin OriginOf(uint64_t index) const {
    Origin later = origin;
    later.position += index * step;
    return later;
  }
};
static_assert(sizeof(NonFiniteRun) == 24, "this layout is part of the trace");

}  // namespace npusan
