// Arithmetic of the vector unit.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "common/isa/vector_forms.h"
#include "simulator/core/execution.h"

namespace npusan::simulator {
namespace {

// Calls body(Number{}) with the type that arithmetic on the first source needs.
template <typename Body>
bool WithNumber(const Execution& execution, Body&& body) {
  IsFloat(execution.instruction.types[1]) ? body(float{}) : body(int64_t{});
  return true;
}

template <typename Function>
bool Binary(Execution& execution, Function function) {
  const Types& types = execution.instruction.types;
  return WithNumber(execution, [&]<typename Number>(Number) {
    std::vector<Number>& a = execution.Load<Number>(1, types[1]);
    const std::vector<Number>& b = execution.Load<Number>(2, types[1]);
    for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) a[i] = function(a[i], b[i]);
    execution.Store(types[0], a);
  });
}

template <typename Function>
bool Unary(Execution& execution, Function function) {
  const Types& types = execution.instruction.types;
  return WithNumber(execution, [&]<typename Number>(Number) {
    std::vector<Number>& lanes = execution.Load<Number>(1, types[1]);
    for (Number& lane : lanes) lane = function(lane);
    execution.Store(types[0], lanes);
  });
}

template <typename Function>
bool WithScalar(Execution& execution, Function function) {
  const uint64_t bits = execution.instruction.As<forms::WithScalar>().scalar;
  return WithNumber(execution, [&]<typename Number>(Number) {
    std::vector<Number>& scalar = Execution::Numbers<Number>(2);
    Unpack(execution.instruction.types[1], std::as_bytes(std::span(&bits, 1)), scalar);
    Unary(execution, [&, value = scalar[0]](auto lane) {
      return function(lane, static_cast<decltype(lane)>(value));
    });
  });
}

bool Duplicate(Execution& execution) {
  const Access& target = execution.footprint.accesses[0];
  std::vector<int64_t>& lanes = Execution::Numbers<int64_t>(0);
  lanes.assign(target.data_bytes * 8 / target.element_bits,
               execution.instruction.As<forms::Duplicate>().scalar);
  execution.Store(execution.instruction.types[0], lanes);
  return true;
}

bool Sum(Execution& execution) {
  const Types& types = execution.instruction.types;
  return WithNumber(execution, [&]<typename Number>(Number) {
    const std::vector<Number>& lanes = execution.Load<Number>(1, types[1]);
    std::vector<Number>& sums = Execution::Numbers<Number>(0);
    sums.clear();
    for (size_t first = 0, end = 0; first < lanes.size(); first = end) {
      end = std::min<size_t>(lanes.size(), first + execution.footprint.groups[0]);
      sums.push_back(std::reduce(lanes.begin() + first, lanes.begin() + end));
    }
    execution.Store(types[0], sums);
  });
}

}  // namespace

void ResolveVector(const Instruction&, const Registers&, CoreMemory&, std::vector<uint64_t>&) {}

bool ExecuteVector(Execution& execution) {
  switch (execution.instruction.op()) {
    case Op::vector_dup:
      return Duplicate(execution);
    case Op::vadd:
      return Binary(execution, std::plus());
    case Op::vsub:
      return Binary(execution, std::minus());
    case Op::vmul:
      return Binary(execution, std::multiplies());
    case Op::vdiv:
      return IsFloat(execution.instruction.types[1]) && Binary(execution, std::divides());
    case Op::vmax:
      return Binary(execution, [](auto a, auto b) { return std::max(a, b); });
    case Op::vmin:
      return Binary(execution, [](auto a, auto b) { return std::min(a, b); });
    case Op::vadds:
      return WithScalar(execution, std::plus());
    case Op::vmuls:
      return WithScalar(execution, std::multiplies());
    case Op::vlrelu:
      return WithScalar(execution, [](auto a, auto slope) { return a < 0 ? a * slope : a; });
    case Op::vabs:
      return Unary(execution, [](auto a) { return std::abs(a); });
    case Op::vexp:
      return Unary(execution, [](auto a) { return std::exp(a); });
    case Op::vcadd:
      return Sum(execution);
    default:
      return false;
  }
}

}  // namespace npusan::simulator
