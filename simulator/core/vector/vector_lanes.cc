// Arithmetic that works lane by lane.
#include <cmath>
#include <functional>

#include "simulator/core/vector/vector_arithmetic.h"

namespace npusan::simulator {
namespace {

constexpr auto kRelu = [](auto a) { return a <= 0 ? decltype(a){0} : a; };
// Integers wrap, which signed arithmetic must not be asked to do.
constexpr auto kMultiply = []<typename Number>(Number a, Number b) -> Number {
  if constexpr (std::is_integral_v<Number>) return static_cast<uint64_t>(a) * b;
  return a * b;
};
constexpr auto kAddRelu = [](auto a, auto b) { return kRelu(a + b); };
constexpr auto kSubtractRelu = [](auto a, auto b) { return kRelu(a - b); };

Type SourceType(const Execution& execution) { return execution.instruction.types[1]; }

// A target of another kind or width than the sources takes a conversion.
template <typename Number>
void StoreLanes(Execution& execution, std::vector<Number>& lanes) {
  const Type to = execution.instruction.types[0];
  const Type from = SourceType(execution);
  if (BitsOf(to) == BitsOf(from)) return execution.Store(from, lanes);
  StoreConverted(execution, to, lanes);
}

template <typename Number, typename Function>
std::vector<Number>& Combined(Execution& execution, Function function) {
  std::vector<Number>& a = execution.Load<Number>(1, SourceType(execution));
  const std::vector<Number>& b = execution.Load<Number>(2, SourceType(execution));
  std::transform(a.begin(), a.end(), b.begin(), a.begin(), function);
  return a;
}

template <typename Function>
bool Binary(Execution& execution, Function function) {
  return WithNumber(SourceType(execution), [&]<typename Number>(Number) {
    StoreLanes(execution, Combined<Number>(execution, function));
  });
}

template <typename Number, typename Function>
bool Map(Execution& execution, Function function) {
  if (IsFloat(SourceType(execution)) != std::is_floating_point_v<Number>) return false;
  std::vector<Number>& lanes = execution.Load<Number>(1, SourceType(execution));
  for (Number& lane : lanes) lane = function(lane);
  StoreLanes(execution, lanes);
  return true;
}

template <typename Function>
bool Unary(Execution& execution, Function function) {
  return Map<float>(execution, function) || Map<int64_t>(execution, function);
}

template <typename Function>
bool WithScalar(Execution& execution, Function function) {
  const uint64_t bits = execution.instruction.As<forms::WithScalar>().scalar;
  return WithNumber(SourceType(execution), [&]<typename Number>(Number) {
    Map<Number>(execution, [&, scalar = ScalarOf<Number>(SourceType(execution), bits)](
                               Number lane) { return function(lane, scalar); });
  });
}

// Sets each lane of the target to finish(first source * access `factor` + access `addend`).
// A scalar stands for access 2. The product is rounded to the target's type first.
template <typename Finish = std::identity>
bool MultiplyAdd(Execution& execution, size_t factor, size_t addend, Finish finish = {}) {
  const Type to = execution.instruction.types[0];
  const Type from = SourceType(execution);
  if (IsFloat(to) != IsFloat(from)) return false;
  return WithNumber(from, [&]<typename Number>(Number) {
    execution.Load<Number>(0, to);
    std::vector<Number>& lanes = execution.Load<Number>(1, from);
    if (execution.instruction.op() == Op::vaxpy) {
      const uint64_t scalar = execution.instruction.As<forms::ScaleAndAdd>().scalar;
      Execution::Numbers<Number>(2).assign(lanes.size(), ScalarOf<Number>(from, scalar));
    } else {
      execution.Load<Number>(2, from);
    }
    std::ranges::transform(lanes, Execution::Numbers<Number>(factor), lanes.begin(), kMultiply);
    if (to == Type::kF16) {
      Pack(to, lanes, Execution::Buffer());
      Unpack(to, Execution::Buffer(), lanes);
    }
    std::ranges::transform(lanes, Execution::Numbers<Number>(addend), lanes.begin(),
                           [&](Number a, Number b) -> Number { return finish(a + b); });
    execution.Store(to, lanes);
  });
}

// Works on the bytes, whatever their type. With one source, `function` gets it twice.
template <typename Function>
bool Bitwise(Execution& execution, Function function) {
  const Bytes a = execution.Read(1);
  const Bytes b = execution.footprint.accesses.size() > 2 ? execution.Read(2) : a;
  std::vector<std::byte>& result = Execution::Buffer();
  result.resize(a.size());
  std::transform(a.begin(), a.end(), b.begin(), result.begin(), function);
  execution.Write(result);
  return true;
}

bool Duplicate(Execution& execution) {
  const Access& target = execution.footprint.accesses[0];
  uint64_t word = execution.instruction.As<forms::Duplicate>().scalar;
  for (uint32_t bits = target.element_bits; bits < 64; bits *= 2) {
    word = Field(word, bits - 1, 0) * ((uint64_t{1} << bits) + 1);
  }
  std::vector<uint64_t>& words = Execution::Numbers<uint64_t>(0);
  words.assign(target.data_bytes / 8 + 1, word);
  execution.Write(std::as_bytes(std::span(words)));
  return true;
}

bool Shift(Execution& execution) {
  const auto form = execution.instruction.As<forms::Shift>();
  const uint64_t distance = std::min<uint64_t>(form.distance, 63);
  if (execution.instruction.op() == Op::vshl) {
    return Map<int64_t>(execution, [&](uint64_t a) { return a << distance; });
  }
  const Type type = SourceType(execution);
  const bool rounds =
      form.rounds != 0 && distance > 0 && (type == Type::kS16 || type == Type::kS32);
  return Map<int64_t>(execution, [&](int64_t a) {
    return (a >> distance) + (rounds ? a >> (distance - 1) & 1 : 0);
  });
}

template <typename Function>
bool Quantized(Execution& execution, Function function) {
  StoreQuantized(execution, Combined<int64_t>(execution, function), true);
  return true;
}

}  // namespace

bool ExecuteLanes(Execution& execution) {
  switch (execution.instruction.op()) {
    case Op::vector_dup:
      return Duplicate(execution);
    case Op::vadd:
      return Binary(execution, std::plus());
    case Op::vsub:
      return Binary(execution, std::minus());
    case Op::vmul:
    case Op::vmulconv_f162s8:
    case Op::vmulconv_f162u8:
      return Binary(execution, kMultiply);
    case Op::vdiv:
      return IsFloat(SourceType(execution)) && Binary(execution, std::divides());
    case Op::vmax:
      return Binary(execution, kMax);
    case Op::vmin:
      return Binary(execution, kMin);
    case Op::vaddrelu:
    case Op::vaddreluconv_f162s8:
    case Op::vaddreluconv_f322f16:
    case Op::vaddreluconv_s162s8:
      return Binary(execution, kAddRelu);
    case Op::vsubrelu:
    case Op::vsubreluconv_f162s8:
    case Op::vsubreluconv_f322f16:
    case Op::vsubreluconv_s162s8:
      return Binary(execution, kSubtractRelu);
    case Op::vaddreluconv_vdeqs162b8:
      return Quantized(execution, kAddRelu);
    case Op::vsubreluconv_vdeqs162b8:
      return Quantized(execution, kSubtractRelu);
    case Op::vadds:
      return WithScalar(execution, std::plus());
    case Op::vmuls:
      return WithScalar(execution, kMultiply);
    case Op::vmaxs:
      return WithScalar(execution, kMax);
    case Op::vmins:
      return WithScalar(execution, kMin);
    case Op::vlrelu:
      return WithScalar(execution, [](auto a, auto slope) { return a < 0 ? a * slope : a; });
    case Op::vaxpy:
    case Op::vmla:
      return MultiplyAdd(execution, 2, 0);
    case Op::vmadd:
      return MultiplyAdd(execution, 0, 2);
    case Op::vmaddrelu:
      return MultiplyAdd(execution, 0, 2, kRelu);
    case Op::vabs:
      return Unary(execution, [](auto a) { return std::abs(a); });
    case Op::vrelu:
      return Unary(execution, kRelu);
    case Op::vexp:
      return Map<float>(execution, [](float a) { return std::exp(a); });
    case Op::vln:
      return Map<float>(execution, [](float a) { return std::log(a); });
    case Op::vrec:
      return Map<float>(execution, [](float a) { return 1 / a; });
    case Op::vsqrt:
      return Map<float>(execution, [](float a) { return std::sqrt(a); });
    case Op::vrsqrt:
      return Map<float>(execution, [](float a) { return 1 / std::sqrt(a); });
    case Op::vand:
      return Bitwise(execution, std::bit_and());
    case Op::vor:
      return Bitwise(execution, std::bit_or());
    case Op::vnot:
      return Bitwise(execution, [](std::byte a, std::byte) { return ~a; });
    case Op::vshl:
    case Op::vshr:
      return Shift(execution);
    default:
      return false;
  }
}

}  // namespace npusan::simulator
