// Conversions between types, with their rounding and saturation, and quantization.
#include <bit>
#include <cmath>

#include "simulator/core/vector/vector_arithmetic.h"
#include "simulator/include/npusan/float_rounding.h"

namespace npusan::simulator {
namespace {

// While this bit of the control register is set, conversions to integers keep the low bits.
constexpr int kWrapsBit = 59;

constexpr floats::Mode ModeOf(Rounding rounding) { return static_cast<floats::Mode>(rounding); }
static_assert(ModeOf(Rounding::kAway) == floats::Mode::rna &&
              ModeOf(Rounding::kFloor) == floats::Mode::rd &&
              ModeOf(Rounding::kZero) == floats::Mode::rz &&
              ModeOf(Rounding::kOdd) == floats::Mode::ro);

NPUSAN_VECTORIZED void RoundAllToWhole(std::span<float> numbers, Rounding rounding) {
  for (float& number : numbers) number = floats::Whole(number, ModeOf(rounding));
}

template <typename Real>
float RoundToFormat(Real value, Type to, Rounding rounding) {
  return floats::InFormat(value,
                          to == Type::kF16    ? 10
                          : to == Type::kBf16 ? 7
                                              : 23,
                          ModeOf(rounding));
}

// The same from float to 16 bits, not to even. Within the type's normal range it works on the bits.
float RoundToShort(float value, Type to, Rounding rounding) {
  const float size = std::abs(value);
  const bool is_normal = to == Type::kF16 ? size >= 0x1p-14F && size <= 65504 : size <= 0x1p127F;
  if (!is_normal && size != 0) return RoundToFormat<double>(value, to, rounding);
  const uint32_t unit = to == Type::kF16 ? 1 << 13 : 1 << 16;
  uint32_t bits = std::bit_cast<uint32_t>(value);
  if (rounding == Rounding::kAway) {
    bits += unit / 2;
  } else if (rounding == Rounding::kOdd) {
    bits |= bits % unit != 0 ? unit : 0;
  } else if (rounding == (value < 0 ? Rounding::kFloor : Rounding::kCeiling)) {
    bits += unit - 1;
  }
  return std::bit_cast<float>(bits & ~(unit - 1));
}

// NaN becomes 0.
int64_t ToInteger(float whole) {
  if (std::abs(whole) < 0x1p63F) return static_cast<int64_t>(whole);
  return std::isnan(whole) ? 0 : whole < 0 ? INT64_MIN : INT64_MAX;
}

int64_t Saturated(int64_t value, uint32_t bits, bool is_signed) {
  const int64_t highest = INT64_MAX >> (64 - bits - (is_signed ? 0 : 1));
  return std::clamp(value, is_signed ? -highest - 1 : 0, highest);
}

NPUSAN_VECTORIZED void SaturateAll(std::span<int64_t> numbers, uint32_t bits, bool is_signed) {
  for (int64_t& number : numbers) number = Saturated(number, bits, is_signed);
}

void Convert(Execution& execution, std::vector<int64_t>& numbers, Type to, Rounding rounding) {
  if (IsFloat(to)) {
    std::vector<float>& reals = Execution::Numbers<float>(0);
    reals.assign(numbers.begin(), numbers.end());
    for (size_t i = 0; rounding != Rounding::kEven && i < reals.size(); ++i) {
      reals[i] = RoundToFormat<long double>(numbers[i], to, rounding);
    }
    return execution.Store(to, reals);
  }
  if (Field(execution.registers[Register::kControl], kWrapsBit, kWrapsBit) == 0) {
    SaturateAll(numbers, BitsOf(to), to != Type::kU8);
  }
  execution.Store(to, numbers);
}

void Convert(Execution& execution, std::vector<float>& numbers, Type to, Rounding rounding) {
  if (IsFloat(to)) {
    for (size_t i = 0; rounding != Rounding::kEven && i < numbers.size(); ++i) {
      numbers[i] = RoundToShort(numbers[i], to, rounding);
    }
    return execution.Store(to, numbers);
  }
  RoundAllToWhole(numbers, rounding);
  std::vector<int64_t>& integers = Execution::Numbers<int64_t>(0);
  integers.resize(numbers.size());
  std::ranges::transform(numbers, integers.begin(), ToInteger);
  Convert(execution, integers, to, rounding);
}

// `parameters` holds a float of which 10 fraction bits count, a signed offset, and the signedness.
int64_t Quantize(int64_t value, uint64_t parameters) {
  const auto scale = std::bit_cast<float>(static_cast<uint32_t>(parameters & 0xffffe000));
  const int64_t offset = static_cast<int64_t>(Field(parameters, 45, 37) ^ 256) - 256;
  const int64_t scaled = Saturated(ToInteger(std::nearbyint(value * scale)), 9, true);
  return Saturated(scaled + offset, 8, Field(parameters, 46, 46) != 0);
}

void Dequantize(Execution& execution) {
  const double scale = ScalarOf<float>(Type::kF16, execution.registers[Register::kDeqScale]);
  const std::vector<int64_t>& integers = execution.Load<int64_t>(1, Type::kS32);
  std::vector<float>& reals = Execution::Numbers<float>(0);
  reals.resize(integers.size());
  std::ranges::transform(integers, reals.begin(), [&](int64_t value) { return value * scale; });
  execution.Store(Type::kF16, reals);
}

}  // namespace

void StoreConverted(Execution& execution, Type to, std::vector<float>& numbers) {
  Convert(execution, numbers, to, Rounding::kEven);
}

void StoreConverted(Execution& execution, Type to, std::vector<int64_t>& numbers) {
  Convert(execution, numbers, to, Rounding::kEven);
}

void StoreQuantized(Execution& execution, std::vector<int64_t>& numbers, bool by_table) {
  const Bytes table = by_table ? execution.Read(execution.footprint.accesses.size() - 1) : Bytes();
  const std::span<const uint8_t> lanes = EnabledLaneNumbers(execution.registers, 16);
  for (size_t i = 0; i < numbers.size(); ++i) {
    numbers[i] = Quantize(numbers[i], by_table ? At<uint64_t>(table, lanes[i % lanes.size()] %
                                                                         forms::kQuantizeTableWords)
                                               : execution.registers[Register::kDeqScale]);
  }
  execution.Store(Type::kU8, numbers);
}

bool ExecuteConversion(Execution& execution) {
  const Op op = execution.instruction.op();
  const bool by_table = op == Op::vconv_vdeqs162b8l || op == Op::vconv_vdeqs162b8h;
  const std::optional<Conversion> conversion = ConversionOf(op);
  if (by_table || op == Op::vconv_deqs162b8l || op == Op::vconv_deqs162b8h) {
    StoreQuantized(execution, execution.Load<int64_t>(1, Type::kS16), by_table);
  } else if (op == Op::vconv_deq) {
    Dequantize(execution);
  } else if (!conversion) {
    return false;
  } else if (conversion->from == conversion->to) {
    std::vector<float>& numbers = execution.Load<float>(1, conversion->from);
    RoundAllToWhole(numbers, conversion->rounding);
    execution.Store(conversion->to, numbers);
  } else {
    WithNumber(conversion->from, [&]<typename Number>(Number) {
      Convert(execution, execution.Load<Number>(1, conversion->from), conversion->to,
              conversion->rounding);
    });
  }
  return true;
}

}  // namespace npusan::simulator
