// The happens-before clocks of a launch. Each pipe numbers its instructions from 1, and an entry
// of n means that the pipe's first n instructions are complete.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "common/isa/hardware.h"

namespace npusan {

// What is known of the pipes of one core.
struct Clock {
  // The spare entry counts scalar accesses that were issued, complete or not.
  static constexpr size_t kScalarIssued = kPipeCount;

  std::array<uint32_t, kPipeCount + 1> entries{};

  uint32_t& operator[](Pipe pipe) { return entries[Index(pipe)]; }
  uint32_t operator[](Pipe pipe) const { return entries[Index(pipe)]; }
  bool operator==(const Clock&) const = default;
  uint32_t scalar_issued() const { return entries[kScalarIssued]; }
  void Join(const Clock& other) {
    const auto theirs = other.entries;
    for (size_t i = 0; i < entries.size(); ++i) entries[i] = std::max(entries[i], theirs[i]);
  }
};

// What is known of several cores. It changes only at a synchronization between cores.
class View {
 public:
  bool empty() const { return known_.empty(); }
  bool operator==(const View&) const = default;
  const Clock& Of(uint32_t core) const {
    static constexpr Clock kNothing;
    const auto found = std::ranges::lower_bound(known_, core, {}, &Entry::core);
    return found != known_.end() && found->core == core ? found->clock : kNothing;
  }
  void Clear() { known_.clear(); }
  void Join(uint32_t core, const Clock& clock) {
    const auto found = std::ranges::lower_bound(known_, core, {}, &Entry::core);
    if (found != known_.end() && found->core == core) {
      found->clock.Join(clock);
    } else {
      known_.insert(found, {core, clock});
    }
  }
  void Join(const View& other) {
    for (size_t i = 0; i < other.known_.size(); ++i) {
      const Entry& entry = other.known_[i];
      if (i < known_.size() && known_[i].core == entry.core) {
        known_[i].clock.Join(entry.clock);
      } else {
        Join(entry.core, entry.clock);
      }
    }
  }

 private:
  struct Entry {
    uint32_t core;
    Clock clock;

    bool operator==(const Entry&) const = default;
  };
  absl::InlinedVector<Entry, 3> known_;  // By core.
};

}  // namespace npusan
