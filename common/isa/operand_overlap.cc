#include "common/isa/operand_overlap.h"

#include <algorithm>

#include "common/isa/vector_forms.h"

namespace npusan {
namespace {

// No operand that stays inside UB has more distinct repeats.
constexpr uint64_t kMostRepeats = 8192;

using Pieces = std::span<const Piece>;

// Each piece goes through `place` first, which must give a normalized box.
template <typename PlaceTarget, typename PlaceSource>
std::optional<Range> Shared(Pieces targets, PlaceTarget place_target, Pieces sources,
                            PlaceSource place_source) {
  for (const Piece& target : targets) {
    const Box written = place_target(target.extent);
    for (const Piece& source : sources) {
      if (const auto shared = Overlap(written, place_source(source.extent))) return shared;
    }
  }
  return std::nullopt;
}

auto ShiftedBy(uint64_t bytes) {
  return [bytes](const Box& box) { return box.Shifted(bytes); };
}

// Whether the pieces are the same, with the targets' moved by `distance`.
bool Coincide(Pieces targets, uint64_t distance, Pieces sources) {
  return std::ranges::equal(targets, sources, [&](const Piece& target, const Piece& source) {
    return target.box.Shifted(distance) == source.box;
  });
}

// The hardware forwards a result to the next repeat's src1, if one of the two stays in place.
bool Accumulates(const Instruction& instruction, size_t access) {
  switch (instruction.op()) {
    case Op::vadd:
    case Op::vsub:
    case Op::vmul:
    case Op::vmax:
    case Op::vmin:
    case Op::vaddrelu:
    case Op::vsubrelu: {
      const auto form = instruction.As<forms::Binary>();
      return access == 2 && (form.dst_repeat == 0 || form.src1_repeat == 0);
    }
    default:
      return false;
  }
}

// Folding, broadcasting and converting in place are common, and give operands different shapes.
bool IsShifted(Pieces targets, uint64_t target_shift, Pieces sources, uint64_t source_shift) {
  const uint64_t distance = sources[0].box.base - targets[0].box.base;
  return distance + source_shift != target_shift && Coincide(targets, distance, sources);
}

std::optional<Range> OverlapByRepeat(const Instruction& instruction, const Footprint& footprint,
                                     const Registers& registers, size_t index, bool within,
                                     bool across) {
  // All repeats but the last are the first one, moved.
  thread_local Footprint first, last;
  ComputeRepeat(instruction, registers, 0, first);
  ComputeRepeat(instruction, registers, footprint.repeats - 1, last);
  const uint64_t target_stride = footprint.accesses[0].repeat_stride;
  const uint64_t source_stride = footprint.accesses[index].repeat_stride;
  for (uint64_t repeat = 0; repeat < std::min(footprint.repeats, kMostRepeats); ++repeat) {
    const bool is_last = repeat + 1 == footprint.repeats;
    const Footprint& one = is_last ? last : first;
    const Pieces targets = one.PiecesOf(one.accesses[0]);
    const Pieces sources = one.PiecesOf(one.accesses[index]);
    const uint64_t target_shift = is_last ? 0 : repeat * target_stride;
    const uint64_t source_shift = is_last ? 0 : repeat * source_stride;
    std::optional<Range> shared;
    if (within && IsShifted(targets, target_shift, sources, source_shift)) {
      shared = Shared(targets, ShiftedBy(target_shift), sources, ShiftedBy(source_shift));
    }
    if (across && !shared) {
      shared = Shared(
          first.PiecesOf(first.accesses[0]),
          [&](const Box& box) { return box.Repeated(repeat, target_stride).Normalized(); }, sources,
          ShiftedBy(source_shift));
    }
    if (shared) return shared;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Range> IllegalOperandOverlap(const Instruction& instruction,
                                           const Footprint& footprint, const Registers& registers) {
  if (instruction.info->pipe != Pipe::kVector || footprint.accesses.size() < 2) return std::nullopt;
  const Access& target = footprint.accesses[0];
  if (!target.writes()) return std::nullopt;
  const Op op = instruction.op();
  const Pieces targets = footprint.PiecesOf(target);
  for (size_t index = 1; index < footprint.accesses.size(); ++index) {
    const Access& source = footprint.accesses[index];
    if (!target.hull.Overlaps(source.hull)) continue;
    const Pieces sources = footprint.PiecesOf(source);
    const auto anywhere = [&] { return Shared(targets, ShiftedBy(0), sources, ShiftedBy(0)); };
    if (op == Op::vmrgsort4 || ((op == Op::vgather || op == Op::vgatherb) && index == 1)) {
      if (const auto shared = anywhere()) return shared;
    } else if (footprint.repeats != 0) {
      const bool within =
          KeepsWidth(instruction, footprint, source) && !Coincide(targets, 0, sources);
      const bool across =
          MayReadEarlierRepeat(footprint, source) && !Accumulates(instruction, index);
      if ((!within && !across) || !anywhere()) continue;
      if (auto shared = OverlapByRepeat(instruction, footprint, registers, index, within, across)) {
        return shared;
      }
    }
  }
  return std::nullopt;
}

}  // namespace npusan
