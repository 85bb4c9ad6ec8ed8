// The chips that npusan knows, as data. To add a model, add a row to kModels in chip.cc. To add an
// architecture, add its instructions to the table and a row to kArchitectures.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "common/isa/hardware.h"

namespace npusan {

template <typename Enum>
struct EnumSet {
  constexpr EnumSet(std::initializer_list<Enum> values = {}) {
    for (const Enum value : values) bits |= 1U << Index(value);
  }
  constexpr bool Has(Enum value) const { return (bits >> Index(value) & 1) != 0; }

  uint32_t bits = 0;
};

// What all chips of one --npu-arch have in common.
struct Architecture {
  struct Core {
    EnumSet<Pipe> pipes;
    EnumSet<Space> memories;
  };
  struct IdRange {
    uint32_t first = 0;
    uint32_t last = 0;
  };

  uint32_t number = 0;        // 2201 for dav-2201.
  std::array<Core, 2> cores;  // By CoreKind.
  std::array<uint64_t, kSpaceCount> capacity{};
  EnumSet<Type> types;
  std::array<IdRange, 2> instructions;  // Its rows of the instruction table.
  // These pipes finish each instruction before they start the next.
  EnumSet<Pipe> in_order_pipes;
  // A product of at least this many fractals waits for the last one that wrote its part of L0C.
  uint32_t interlocked_fractals = 0;
  // The vendor's compiler orders conflicts in UB between these pipes and any other pipe, and
  // conflicts within these.
  EnumSet<Pipe> auto_sync_with_all;
  EnumSet<Pipe> auto_sync_within;

  bool Has(uint32_t instruction, std::span<const Type> operand_types) const;
};

// One model. A trace keeps its numbers, so it does not depend on the table of a later release.
struct Chip {
  uint32_t architecture = 0;
  uint32_t cube_cores = 0;
  uint32_t vector_cores = 0;
  // Bytes of each on-chip space in one core; for the fixpipe buffer, in one bank.
  std::array<uint64_t, kSpaceCount> capacity{};
  // A trace does not keep these two.
  uint64_t l2_bytes = 0;
  uint64_t gm_bytes = 0;
};

// Looks up a name as aclrtGetSocName gives it, such as "Ascend910B1".
std::optional<Chip> FindChip(std::string_view soc_name);
// The first architecture stands in for a number that this release does not know.
const Architecture& ArchitectureOf(const Chip& chip);
// Zero for a memory that this kind of core lacks.
uint64_t CapacityOf(const Chip& chip, CoreKind kind, Space space);

}  // namespace npusan
