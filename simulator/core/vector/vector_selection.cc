// Comparisons, and the selection and compaction of lanes by bits.
#include <functional>

#include "common/isa/discards.h"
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

// Calls choose(index, takes_first) for each of the `count` packed elements of a select.
template <typename Choose>
void ForEachChoice(Execution& execution, size_t count, Choose choose) {
  const uint64_t mode = execution.instruction.As<forms::Select>().mode;
  const CompareMask mask = GetCompareMask(execution);
  const bool has_string = mode != forms::kBitsInRegister;
  const Bytes bits = has_string ? execution.Read(mode == forms::kScalarInRegister ? 2 : 3)
                                : std::as_bytes(std::span(mask));
  const std::span<const uint8_t> lanes =
      EnabledLaneNumbers(execution.registers, execution.footprint.accesses[0].element_bits);
  // A bit string comes without the bytes that no enabled lane uses.
  size_t bytes_begun = 0;
  for (size_t i = 0, k = 0; i < count; ++i, k = k + 1 == lanes.size() ? 0 : k + 1) {
    if (k == 0 || lanes[k] / 8 != lanes[k - 1] / 8) ++bytes_begun;
    choose(i, BitOf(bits, has_string ? (bytes_begun - 1) * 8 + lanes[k] % 8 : lanes[k]));
  }
}

template <typename Element>
bool Select(Execution& execution) {
  const CompareMask mask = GetCompareMask(execution);
  const bool has_scalar =
      execution.instruction.As<forms::Select>().mode == forms::kScalarInRegister;
  const Bytes a = execution.Read(1);
  const Bytes b = has_scalar ? std::as_bytes(std::span(mask)) : execution.Read(2);
  std::vector<Element>& result = Execution::Numbers<Element>(0);
  result.resize(a.size() / sizeof(Element));
  ForEachChoice(execution, result.size(), [&](size_t i, bool takes_first) {
    result[i] = takes_first ? At<Element>(a, i) : At<Element>(b, has_scalar ? 0 : i);
  });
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

void ListDiscards(Execution& execution, std::vector<uint64_t>& list) {
  const std::vector<Access>& accesses = execution.footprint.accesses;
  if (accesses.empty() || std::ranges::any_of(accesses, IsRunaway)) return;
  Discards discards;
  if (execution.instruction.op() == Op::vsel) {
    const size_t bytes = accesses[0].element_bits / 8;
    if (bytes != 2 && bytes != 4) return;
    ForEachChoice(execution, accesses[0].data_bytes / bytes, [&](size_t i, bool takes_first) {
      for (size_t byte = 0; byte < bytes; ++byte)
        discards[takes_first ? 1 : 0].Add(i * bytes + byte);
    });
  } else {
    const std::byte decisive =
        execution.instruction.op() == Op::vand ? std::byte{0} : ~std::byte{0};
    for (size_t source = 0; source < discards.size(); ++source) {
      const Bytes other = execution.Read(2 - source);
      for (size_t i = 0; i < other.size(); ++i) {
        if (other[i] == decisive) discards[source].Add(i);
      }
    }
  }
  AppendDiscards(discards, list);
}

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
