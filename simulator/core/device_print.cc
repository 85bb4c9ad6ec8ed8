// Formats what kernels print.
#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "npusan/device_abi.h"
#include "npusan/print_abi.h"
#include "simulator/core/crash.h"
#include "simulator/core/numbers/numbers.h"

namespace npusan::simulator {
namespace {

using Value = abi::PrintedValue;

template <typename... Arguments>
std::string Format(const std::string& format, Arguments... arguments) {
  std::string text(std::max(0, std::snprintf(nullptr, 0, format.c_str(), arguments...)), '\0');
  std::snprintf(text.data(), text.size() + 1, format.c_str(), arguments...);
  return text;
}

bool IsReal(Value value) { return value.kind == Value::kFloat || value.kind == Value::kBfloat; }

uint64_t AsUnsigned(Value value) { return value.bits & ~uint64_t{0} >> (64 - 8 * value.bytes); }

int64_t AsSigned(Value value) {
  const uint32_t spare = value.kind == Value::kSigned ? 64 - 8 * value.bytes : 0;
  return static_cast<int64_t>(value.bits << spare) >> spare;
}

double AsReal(Value value) {
  if (!IsReal(value)) return AsSigned(value);
  if (value.bytes == 8) return std::bit_cast<double>(value.bits);
  const Type type = value.bytes == 4              ? Type::kF32
                    : value.kind == Value::kFloat ? Type::kF16
                                                  : Type::kBf16;
  std::vector<float> numbers;
  Unpack(type, std::as_bytes(std::span(&value.bits, 1)).first(value.bytes), numbers);
  return numbers[0];
}

// `start` is a conversion up to its length, such as "%-8".
std::string Convert(const std::string& start, char letter, Value value) {
  const auto is_one_of = [letter](std::string_view letters) {
    return letters.find(letter) != std::string_view::npos;
  };
  if (is_one_of("di")) return Format(start + "ld", AsSigned(value));
  if (is_one_of("uoxX")) return Format(start + 'l' + letter, AsUnsigned(value));
  if (is_one_of("fFeEgGaA")) return Format(start + letter, AsReal(value));
  if (letter == 'c') return Format(start + 'c', static_cast<int>(value.bits));
  if (letter == 's' && value.kind == Value::kText && value.bits != 0) {
    return Format(start + 's', reinterpret_cast<const char*>(value.bits));
  }
  return Format("0x%lx", value.bits);
}

// A conversion that has no value stays as it is.
std::string Expand(std::string_view format, std::span<const Value> values) {
  std::string text;
  for (size_t at = 0; at < format.size(); ++at) {
    const size_t length = format.find_first_not_of("-+ #.0123456789", at + 1);
    const size_t letter = format.find_first_not_of("hljztL", length);
    if (format.substr(at).starts_with("%%")) {
      text += format[at++];
    } else if (format[at] != '%' || letter == std::string_view::npos || values.empty()) {
      text += format[at];
    } else {
      text += Convert(std::string(format.substr(at, length - at)), format[letter], values.front());
      values = values.subspan(1);
      at = letter;
    }
  }
  return text;
}

std::string TypeName(Value element) {
  constexpr const char* kNames[] = {"int", "uint", "float", "bfloat"};
  return kNames[element.kind] + std::to_string(8 * element.bytes);
}

// One bracket for each dimension. Elements that the shape has and the dump lacks show as "-".
std::string Elements(const abi::DumpedTensor& tensor, std::span<const uint32_t> shape,
                     uint64_t& next) {
  if (shape.empty()) {
    if (next >= tensor.count) return "-";
    Value value = tensor.element;
    const auto* data = reinterpret_cast<const char*>(
        abi::kArgumentTag.Remove(reinterpret_cast<uint64_t>(tensor.data)));
    std::memcpy(&value.bits, data + next++ * value.bytes, value.bytes);
    return Convert("%", IsReal(value) ? 'f' : value.kind == Value::kSigned ? 'd' : 'u', value);
  }
  std::string text = "[";
  for (uint32_t i = 0; i < shape.front(); ++i) {
    if (i != 0) text += shape.size() == 1 ? ", " : ",\n";
    text += Elements(tensor, shape.subspan(1), next);
  }
  return text + "]";
}

// Flushed at once, because a kernel often prints just before it fails.
int Write(const std::string& text) {
  KernelHost* host = KernelHost::Current();
  if (host != nullptr && !host->PreparePrint()) return text.size();
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
  return text.size();
}

}  // namespace
}  // namespace npusan::simulator

int __npusan_print(const char* head, const char* format, const npusan::abi::PrintedValue* values,
                   uint32_t count) noexcept {
  using namespace npusan::simulator;
  return Write(Expand(std::string(head) + format, {values, count}));
}

void __npusan_dump(const npusan::abi::DumpedTensor* tensor) noexcept {
  using namespace npusan::simulator;
  constexpr const char* kPositions[] = {"",    "GM", "L1",   "L0A",   "L0B",
                                        "L0C", "UB", "BIAS", "FIXBUF"};
  std::span shape(tensor->shape, tensor->dimensions);
  if (shape.empty()) shape = {&tensor->count, 1};
  uint64_t next = 0;
  Write(Format("DumpTensor: desc=%u, addr=0x%lx, data_type=%s, position=%s, dump_size=%u\n",
               tensor->label, tensor->address, TypeName(tensor->element).c_str(),
               kPositions[tensor->space], tensor->count) +
        Elements(*tensor, shape, next) + "\n");
}
