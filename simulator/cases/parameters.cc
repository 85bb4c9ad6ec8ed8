#include "simulator/cases/parameters.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace npusan::operators {
namespace {

constexpr size_t kWord = sizeof(void*);

std::string BytesOf(const CaseArgument& argument, const Layout& parameter) {
  if (argument.is_pointer) {
    if (parameter.bytes < kWord || (parameter.number != nullptr && parameter.number->is_float())) {
      argument.field->Refuse("needs a \"value\", because its parameter is no pointer");
    }
    return std::string(kWord, 0);
  }
  if (const Field* value = argument.field->Find("value")) return Encode(*value, parameter);
  const Field& hex = argument.field->Get("hex");
  if (hex.Text().size() % 2 != 0 || !std::ranges::all_of(hex.Text(), absl::ascii_isxdigit)) {
    hex.Refuse("must be pairs of hexadecimal digits");
  }
  return absl::HexStringToBytes(hex.Text());
}

// Each piece starts a word.
void Append(const CaseArgument& argument, const Layout& parameter, ParameterValue& value) {
  const size_t start = (value.bytes.size() + kWord - 1) / kWord * kWord;
  value.bytes.resize(start);
  value.bytes += BytesOf(argument, parameter);
  if (argument.address) value.pointers.push_back({start, *argument.address});
  for (const Pointer& pointer : argument.pointers) {
    value.pointers.push_back({start + pointer.at, pointer.target});
  }
}

}  // namespace

std::vector<ParameterValue> ReadValues(const Field& root, const CaseMemory& memory,
                                       const std::vector<Layout>& parameters) {
  std::vector<ParameterValue> values;
  auto next = memory.arguments().begin();
  for (const Layout& parameter : parameters) {
    const bool is_struct = parameter.kind == Layout::Kind::kStruct;
    ParameterValue& value = values.emplace_back();
    do {
      if (next == memory.arguments().end()) {
        root.Get("arguments").Refuse("has too few bytes for the structs that the kernel takes");
      }
      value.field = next->field;
      Append(*next++, parameter, value);
    } while (is_struct && (value.bytes.size() + kWord - 1) / kWord * kWord < parameter.bytes);
    if ((!is_struct && value.bytes.size() < parameter.bytes) ||
        value.bytes.find_first_not_of('\0', parameter.bytes) != std::string::npos) {
      value.field->Refuse(absl::StrCat("has ", value.bytes.size(), " bytes, but its parameter has ",
                                       parameter.bytes));
    }
    value.bytes.resize(parameter.bytes);
    for (const Pointer& pointer : value.pointers) {
      if (pointer.at + kWord > parameter.bytes) value.field->Refuse("has a pointer past its end");
    }
  }
  if (next != memory.arguments().end()) next->field->Refuse("is more than the kernel takes");
  return values;
}

// The host's calling convention passes a small struct as up to two parameters.
void Pack(const std::vector<ParameterValue>& values, CaseLaunch& launch) {
  const auto& places = launch.kernel.parameters;
  launch.arguments.assign(launch.kernel.argument_bytes, 0);
  size_t next = 0;
  for (const ParameterValue& value : values) {
    for (size_t taken = 0; taken < value.bytes.size();) {
      if (next == places.size()) value.field->Refuse("has no place among the kernel's parameters");
      const auto [offset, size] = places[next++];
      value.bytes.copy(&launch.arguments[offset], size, taken);
      for (const Pointer& pointer : value.pointers) {
        if (pointer.at < taken || pointer.at >= taken + size) continue;
        launch.pointers.push_back({offset + pointer.at - taken, pointer.target});
      }
      taken += std::max<size_t>(size, kWord);
    }
  }
}

}  // namespace npusan::operators
