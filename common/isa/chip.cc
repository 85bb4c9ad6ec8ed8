#include "common/isa/chip.h"

#include <algorithm>
#include <ranges>

namespace npusan {
namespace {

constexpr uint64_t kKib = 1024;

constexpr std::array<Architecture::Core, 2> kSeparateCores{
    {{{Pipe::kScalar, Pipe::kVector, Pipe::kMte2, Pipe::kMte3}, {Space::kUb}},
     {{Pipe::kScalar, Pipe::kMatrix, Pipe::kMte1, Pipe::kMte2, Pipe::kMte3, Pipe::kFix},
      {Space::kL1, Space::kL0A, Space::kL0B, Space::kL0C, Space::kBias, Space::kFixpipe}}}};

using enum Type;

// Capacities are in the order of Space: none, GM, L1, L0A, L0B, L0C, UB, BT and FB.
constexpr Architecture kArchitectures[] = {
    {.number = 2201,
     .cores = kSeparateCores,
     .capacity = {0, 0, 512 * kKib, 64 * kKib, 64 * kKib, 128 * kKib, 192 * kKib, kKib, 2 * kKib},
     .types = {kNone, kS8, kU8, kS16, kU16, kS32, kU32, kS64, kU64, kF16, kBf16, kF32, kS4},
     .instructions = {{{1, 799}, {900, UINT16_MAX}}},
     .in_order_pipes = {Pipe::kScalar},
     .interlocked_fractals = 10,
     .auto_sync_with_all = {Pipe::kScalar},
     .auto_sync_within = {Pipe::kVector}},
    {.number = 3510,
     .cores = kSeparateCores,
     .capacity = {0, 0, 512 * kKib, 64 * kKib, 64 * kKib, 256 * kKib, 248 * kKib, 4 * kKib,
                  4 * kKib},
     .types = {kNone, kS8, kU8, kS16, kU16, kS32, kU32, kS64, kU64, kF16, kBf16, kF32},
     .instructions = {{{1, 99}, {800, 899}}},
     .in_order_pipes = {Pipe::kScalar, Pipe::kVector},
     .interlocked_fractals = 10,
     .auto_sync_with_all = {Pipe::kScalar}},
};

// Models that differ in nothing below share a row. Each cube core has two vector cores.
struct Model {
  std::string_view prefix;
  std::string_view suffixes;
  uint32_t architecture, cube_cores, l2_mib, gm_gib;
};

constexpr Model kModels[] = {
    {"Ascend910", "B1 B2 B2C _9381 _9382 _9391 _9392", 2201, 24, 192, 64},
    {"Ascend910", "B3 _9372", 2201, 20, 192, 64},
    {"Ascend910", "B4", 2201, 20, 96, 32},
    {"Ascend910", "B4-1 _9363", 2201, 20, 168, 32},
    {"Ascend910", "_9362", 2201, 20, 168, 64},
    {"Ascend950PR_", "9579", 3510, 28, 128, 128},
    {"Ascend950PR_", "957b 957bx", 3510, 28, 112, 112},
    {"Ascend950PR_", "9589", 3510, 32, 128, 128},
    {"Ascend950PR_", "958b", 3510, 32, 112, 112},
    {"Ascend950PR_", "9599", 3510, 36, 128, 128},
    {"Ascend950DT_", "9571", 3510, 28, 128, 144},
    {"Ascend950DT_", "9572 9575", 3510, 28, 128, 96},
    {"Ascend950DT_", "9581 9581x", 3510, 32, 128, 144},
    {"Ascend950DT_", "9582 9582x 9585", 3510, 32, 128, 96},
    {"Ascend950DT_", "9591 95A1", 3510, 36, 128, 144},
    {"Ascend950DT_", "9592 9595 95A2", 3510, 36, 128, 96},
};

bool Names(const Model& model, std::string_view name) {
  return name.starts_with(model.prefix) &&
         std::ranges::any_of(std::views::split(model.suffixes, ' '), [&](const auto& suffix) {
           return std::ranges::equal(suffix, name.substr(model.prefix.size()));
         });
}

}  // namespace

bool Architecture::Has(uint32_t instruction, std::span<const Type> operand_types) const {
  const auto holds = [&](IdRange ids) {
    return ids.first <= instruction && instruction <= ids.last;
  };
  return std::ranges::any_of(instructions, holds) &&
         std::ranges::all_of(operand_types, [&](Type type) { return types.Has(type); });
}

const Architecture& ArchitectureOf(const Chip& chip) {
  const auto* found = std::ranges::find(kArchitectures, chip.architecture, &Architecture::number);
  return found == std::end(kArchitectures) ? kArchitectures[0] : *found;
}

uint64_t CapacityOf(const Chip& chip, CoreKind kind, Space space) {
  return ArchitectureOf(chip).cores[Index(kind)].memories.Has(space) ? chip.capacity[Index(space)]
                                                                     : 0;
}

std::optional<Chip> FindChip(std::string_view soc_name) {
  for (const Model& model : kModels) {
    if (!Names(model, soc_name)) continue;
    Chip chip{model.architecture, model.cube_cores, 2 * model.cube_cores};
    chip.capacity = ArchitectureOf(chip).capacity;
    chip.l2_bytes = uint64_t{model.l2_mib} << 20;
    chip.gm_bytes = uint64_t{model.gm_gib} << 30;
    return chip;
  }
  return std::nullopt;
}

}  // namespace npusan
