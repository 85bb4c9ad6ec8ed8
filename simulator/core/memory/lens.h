// GM as a polling core sees it. Bytes keep the value that they had when the core first looked, so a
// trial and the real run read the same while other streams write.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <unordered_map>

#include "common/geometry/box.h"

namespace npusan::simulator {

constexpr uint64_t kGranuleBytes = 32;
using Granule = std::array<std::byte, kGranuleBytes>;

// A longer read is no poll.
constexpr uint64_t kMostPolledBytes = 32 << 10;

// Calls visit(granule, part) for the part of `range` in each granule.
template <typename Visit>
void ForEachGranule(Range range, Visit&& visit) {
  for (uint64_t at = range.begin / kGranuleBytes * kGranuleBytes; at < range.end;
       at += kGranuleBytes) {
    visit(at, Range{std::max(at, range.begin), std::min(at + kGranuleBytes, range.end)});
  }
}

// All ranges must exist.
class Lens {
 public:
  // Changes a granule to what a trial supposes that it holds.
  using Supposition = std::function<void(uint64_t address, Granule& bytes)>;

  void Read(Range range, std::byte* out);
  const Granule& Seen(uint64_t granule);
  bool HasChanged() const;
  void Clear() { seen_.clear(); }
  // The core itself has written these bytes.
  void Update(const Box& written);

  // During a trial, writes go no further than the lens.
  bool in_trial() const { return in_trial_; }
  void BeginTrial() { in_trial_ = true; }
  // Forgets the trial's writes. `supposition` may be null.
  void Suppose(const Supposition* supposition);
  void Write(Range range, const std::byte* data);
  void EndTrial() {
    Suppose(nullptr);
    in_trial_ = false;
  }

 private:
  Granule& Supposed(uint64_t granule);

  std::unordered_map<uint64_t, Granule> seen_;
  std::unordered_map<uint64_t, Granule> supposed_;
  const Supposition* supposition_ = nullptr;
  bool in_trial_ = false;
};

}  // namespace npusan::simulator
