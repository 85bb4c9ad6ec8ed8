#include "simulator/core/nan/nan_flow.h"

#include "simulator/core/vector/vector_arithmetic.h"

namespace npusan::simulator {
namespace {

uint32_t ExponentOf(Type type) {
  return type == Type::kF16 ? 0x7c00 : type == Type::kBf16 ? 0x7f80 : 0x7f800000;
}

uint32_t Magnitude(const TracedData& data, size_t index) {
  return data.type == Type::kF32 ? At<uint32_t>(data.bytes, index) & 0x7fffffff
                                 : At<uint16_t>(data.bytes, index) & 0x7fff;
}

// Where each group of a reduction starts among its source's elements, and then their end.
std::vector<size_t> GroupStarts(const Footprint& footprint, size_t size) {
  std::vector<size_t> starts{0};
  if (footprint.groups.empty()) return starts;
  ForEachGroup(footprint, size,
               [&](size_t first, size_t count) { starts.push_back(first + count); });
  return starts;
}

std::vector<Cause> CausesByRow(const TracedData& matrix, size_t rows, size_t length) {
  std::vector<Cause> causes(rows);
  for (size_t row = 0; row < rows; ++row) causes[row] = matrix.CauseIn(row * length, length);
  return causes;
}

}  // namespace

bool TracedData::IsFinite(size_t index) const {
  return !IsFloat(type) || Magnitude(*this, index) < ExponentOf(type);
}

bool TracedData::IsNan(size_t index) const { return Magnitude(*this, index) > ExponentOf(type); }

Cause TracedData::CauseIn(size_t first, size_t count) const {
  Cause cause;
  for (size_t i = first; i < std::min(first + count, size()); ++i) {
    if (!IsFinite(i)) cause.Join({true, origins[(i + 1) * width() - 1]});
  }
  return cause;
}

bool ComputesFloats(const Instruction& instruction, Type type) {
  const InstructionInfo& info = *instruction.info;
  if (!IsFloat(type)) return false;
  switch (info.op) {
    case Op::vcadd:
    case Op::vcgadd:
    case Op::vcpadd:
    case Op::copy_cbuf_to_bt:
      return true;
    case Op::vand:
    case Op::vor:
    case Op::vnot:
    case Op::get_cmpmask:
      return false;
    default:
      const Type from = instruction.types[1];
      const bool is_bits = from != Type::kNone && !IsFloat(from) && BitsOf(from) == BitsOf(type);
      return info.effect == Effect::kMatrix ||
             (info.effect == Effect::kLanes && !is_bits &&
              (info.pipe == Pipe::kVector || info.pipe == Pipe::kFix));
  }
}

void TraceArithmetic(Effect effect, const Footprint& footprint, std::span<const TracedData> sources,
                     const Cause& scalar, const std::function<Origin(size_t)>& make,
                     TracedData& result) {
  size_t first = 0;
  while (first < result.size() && result.IsFinite(first)) ++first;
  if (first == result.size()) return;

  std::function<Cause(size_t)> cause_of = [&](size_t index) {
    Cause cause = scalar;
    for (const TracedData& source : sources) cause.Join(source.CauseIn(index, 1));
    return cause;
  };
  if (effect == Effect::kReduce) {
    cause_of = [&, starts = GroupStarts(footprint, sources.back().size())](size_t index) {
      if (index + 1 >= starts.size()) return Cause{true};
      return sources.back().CauseIn(starts[index], starts[index + 1] - starts[index]);
    };
  } else if (effect == Effect::kMatrix) {
    const bool accumulates = footprint.accesses[0].reads();
    const std::span<const TracedData> factors = sources.subspan(accumulates ? 1 : 0);
    const size_t m = footprint.matrix[0], k = footprint.matrix[1], n = footprint.matrix[2];
    cause_of = [=, rows = CausesByRow(factors[0], m, k),
                columns = CausesByRow(factors[1], n, k)](size_t index) {
      Cause cause = rows[index / n % m];
      cause.Join(columns[index % n]);
      if (accumulates) cause.Join(sources[0].CauseIn(index, 1));
      if (factors.size() > 2) cause.Join(factors[2].CauseIn(index % n, 1));
      return cause;
    };
  }
  for (size_t index = first; index < result.size(); ++index) {
    if (result.IsFinite(index)) continue;
    const Cause cause = cause_of(index);
    result.origins[(index + 1) * result.width() - 1] =
        cause.non_finite ? cause.origin : make(index);
  }
}

void TraceMoves(Effect effect, const Footprint& footprint, std::span<const TracedData> sources,
                TracedData& result) {
  // In halves of 16 bits, of which the one with the exponent has the origin.
  const size_t halves = result.bytes.size() / 2;
  for (const TracedData& source : sources) {
    std::vector<size_t> traced;
    for (size_t half = 0; half < source.bytes.size() / 2; ++half) {
      if (source.origins[2 * half + 1]) traced.push_back(half);
    }
    if (traced.empty()) continue;
    const std::vector<size_t> starts = GroupStarts(footprint, source.size());
    for (size_t half = 0; half < halves; ++half) {
      const auto bits = At<uint16_t>(result.bytes, half);
      if ((~bits & ExponentOf(Type::kF16)) != 0) continue;
      Range from = effect == Effect::kAnyOf ? Range{0, UINT64_MAX} : Range{half, half + 1};
      if (effect == Effect::kReduce && starts.size() > 1) {
        const size_t group = half * (starts.size() - 1) / halves;
        from = {starts[group] * source.width() / 2, starts[group + 1] * source.width() / 2};
      }
      const auto end = std::ranges::lower_bound(traced, from.end);
      const auto same =
          std::find_if(std::ranges::lower_bound(traced, from.begin), end,
                       [&](size_t at) { return At<uint16_t>(source.bytes, at) == bits; });
      if (same != end) result.origins[2 * half + 1] = source.origins[2 * *same + 1];
    }
  }
}

}  // namespace npusan::simulator
