// The calls through which kernels print. They go straight to standard output, with no buffer in GM.
#pragma once

#include <cstdint>

namespace npusan::abi {

// A value with its type, which counts for more than the length in its conversion.
struct PrintedValue {
  enum Kind : uint32_t { kSigned, kUnsigned, kFloat, kBfloat, kText };
  Kind kind;
  uint32_t bytes;
  uint64_t bits;
};

struct DumpedTensor {
  PrintedValue element;  // Without bits.
  uint32_t space;        // As npusan::Space.
  uint32_t label;
  uint64_t address;
  const void* data;
  uint32_t count;
  uint32_t dimensions;
  const uint32_t* shape;
};

}  // namespace npusan::abi

#pragma GCC visibility push(default)
extern "C" {
// Prints `head` and then `format`, which share the values. Returns the number of bytes.
int __npusan_print(const char* head, const char* format, const npusan::abi::PrintedValue* values,
                   uint32_t count) noexcept;
void __npusan_dump(const npusan::abi::DumpedTensor* tensor) noexcept;
}
#pragma GCC visibility pop
