// `npusan cc` rewrites `Kernel<<<blocks, l2, stream>>>(arguments)` into a call of the kernel, which
// on the host only stages its arguments, and then a call of __npusan_launch.
#pragma once

#include <cstdint>

extern "C" void __npusan_launch(uint32_t blocks, const void* l2_control = nullptr,
                                void* stream = nullptr);
