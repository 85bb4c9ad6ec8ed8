// Sums, maxima and minima over repeats, blocks and pairs.
#include <cmath>
#include <functional>

#include "common/isa/lanes.h"
#include "simulator/core/vector/vector_arithmetic.h"

namespace npusan::simulator {
namespace {

// Combines neighbours, then their results, as the hardware's tree does. Overwrites `lanes`.
template <typename Number, typename Function>
Number Fold(Number* lanes, size_t count, Function function) {
  for (; count > 1; count = (count + 1) / 2) {
    for (size_t i = 0; i < count / 2; ++i) lanes[i] = function(lanes[2 * i], lanes[2 * i + 1]);
    if (count % 2 != 0) lanes[count / 2] = lanes[count - 1];
  }
  return lanes[0];
}

template <typename Number>
uint64_t BitsAs(Type type, Number value) {
  Pack(type, std::span<const Number>(&value, 1), Execution::Buffer());
  uint64_t bits = 0;
  std::memcpy(&bits, Execution::Buffer().data(), BitsOf(type) / 8);
  return bits;
}

template <typename Function>
bool Reduce(Execution& execution, Function function) {
  const Type type = execution.instruction.types[1];
  const bool has_target = execution.footprint.accesses[0].writes();
  return WithNumber(type, [&]<typename Number>(Number) {
    std::vector<Number>& lanes = execution.Load<Number>(has_target ? 1 : 0, type);
    std::vector<Number>& results = Execution::Numbers<Number>(2);
    results.clear();
    ForEachGroup(execution.footprint, lanes.size(), [&](size_t first, size_t count) {
      results.push_back(Fold(&lanes[first], count, function));
    });
    if (has_target) return execution.Store(type, results);
    execution.results.Set(Register::kAccumulator,
                          BitsAs(type, Fold(results.data(), results.size(), function)));
  });
}

// Finds the first best lane of each repeat, and leaves the best of all in a register.
template <typename Better>
bool FindExtremes(Execution& execution, Better better) {
  const Type type = execution.instruction.types[1];
  const uint32_t bits = BitsOf(type);
  const uint64_t order = execution.instruction.As<forms::FindExtreme>().order;
  const std::span<const uint8_t> numbers = EnabledLaneNumbers(execution.registers, bits);
  return WithNumber(type, [&]<typename Number>(Number) {
    const std::vector<Number>& lanes = execution.Load<Number>(1, type);
    const auto beats = [&](size_t a, size_t b) {
      return better(lanes[a], lanes[b]) || (std::isnan(lanes[a]) && !std::isnan(lanes[b]));
    };
    std::vector<int64_t>& results = Execution::Numbers<int64_t>(2);
    results.clear();
    size_t overall = 0;
    ForEachGroup(execution.footprint, lanes.size(), [&](size_t first, size_t count) {
      size_t best = first;
      for (size_t i = first + 1; i < first + count; ++i) {
        if (beats(i, best)) best = i;
      }
      if (beats(best, overall)) overall = best;
      const uint64_t value = BitsAs(type, lanes[best]);
      const uint64_t index = numbers[best % numbers.size()];
      const std::array<uint64_t, 4> by_order{index << bits | value, value << bits | index, value,
                                             index};
      results.push_back(by_order[order]);
    });
    const uint64_t position =
        overall / numbers.size() * LanesPerRepeat(bits) + numbers[overall % numbers.size()];
    execution.results.Set(Register::kExtreme, position << 32 | BitsAs(type, lanes[overall]));
    const uint32_t width = execution.footprint.accesses[0].element_bits;
    execution.Store(width == 64 ? Type::kU64 : width == 32 ? Type::kU32 : Type::kU16, results);
  });
}

}  // namespace

bool ExecuteReduction(Execution& execution) {
  switch (execution.instruction.op()) {
    case Op::vcadd:
    case Op::vcgadd:
    case Op::vcpadd:
      return Reduce(execution, std::plus());
    case Op::vcgmax:
      return Reduce(execution, kMax);
    case Op::vcgmin:
      return Reduce(execution, kMin);
    case Op::vcmax:
      return FindExtremes(execution, std::greater());
    case Op::vcmin:
      return FindExtremes(execution, std::less());
    default:
      return false;
  }
}

}  // namespace npusan::simulator
