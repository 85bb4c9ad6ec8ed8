// The remaining names that device headers expect the compiler to supply.
#pragma once

#include <cstdint>

#include "enums.h"

// Variables rather than macros, because programs reuse these names.
inline thread_local int64_t block_idx = 0;
inline thread_local int64_t block_num = 0;

// Register types of later chips. dav-2201 headers only name them.
struct vector_bool {};
struct vector_align {};
struct vector_address {};

// Gives an operand as an immediate; a plain value serves here.
template <typename T>
constexpr T get_imm(T value) {
  return value;
}

// Makes a constant of a tiling struct, from the bytes that the host's tiling code gave.
template <typename T>
constexpr T convert_from_bytes(const uint8_t* bytes) {
  uint8_t copy[sizeof(T)] = {};
  for (uint64_t i = 0; i < sizeof(T); ++i) copy[i] = bytes[i];
  return __builtin_bit_cast(T, copy);
}

// The storage of a pto-isa tile, which is already a pointer here.
#define __cce_get_tile_ptr(tile) (tile)

// pto-isa names this enumeration through the compiler's own namespace.
namespace __cce_scalar {
using ::addr_cal_mode_t;
}

// The system workspace of the current launch, which holds the Matmul library's mailboxes.
inline thread_local uint8_t* npusan_workspace = nullptr;
inline uint8_t* __get_kfc_workspace_addr() { return npusan_workspace; }
inline void __set_kfc_workspace_addr(uint8_t* workspace) { npusan_workspace = workspace; }

// Profiler marks, which have no effect.
namespace bisheng::cce {
inline void metrics_prof_start() {}
inline void metrics_prof_stop() {}
template <auto... kTags, typename... Args>
void mark_stamp(Args...) {}
}  // namespace bisheng::cce
