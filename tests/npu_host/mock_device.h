// What the mock runtime, its kernels and its program share.
#pragma once

#include <cstdint>

#include "common/host/abi.h"
#include "common/vendor/layout.h"

namespace npusan::mock {

using namespace abi;

constexpr uint64_t kL2Offset = uint64_t{12} << 40;
constexpr uint64_t kKeyOfOverrun = 12;  // Its metadata says so.

// A kernel takes one of these, and returns how the core ended.
struct Core {
  const vendor::Layout* layout;  // That the kernel was built for.
  const char* arguments;
  const void* overflow_flags;
  LaunchShape shape;
  uint32_t number;
  bool has_probes;  // False if the image was made to look as if it had none.
};
enum class End : uint8_t { kReturns, kHangs, kFaults };

#pragma GCC visibility push(default)
#define NPUSAN_CALL(id, name, role, parameters, ...) extern "C" Result<Call::name> name parameters;
#define NPUSAN_ALIAS NPUSAN_CALL
#define NPUSAN_ANNOTATION(...)
#include "common/host/calls.def"
#pragma GCC visibility pop

}  // namespace npusan::mock
