// Comparisons, and the selection and compaction of lanes by bits.
#include <functional>

#include "common/isa/lanes.h"
#include "simulator/core/vector/vector_arithmetic.h"

namespace npusan::simulator {
namespace {

using CompareMask = std::array<uint64_t, 2>;

// The register belongs to the vector pipe, so it is read when an instruction runs, not when issued.
CompareMask GetCompareMask(const Execution& execution) {
  return {execution.results[Register::kCompareLow], execution.results[Register::kCompareHigh]};
}

void SetCompareMask(Execution& execution, const CompareMask& mask) {
  execution.results.Set(Register::kCompareLow, mask[0]);
  execution.results.Set(Register::kCompareHigh, mask[1]);
}

bool BitOf(Bytes bits, size_t index) {
  return (At<uint8_t>(bits, index / 8) >> index % 8 & 1) != 0;
}

template <typename Number, typename Holds>
void CompareIntoRegister(Execution& execution, Type type, Holds holds) {
  const std::vector<Number>& a = execution.Load<Number>(0, type);
  const std::vector<Number>& b = execution.Load<Number>(1, type);
  const std::span<const uint8_t> lanes = EnabledLaneNumbers(execution.registers, BitsOf(type));
  CompareMask mask{};
  // Each repeat replaces the one before.
  for (size_t i = (a.size() - 1) / lanes.size() * lanes.size(); i < a.size(); ++i) {
    const uint32_t lane = lanes[i % lanes.size()] % 128;
    mask[lane / 64] |= uint64_t{holds(a[i], b[i])} << lane % 64;
  }
  SetCompareMask(execution, mask);
}

template <typename Holds>
bool Compare(Execution& execution, Holds holds) {
  const Type type = execution.instruction.types[1];
  const std::vector<Access>& accesses = execution.footprint.accesses;
  if (!accesses[0].writes() && BitsOf(type) != accesses[0].element_bits) return false;
  return WithNumber(type, [&]<typename Number>(Number) {
    if (!accesses[0].writes()) return CompareIntoRegister<Number>(execution, type, holds);
    const std::vector<Number>& a = execution.Load<Number>(1, type);
    std::vector<Number>& b = Execution::Numbers<Number>(2);
    if (accesses.size() > 2) {
      execution.Load<Number>(2, type);
    } else {
      const uint64_t scalar = execution.instruction.As<forms::CompareWithScalar>().scalar;
      b.assign(a.size(), ScalarOf<Number>(type, scalar));
    }
    std::vector<std::byte>& bits = Execution::Buffer();
    bits.resize(a.size() / 8);
    for (size_t byte = 0; byte < bits.size(); ++byte) {
      uint32_t eight = 0;
      for (size_t i = 0; i < 8; ++i)
        eight |= uint32_t{holds(a[8 * byte + i], b[8 * byte + i])} << i;
      bits[byte] = static_cast<std::byte>(eight);
    }
    execution.Write(bits);
  });
}

template <typename Element>
bool Select(Execution& execution) {
  const uint64_t mode = execution.instruction.As<forms::Select>().mode;
  const CompareMask mask = GetCompareMask(execution);
  const Bytes in_register = std::as_bytes(std::span(mask));
  const bool has_scalar = mode == forms::kScalarInRegister;
  const bool has_string = mode != forms::kBitsInRegister;
  const Bytes a = execution.Read(1);
  const Bytes b = has_scalar ? in_register : execution.Read(2);
  const Bytes bits = has_string ? execution.Read(has_scalar ? 2 : 3) : in_register;
  const std::span<const uint8_t> lanes =
      EnabledLaneNumbers(execution.registers, 8 * sizeof(Element));
  std::vector<Element>& result = Execution::Numbers<Element>(0);
  result.resize(a.size() / sizeof(Element));
  // A bit string comes without the bytes that no enabled lane uses.
  size_t bytes_begun = 0;
  for (size_t i = 0, k = 0; i < result.size(); ++i, k = k + 1 == lanes.size() ? 0 : k + 1) {
    if (k == 0 || lanes[k] / 8 != lanes[k - 1] / 8) ++bytes_begun;
    const size_t bit = has_string ? (bytes_begun - 1) * 8 + lanes[k] % 8 : lanes[k];
    result[i] = BitOf(bits, bit) ? At<Element>(a, i) : At<Element>(b, has_scalar ? 0 : i);
  }
  execution.Write(std::as_bytes(std::span(result)));
  return true;
}

// Calls keep(index) for each packed source element that a compaction keeps.
template <typename Keep>
void ForEachKept(Execution& execution, Keep keep) {
  const auto form = execution.instruction.As<forms::Compact>();
  const Access& source = execution.footprint.accesses[1];
  const uint64_t row = source.data_bytes * 8 / source.element_bits / form.repeats;
  const Bytes bits = form.pattern == 0 ? execution.Read(2) : Bytes();
  const auto [first, step] = forms::KeptLanes::Of(form.pattern == 0 ? 7 : form.pattern);
  for (uint64_t repeat = 0; repeat < form.repeats; ++repeat) {
    for (uint64_t lane = first; lane < row; lane += step) {
      if (bits.empty() || BitOf(bits, repeat * RoundUp(row, 8) + lane)) keep(repeat * row + lane);
    }
  }
}

template <typename Element>
bool Compact(Execution& execution) {
  const Bytes source = execution.Read(1);
  std::vector<Element>& kept = Execution::Numbers<Element>(0);
  kept.clear();
  ForEachKept(execution, [&](size_t index) { kept.push_back(At<Element>(source, index)); });
  execution.Write(std::as_bytes(std::span(kept)));
  execution.results.Set(Register::kKeptCount, kept.size());
  return true;
}

}  // namespace

uint64_t CountKept(Execution& compaction) {
  uint64_t count = 0;
  ForEachKept(compaction, [&](size_t) { ++count; });
  return count;
}

bool ExecuteSelection(Execution& execution) {
  const uint32_t bits = execution.footprint.accesses[0].element_bits;
  switch (execution.instruction.op()) {
#define NPUSAN_COMPARISON(suffix, Holds) \
  case Op::vcmp_##suffix:                \
  case Op::vcmpv_##suffix:               \
  case Op::vcmpvs_##suffix:              \
    return Compare(execution, Holds());
    NPUSAN_COMPARISON(eq, std::equal_to)
    NPUSAN_COMPARISON(ne, std::not_equal_to)
    NPUSAN_COMPARISON(lt, std::less)
    NPUSAN_COMPARISON(le, std::less_equal)
    NPUSAN_COMPARISON(gt, std::greater)
    NPUSAN_COMPARISON(ge, std::greater_equal)
#undef NPUSAN_COMPARISON
    case Op::get_cmpmask: {
      const CompareMask mask = GetCompareMask(execution);
      execution.Write(std::as_bytes(std::span(mask)));
      return true;
    }
    case Op::set_cmpmask:
      SetCompareMask(execution, At<CompareMask>(execution.Read(0), 0));
      return true;
    case Op::vsel:
      return bits == 16 ? Select<uint16_t>(execution) : bits == 32 && Select<uint32_t>(execution);
    case Op::vreducev2:
      return bits == 16 ? Compact<uint16_t>(execution) : bits == 32 && Compact<uint32_t>(execution);
    default:
      return false;
  }
}

}  // namespace npusan::simulator
