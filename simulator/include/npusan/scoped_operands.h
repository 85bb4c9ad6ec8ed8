// The vendor's builtins take an enum class for any integer operand. These overloads come after all
// others, and call them with its number.
#pragma once

#include <type_traits>

#include "builtin_support.h"

namespace npusan::builtin {

template <typename T>
constexpr bool kIsScoped = std::is_enum_v<T> && !std::is_convertible_v<T, int>;

template <typename T, bool = kIsScoped<T>>
struct Unscoped {
  using type = T;
};
template <typename T>
struct Unscoped<T, true> : std::underlying_type<T> {};

}  // namespace npusan::builtin

#define NPUSAN_TAKE_SCOPED(name)                                                              \
  template <typename... T, std::enable_if_t<(npusan::builtin::kIsScoped<T> || ...), int> = 0> \
  NPUSAN_BUILTIN void name(T... operands) {                                                   \
    name(static_cast<typename npusan::builtin::Unscoped<T>::type>(operands)...);              \
  }
NPUSAN_EACH_BUILTIN(NPUSAN_TAKE_SCOPED)
