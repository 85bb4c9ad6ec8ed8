// `npusan cc` rewrites `Kernel<<<blocks, l2, stream>>>(arguments)` into a call of the kernel, which
// on the host only stages its arguments, and then a call of __npusan_launch.
#pragma once

#include <cstdint>

namespace npusan {

// The second setting of a launch: a pointer to L2 controls, or a size of dynamic UB.
struct IgnoredSetting {
  template <typename T>
  IgnoredSetting(T) {}  // NOLINT(google-explicit-constructor)
};

}  // namespace npusan

extern "C" __attribute__((visibility("default"))) void __npusan_launch(
    uint32_t blocks, npusan::IgnoredSetting = nullptr, void* stream = nullptr);
