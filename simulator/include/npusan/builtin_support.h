// What the generated builtins use to turn their arguments into operands.
#pragma once

#include <cstdint>
#include <type_traits>

#include "device_abi.h"
#include "qualifiers.h"

// Without a frame of its own, a builtin appears at the line that calls it.
#define NPUSAN_BUILTIN __attribute__((always_inline, nodebug)) inline

// A function that the plugin adds calls to.
#define NPUSAN_HOOK extern "C" __attribute__((used, visibility("hidden"))) inline

// Declares a builtin that the simulator lacks. It compiles, because the vendor's headers mention
// it, and stops the program if a kernel reaches it.
#define NPUSAN_UNSUPPORTED(name)               \
  template <typename... Arguments>             \
  NPUSAN_BUILTIN uint64_t name(Arguments...) { \
    __npusan_unsupported(#name);               \
    return 0;                                  \
  }

// Reads a register, named as in the *_registers.def files.
#define NPUSAN_READ_REGISTER(name) __npusan_query(npusan::abi::kRegister + npusan::builtin::name)

namespace npusan::builtin {

template <typename T>
struct WithoutSpace {
  using type = T;
};
template <typename T, unsigned kSpace>
struct WithoutSpace<T __attribute__((address_space(kSpace)))> {
  using type = T;
};

// What an address operand points to. A plain number points to nothing.
template <typename Pointer>
using Element = std::conditional_t<
    std::is_pointer_v<Pointer>,
    std::remove_cv_t<typename WithoutSpace<std::remove_pointer_t<Pointer>>::type>, void>;

// The value of npusan::Type.
template <typename Pointer, typename T = Element<Pointer>>
constexpr uint32_t TypeOf() {
  if constexpr (std::is_integral_v<T>) {
    return 2 * __builtin_ctz(sizeof(T)) + (std::is_signed_v<T> ? 1 : 2);
  }
  return std::is_same_v<T, half>         ? 9
         : std::is_same_v<T, bfloat16_t> ? 10
         : std::is_same_v<T, float>      ? 11
                                         : 0;
}

template <typename First = int, typename Second = int, typename Third = int, typename...>
constexpr uint32_t kTypes = TypeOf<First>() << 16 | TypeOf<Second>() << 21 | TypeOf<Third>() << 26;

// The bits of `value` as an element of `Pointer`.
template <typename Pointer, typename Value>
NPUSAN_BUILTIN uint64_t ScalarBits(Value value) {
  using T = std::conditional_t<std::is_void_v<Element<Pointer>>, Value, Element<Pointer>>;
  const T element = (T)value;
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &element, sizeof element);
  return bits;
}

}  // namespace npusan::builtin
