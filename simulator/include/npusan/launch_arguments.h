// The vendor's launch stubs take void* for any pointer. To the same end, `npusan cc` passes the
// plain arguments of a launch through __npusan_argument.
#pragma once

#include <type_traits>

namespace npusan {

template <typename Void>
struct AnyPointer {
  template <typename T>
  operator T*() const {  // NOLINT(google-explicit-constructor)
    return static_cast<T*>(pointer);
  }

  Void* pointer;
};

}  // namespace npusan

// By value, since it may be a bit field.
template <typename T, std::enable_if_t<std::is_scalar_v<T>, int> = 0>
constexpr auto __npusan_argument(T value) {
  if constexpr (std::is_pointer_v<T> && std::is_void_v<std::remove_pointer_t<T>>) {
    return npusan::AnyPointer<std::remove_pointer_t<T>>{value};
  } else {
    return value;
  }
}

template <typename T, std::enable_if_t<!std::is_scalar_v<std::decay_t<T>>, int> = 0>
constexpr T&& __npusan_argument(T&& value) {
  return static_cast<T&&>(value);
}
