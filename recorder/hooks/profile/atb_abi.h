// What ATB hands a runner. The layout is private to that library, and no header of CANN has it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace npusan::abi::atb {

struct Tensor {
  static constexpr uint64_t kMostDimensions = 8;

  int32_t type;
  int32_t format;
  uint64_t shape[kMostDimensions];
  uint64_t dimensions;
  void* memory;
  void* host_memory;
  uint64_t bytes;
};

struct Tensors {
  static constexpr size_t kMostInline = 64;

  size_t heap_capacity;
  size_t count;
  Tensor storage[kMostInline + 1];
  Tensor* heap;
};

// More follows.
struct VariantPack {
  Tensors inputs;
  Tensors outputs;
};

}  // namespace npusan::abi::atb
