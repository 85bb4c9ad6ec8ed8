// How long a property test runs.
#pragma once

#include <cstdint>

namespace npusan::testing {

// Under a sanitizer code is some twenty times slower, and the plain build has run every round.
constexpr uint32_t Rounds(uint32_t in_full) {
#ifdef NPUSAN_SANITIZE_FLAG
  return (in_full + 7) / 8;
#else
  return in_full;
#endif
}

}  // namespace npusan::testing
