// The unit flags of L0C: a bit for each 512 bytes, through which mmad and fixpipe take turns.
#pragma once

#include <bitset>
#include <cstdint>
#include <optional>

#include "common/isa/cube_forms.h"
#include "common/isa/footprint.h"

namespace npusan {

// What an instruction with its unit flag on needs and does. An mmad waits until its bits are
// clear, and a fixpipe until they are set.
struct UnitUse {
  static constexpr uint64_t kUnitBytes = 512;
  static constexpr size_t kMostUnits = 512;
  using Units = std::bitset<kMostUnits>;

  Units units;
  bool flips = false;  // Its bits afterwards.

  static std::optional<UnitUse> Of(const Instruction& instruction, const Footprint& footprint) {
    const uint32_t flag = UnitFlagOf(instruction);
    if (flag < 2) return std::nullopt;
    UnitUse use{{}, flag == 3};
    for (const Access& access : footprint.accesses) {
      if (access.space == Space::kL0C) use.units |= UnitsOf(footprint, access);
    }
    return use;
  }

  // Both pipes work in fractals of 16 by 16 words, which are two units, however few rows they use.
  static Units UnitsOf(Range bytes) {
    const uint64_t first = bytes.begin / kUnitBytes / 2 * 2;
    if (bytes.empty() || first >= kMostUnits) return {};
    const uint64_t last = std::min<uint64_t>((bytes.end - 1) / kUnitBytes | 1, kMostUnits - 1);
    return ~Units() >> (kMostUnits - 1 - (last - first)) << first;
  }
  static Units UnitsOf(const Footprint& footprint, const Access& access) {
    // More runs than this cannot fit in L0C, and would take long to visit.
    constexpr uint64_t kMostRuns = kMostUnits * kUnitBytes / 16;
    if (footprint.refused || access.runs > kMostRuns) return UnitsOf(access.hull);
    Units units;
    for (const Piece& piece : footprint.PiecesOf(access)) {
      piece.extent.ForEachRun(
          [&](uint64_t address, uint64_t bytes) { units |= UnitsOf({address, address + bytes}); });
    }
    return units;
  }
};

}  // namespace npusan
