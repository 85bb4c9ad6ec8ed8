// What a task of the random number generator writes.
#pragma once

#include <bit>
#include <vector>

#include "common/host/abi.h"

namespace npusan::recorder {

// As a RandomItem.
inline std::vector<uint64_t> DescribeRandomTask(const abi::RandomTask& task) {
  enum Type : uint8_t { kFloat16 = 1, kInt64 = 9, kUint64 = 10, kBfloat16 = 27 };
  const uint64_t bits = task.distribution == 0                            ? 1
                        : task.type == kFloat16 || task.type == kBfloat16 ? 16
                        : task.type == kInt64 || task.type == kUint64     ? 64
                                                                          : 32;
  const bool has_count = task.count.is_address == 0;
  uint64_t count = has_count ? std::bit_cast<uint64_t>(task.count.value) : 1;
  if (has_count && task.count.bytes < sizeof count) count %= uint64_t{1} << 8 * task.count.bytes;
  return {reinterpret_cast<uint64_t>(task.result), (count * bits + 7) / 8, has_count ? 1U : 0U};
}

}  // namespace npusan::recorder
