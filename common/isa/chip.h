// Descriptions of the chips that npusan knows.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "common/isa/hardware.h"

namespace npusan {

struct Chip {
  uint32_t architecture = 0;  // 2201 for dav-2201.
  uint32_t cube_cores = 0;
  uint32_t vector_cores = 0;
  // Bytes of each on-chip space in one core; for the fixpipe buffer, in one bank.
  std::array<uint64_t, kSpaceCount> capacity{};
};

// Looks up a name as aclrtGetSocName gives it, such as "Ascend910B1".
std::optional<Chip> FindChip(std::string_view soc_name);

// A vector core has only UB, and a cube core has all the other on-chip spaces.
constexpr bool HasSpace(CoreKind kind, Space space) {
  return (space == Space::kUb) == (kind == CoreKind::kVector);
}

}  // namespace npusan
