// Turns an argument of a kernel's printf into a value with its type.
#pragma once

#include "builtin_support.h"
#include "print_abi.h"

namespace npusan::builtin {

template <typename T>
NPUSAN_BUILTIN abi::PrintedValue Printed(T value) {
  using Value = abi::PrintedValue;
  if constexpr (std::is_same_v<T, const char*> || std::is_same_v<T, char*>) {
    return {Value::kText, 8, (uint64_t)value};
  } else if constexpr (std::is_enum_v<T>) {
    return Printed(static_cast<std::underlying_type_t<T>>(value));
  } else if constexpr (std::is_pointer_v<T> || std::is_integral_v<T>) {
    return {std::is_signed_v<T> ? Value::kSigned : Value::kUnsigned, sizeof(T), (uint64_t)value};
  } else if constexpr (std::is_same_v<T, long double>) {
    return Printed(static_cast<double>(value));
  } else {
    Value printed{std::is_same_v<T, bfloat16_t>                            ? Value::kBfloat
                  : std::is_same_v<T, half> || std::is_floating_point_v<T> ? Value::kFloat
                                                                           : Value::kUnsigned,
                  sizeof(T) < 8 ? sizeof(T) : 8, 0};
    __builtin_memcpy(&printed.bits, &value, printed.bytes);
    return printed;
  }
}

}  // namespace npusan::builtin
