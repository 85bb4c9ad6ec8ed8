// The origins of the non-finite values in one memory.
#pragma once

#include <array>
#include <map>
#include <mutex>
#include <span>

#include "common/geometry/box.h"
#include "common/isa/non_finite.h"

namespace npusan::simulator {

// Whether NPUSAN_CHECK_NAN is set.
bool ChecksNan();

// Call when the host has copied or filled memory. They do nothing without --check-nan.
void NoteHostCopy(const void* target, const void* source, size_t bytes);
void NoteHostFill(const void* target, size_t bytes);

// A value's origin goes with its highest byte, which for an aligned one has an odd address.
// Thread-safe.
class OriginMap {
 public:
  static OriginMap& OfGlobalMemory();

  // Each span has an entry for each byte. Read() leaves those without an origin as they are.
  void Read(uint64_t address, std::span<Origin> origins) const;
  void Write(uint64_t address, std::span<const Origin> origins);
  void Clear(Range range);
  void Copy(uint64_t target, Range source);

 private:
  static constexpr uint64_t kPageBytes = 256;

  // Calls visit(address, origin) for each entry of the pages that exist.
  template <typename Pages, typename Visit>
  static void ForEach(Pages& pages, Range range, Visit visit);
  void Set(uint64_t address, Origin origin);

  mutable std::recursive_mutex mutex_;
  std::map<uint64_t, std::array<Origin, kPageBytes / 2>> pages_;  // By their first address.
};

}  // namespace npusan::simulator
