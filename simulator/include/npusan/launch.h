// `npusan cc` rewrites `Kernel<<<blocks, l2, stream>>>(arguments)` into a call of the kernel, which
// on the host only stages its arguments, and then a call of __npusan_launch.
#pragma once

#include <cstdint>
#include <type_traits>

#include "launch_arguments.h"

namespace npusan {

// The second setting of a launch: a pointer to L2 controls, or a size of dynamic UB.
struct IgnoredSetting {
  template <typename T>
  IgnoredSetting(T) {}  // NOLINT(google-explicit-constructor)
};

}  // namespace npusan

// Returns the runtime's status.
extern "C" __attribute__((visibility("default"))) int __npusan_start(uint32_t blocks, void* stream);
// Prints it, since the syntax has no way to return it.
extern "C" __attribute__((visibility("default"))) void __npusan_launch(
    uint32_t blocks, npusan::IgnoredSetting = nullptr, void* stream = nullptr);

namespace npusan {

// What a launcher got for a kernel's parameter, which is a pointer if that is a struct.
template <typename Parameter, typename Argument>
Parameter AsParameter(Argument argument) {
  if constexpr (std::is_class_v<Parameter> && std::is_pointer_v<Argument>) {
    return *static_cast<const Parameter*>(argument);
  } else {
    return (Parameter)argument;
  }
}

#ifdef __clang__
// The body of each aclrtlaunch_NAME, which only npusan's compiler sees.
template <typename... Parameters, typename... Arguments>
__attribute__((always_inline, nodebug)) inline uint32_t Launch(void (*kernel)(Parameters...),
                                                               uint32_t blocks, void* stream,
                                                               Arguments... arguments) {
  kernel(AsParameter<Parameters>(arguments)...);
  return __npusan_start(blocks, stream);
}
#endif

}  // namespace npusan
