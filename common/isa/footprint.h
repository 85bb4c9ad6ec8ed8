// The exact bytes that an instruction reads and writes. The simulator moves data through the
// same footprints that the checkers read.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "common/geometry/box.h"
#include "common/isa/instruction.h"
#include "common/isa/registers.h"

namespace npusan {

enum class AccessKind : uint8_t {
  kRead,
  kWrite,
  kUpdate,  // Reads, then writes.
  kAtomic,  // An update that other atomic ones cannot disturb.
};

// What the instruction does with the values that it reads.
enum class Use : uint8_t {
  kFlows,    // They flow into the target, as the instruction's Effect says.
  kDecides,  // They steer the program or form addresses, so each byte must be defined.
  kAdjusts,  // A table or a bias that is outside the element-by-element flow.
};

enum class Content : uint8_t {
  kData,
  kFiller,   // Touched, so it counts for bounds and races, but meaningless. May underlie data.
  kPadding,  // Written with Footprint::padding.
};

struct Piece {
  struct Rows {
    uint64_t base;
    uint64_t run;
    Box::Level level;
  };

  Piece() = default;
  Piece(Rows box, Rows extent)
      : box{box.base, box.run, 1, {box.level}},
        extent{extent.base, extent.run, 1, {extent.level}} {}
  Piece(const Box& box, Content content) : box(box), extent(box.Normalized()), content(content) {}

  Box box;     // In the order in which data moves.
  Box extent;  // The same bytes, normalized.
  Content content = Content::kData;
  // Shares its outermost level with the previous piece: the two alternate, row by row.
  bool interleaved = false;
  // Data that only repeats an element to fill a block. It changes a sum, but not a maximum.
  bool is_echo = false;
};

// All that an instruction does through one operand.
struct Access {
  AccessKind kind = AccessKind::kRead;
  Space space = Space::kNone;
  Use use = Use::kFlows;
  bool cached = false;  // Goes through the scalar unit's data cache.
  uint8_t element_bits = 8;
  int8_t operand = -1;  // The address operand that all its pieces move with, if there is one.
  uint32_t alignment = 1;
  uint64_t address = 0;
  Range hull;
  uint64_t data_bytes = 0;
  uint64_t runs = 0;  // Of all its boxes.
  uint32_t first_piece = 0;
  uint32_t piece_count = 0;
  // For an instruction with repeats: the bytes from one to the next, and from `address` to the end
  // of the first.
  uint64_t repeat_stride = 0;
  uint64_t repeat_reach = 0;

  bool reads() const { return kind != AccessKind::kWrite; }
  bool writes() const { return kind != AccessKind::kRead; }
};

struct Footprint {
  // The target comes first, if there is one. Empty if a zero count makes the instruction a no-op.
  std::vector<Access> accesses;
  std::vector<Piece> pieces;
  // Effect::kReduce: how many source elements make each result. The list repeats.
  std::vector<uint32_t> groups;
  // Effect::kMatrix: m, k and n.
  std::array<uint32_t, 3> matrix{};
  // The element that padding repeats.
  uint64_t padding = 0;
  // The operands select a variant that has no formula, so the instruction is unchecked.
  bool refused = false;
  // How many repeats a vector instruction makes, if each has the same shape. Otherwise 0.
  uint64_t repeats = 0;
  // A check sets this, and it lasts while a FootprintCache only moves the footprint.
  mutable bool has_valid_operands = false;

  std::span<const Piece> PiecesOf(const Access& access) const {
    return {pieces.data() + access.first_piece, access.piece_count};
  }

  // Calls visit(address, bytes) for the data of `access`, in the order in which it moves.
  template <typename Visit>
  void ForEachDataRun(const Access& access, Visit&& visit) const {
    const std::span<const Piece> all = PiecesOf(access);
    for (size_t first = 0, end = 0; first < all.size(); first = end) {
      for (end = first + 1; end < all.size() && all[end].interleaved;) ++end;
      if (all[first].content != Content::kData) continue;
      const Box& lead = all[first].box;
      if (end == first + 1) {
        lead.ForEachRun(visit);
        continue;
      }
      const Box::Level rows = lead.levels[lead.depth - 1];
      for (uint64_t row = 0; row < rows.count; ++row) {
        for (size_t i = first; i < end; ++i) {
          const Box& box = all[i].box;
          box.ForEachRun(box.base + row * rows.stride, box.depth - 1, visit);
        }
      }
    }
  }
};

// Replaces the contents of `out`. `instruction` must be one that touches memory.
void ComputeFootprint(const Instruction& instruction, const Registers& registers, Footprint& out);
// The same for repeat number `repeat` alone, which must be below Footprint::repeats.
void ComputeRepeat(const Instruction& instruction, const Registers& registers, uint64_t repeat,
                   Footprint& out);

// Remembers the footprint of one call site. Most executions of a site differ only in their
// addresses, and then the footprint is moved and not computed again.
class FootprintCache {
 public:
  const Footprint& Get(const Instruction& instruction, const Registers& registers);

 private:
  struct Fixed {
    size_t operand;
    uint64_t value;
  };

  [[gnu::noinline]] const Footprint& Compute(const Instruction& instruction,
                                             const Registers& registers);

  Footprint footprint_;
  const InstructionInfo* info_ = nullptr;
  Types types_{};
  uint64_t fingerprint_ = 0;
  bool moves_ = false;  // With its address operands.
  // The operands that it does not move with.
  size_t fixed_count_ = 0;
  std::array<Fixed, kMaxOperands> fixed_{};
};

}  // namespace npusan
