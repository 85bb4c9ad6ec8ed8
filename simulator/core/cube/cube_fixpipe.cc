// The fixpipe's arithmetic: ReLU, scaling and the conversion of results as they leave L0C.
#include <algorithm>
#include <bit>
#include <cmath>

#include "common/isa/cube_forms.h"
#include "simulator/core/cube/cube_unit.h"

namespace npusan::simulator {
namespace {

using forms::Quantization;
using forms::Relu;

constexpr float kLargestHalf = 65504;

// The fixpipe's multipliers keep 10 bits of a float's fraction.
float Multiplier(uint64_t word) {
  return std::bit_cast<float>(static_cast<uint32_t>(word) & ~0x1fffU);
}

// What happens to the results in one column.
struct Column {
  float positive = 1;  // The multipliers for either sign.
  float negative = 1;
  int shift = 0;  // Of an integer result, which then saturates at 16 bits.
  int offset = 0;
  bool is_signed = true;
};

std::vector<Column> ReadColumns(Execution& execution, const Quantization& mode, Relu relu,
                                size_t count) {
  std::vector<uint64_t> words;
  std::vector<uint32_t> slopes;
  if (mode.per_column) ReadElements(execution, 2, words);
  if (relu == Relu::kSlopePerColumn) ReadElements(execution, mode.per_column ? 3 : 2, slopes);
  words.resize(count, execution.registers[Register::kQuantization]);
  slopes.resize(count, relu == Relu::kSlope ? execution.registers[Register::kReluSlope] : 0);
  std::vector<Column> columns(count);
  for (size_t j = 0; j < count; ++j) {
    Column& column = columns[j];
    const uint64_t word = words[j];
    const bool scales = mode.method == Quantization::Method::kScale;
    if (mode.method == Quantization::Method::kShift || (scales && Field(word, 36, 36) != 0)) {
      column.shift = Field(word, 35, 32) + 1;
    }
    if (scales) column.positive = Multiplier(word);
    if (scales && mode.bits() <= 8) {
      const int offset_bits = mode.bits() + 1;
      const int sign = 1 << (offset_bits - 1);
      column.offset = (static_cast<int>(Field(word, 36 + offset_bits, 37)) ^ sign) - sign;
      column.is_signed = mode.bits() == 4 || Field(word, 46, 46) != 0;
    }
    column.negative = relu == Relu::kNone ? column.positive : Multiplier(slopes[j]);
  }
  return columns;
}

float Scaled(uint32_t result, bool is_float, const Column& column) {
  auto integer = static_cast<int32_t>(result);
  if (column.shift != 0) integer = std::clamp(integer >> column.shift, -32768, 32767);
  const float value = is_float ? std::bit_cast<float>(result) : static_cast<float>(integer);
  if (value < 0) return column.negative == 0 ? 0 : value * column.negative;
  return value * column.positive;
}

// Rounds to nearest even and saturates, first with one bit to spare for the offset.
int64_t Quantized(float value, uint32_t bits, const Column& column) {
  const int64_t range = int64_t{1} << bits;
  const float limited = std::isnan(value) ? 0 : std::clamp<float>(value, -range, range - 1);
  const int64_t lowest = column.is_signed ? -range / 2 : 0;
  return std::clamp<int64_t>(std::lrint(limited) + column.offset, lowest, lowest + range - 1);
}

NPUSAN_VECTORIZED void Clamp(std::span<float> numbers, float lowest, float highest) {
  for (float& number : numbers)
    number = number < lowest ? lowest : number > highest ? highest : number;
}

void StoreFloats(Execution& execution, Type type, bool rectifies, std::vector<float>& numbers) {
  const float highest = type == Type::kF16 ? kLargestHalf : INFINITY;
  if (rectifies || type == Type::kF16) Clamp(numbers, rectifies ? 0 : -highest, highest);
  execution.Store(type, numbers);
}

// The general case, in which each column may have parameters of its own.
void Quantize(Execution& execution, const forms::Fixpipe& form, const Quantization& mode) {
  const auto [body, rest] = forms::FixpipeColumns::Of(form, mode.bits());
  const std::vector<Column> columns =
      ReadColumns(execution, mode, static_cast<Relu>(form.relu), body + rest);
  thread_local std::vector<uint32_t> results;
  ReadElements(execution, 1, results);
  const auto convert = [&, body = body, rest = rest](auto& numbers, auto finish) {
    numbers.resize(results.size());
    const size_t body_end = results.size() - form.m * rest;
    for (size_t i = 0; i < results.size();) {
      const std::span<const Column> row =
          i < body_end ? std::span(columns).first(body) : std::span(columns).last(rest);
      for (const Column& column : row) {
        numbers[i] = finish(Scaled(results[i], mode.from == Type::kF32, column), column);
        ++i;
      }
    }
  };
  if (IsFloat(mode.to)) {
    std::vector<float>& numbers = Execution::Numbers<float>(0);
    convert(numbers, [](float value, const Column&) { return value; });
    StoreFloats(execution, mode.to, false, numbers);
  } else {
    std::vector<int64_t>& numbers = Execution::Numbers<int64_t>(0);
    convert(numbers, [bits = mode.bits()](float value, const Column& column) {
      return Quantized(value, bits, column);
    });
    execution.Store(mode.to, numbers);
  }
}

}  // namespace

bool ExecuteFixpipe(Execution& execution) {
  const auto form = execution.instruction.As<forms::Fixpipe>();
  const auto relu = static_cast<Relu>(form.relu);
  Quantization mode = *Quantization::Of(form.quantization);
  if (mode.from == Type::kNone) {
    if (relu == Relu::kNone) {
      execution.Write(execution.Read(1));
      return true;
    }
    mode.from = mode.to = IsFloat(execution.instruction.types[1]) ? Type::kF32 : Type::kS32;
  }
  if (mode.to == Type::kS32) {
    if (relu != Relu::kZero) return false;
    std::vector<int64_t>& numbers = execution.Load<int64_t>(1, Type::kS32);
    for (int64_t& number : numbers) number = std::max<int64_t>(number, 0);
    execution.Store(Type::kS32, numbers);
  } else if (mode.method == Quantization::Method::kCast && relu <= Relu::kZero) {
    StoreFloats(execution, mode.to, relu == Relu::kZero, execution.Load<float>(1, Type::kF32));
  } else {
    Quantize(execution, form, mode);
  }
  return true;
}

}  // namespace npusan::simulator
