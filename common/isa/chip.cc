#include "common/isa/chip.h"

#include <algorithm>

namespace npusan {

std::optional<Chip> FindChip(std::string_view soc_name) {
  constexpr uint64_t kKib = 1024;
  if (soc_name == "Ascend950PR_9589") {
    return Chip{
        3510,
        32,
        64,
        {0, 0, 512 * kKib, 64 * kKib, 64 * kKib, 256 * kKib, 248 * kKib, 4 * kKib, 4 * kKib}};
  }
  constexpr std::array<std::string_view, 7> kLarge{
      "Ascend910B1",    "Ascend910B2",    "Ascend910B2C",  "Ascend910_9381",
      "Ascend910_9382", "Ascend910_9391", "Ascend910_9392"};
  constexpr std::array<std::string_view, 6> kSmall{"Ascend910B3",    "Ascend910B4",
                                                   "Ascend910B4-1",  "Ascend910_9362",
                                                   "Ascend910_9363", "Ascend910_9372"};
  const bool large = std::ranges::count(kLarge, soc_name) != 0;
  if (!large && std::ranges::count(kSmall, soc_name) == 0) return std::nullopt;
  Chip chip{2201, large ? 24U : 20U, large ? 48U : 40U};
  chip.capacity[Index(Space::kL1)] = 512 * kKib;
  chip.capacity[Index(Space::kL0A)] = 64 * kKib;
  chip.capacity[Index(Space::kL0B)] = 64 * kKib;
  chip.capacity[Index(Space::kL0C)] = 128 * kKib;
  chip.capacity[Index(Space::kUb)] = 192 * kKib;
  chip.capacity[Index(Space::kBias)] = kKib;
  chip.capacity[Index(Space::kFixpipe)] = 2 * kKib;
  return chip;
}

}  // namespace npusan
