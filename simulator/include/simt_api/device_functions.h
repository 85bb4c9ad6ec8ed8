// Conversions, cache hints, address spaces and integer intrinsics.
#pragma once

#include "../npusan/simt/rounding.h"
#include "device_atomic_functions.h"
#include "device_sync_functions.h"
#include "device_warp_functions.h"

NPUSAN_WHOLE_NUMBER_CONVERSIONS(float, float)

inline float __int_as_float(int32_t bits) { return __builtin_bit_cast(float, bits); }
inline float __uint_as_float(uint32_t bits) { return __builtin_bit_cast(float, bits); }
inline int32_t __float_as_int(float value) { return __builtin_bit_cast(int32_t, value); }
inline uint32_t __float_as_uint(float value) { return __builtin_bit_cast(uint32_t, value); }

// An access that bypasses the cache sees other cores' writes, as a volatile one does.
template <typename T>
NPUSAN_SIMT T asc_ldcg(const T* address) {
  if constexpr (std::is_class_v<T>) {
    return *address;
  } else {
    return *static_cast<const volatile T*>(address);
  }
}
template <typename T>
NPUSAN_SIMT void asc_stcg(T* address, npusan::simt::Same<T> value) {
  if constexpr (std::is_class_v<T>) {
    *address = value;
  } else {
    *static_cast<volatile T*>(address) = value;
  }
}
template <typename T>
NPUSAN_SIMT T asc_ldca(const T* address) {
  return *address;
}
template <typename T>
NPUSAN_SIMT void asc_stwt(T* address, npusan::simt::Same<T> value) {
  asc_stcg(address, value);
}
// The simulator has no SIMT cache to flush.
inline void asc_dcci_entire(void*) {}
inline void asc_dcci_single(void*) {}
inline void asc_nop() {}

inline uint32_t __isUbuf(const void* pointer) {
  return reinterpret_cast<uint64_t>(pointer) - npusan::abi::kUbWindow < npusan::abi::kUbWindowBytes;
}
inline uint32_t __isLocal(const void* pointer) {
  return __npusan_simt_is_private(reinterpret_cast<uint64_t>(pointer));
}
inline uint32_t __isGlobal(const void* pointer) {
  return !__isUbuf(pointer) && !__isLocal(pointer);
}

#define NPUSAN_ADDRESS_CONVERSIONS(space, start)                 \
  inline size_t __cvta_generic_to_##space(const void* pointer) { \
    return reinterpret_cast<size_t>(pointer) - (start);          \
  }                                                              \
  inline void* __cvta_##space##_to_generic(size_t address) {     \
    return reinterpret_cast<void*>(address + (start));           \
  }
NPUSAN_ADDRESS_CONVERSIONS(global, 0)
NPUSAN_ADDRESS_CONVERSIONS(local, 0)
NPUSAN_ADDRESS_CONVERSIONS(ubuf, npusan::abi::kUbWindow)
#undef NPUSAN_ADDRESS_CONVERSIONS

inline int64_t __mul_i32toi64(int32_t a, int32_t b) { return int64_t{a} * b; }
inline int32_t __mulhi(int32_t a, int32_t b) { return int64_t{a} * b >> 32; }
inline uint32_t __umulhi(uint32_t a, uint32_t b) { return uint64_t{a} * b >> 32; }
inline int64_t __mul64hi(int64_t a, int64_t b) { return __int128_t{a} * b >> 64; }
inline uint64_t __umul64hi(uint64_t a, uint64_t b) { return __uint128_t{a} * b >> 64; }
inline uint32_t __umul24(uint32_t a, uint32_t b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int32_t __mul24(int32_t a, int32_t b) {
  return int64_t{int32_t(uint32_t(a) << 8) >> 8} * (int32_t(uint32_t(b) << 8) >> 8);
}
inline uint32_t __usad(uint32_t a, uint32_t b, uint32_t sum) {
  return sum + (a > b ? a - b : b - a);
}
inline uint32_t __sad(int32_t a, int32_t b, uint32_t sum) { return sum + llabs(int64_t{a} - b); }
inline int32_t __hadd(int32_t a, int32_t b) { return (int64_t{a} + b) >> 1; }
inline int32_t __rhadd(int32_t a, int32_t b) { return (int64_t{a} + b + 1) >> 1; }
inline uint32_t __uhadd(uint32_t a, uint32_t b) { return (uint64_t{a} + b) >> 1; }
inline uint32_t __urhadd(uint32_t a, uint32_t b) { return (uint64_t{a} + b + 1) >> 1; }
inline float __saturatef(float value) { return value > 1 ? 1 : value > 0 ? value : 0; }
inline float __fdividef(float a, float b) { return a / b; }

inline uint32_t __byte_perm(uint32_t low, uint32_t high, uint32_t selector) {
  uint32_t result = 0;
  for (int i = 0; i < 4; ++i) {
    result |= uint8_t((uint64_t{high} << 32 | low) >> 8 * (selector >> 4 * i & 7)) << 8 * i;
  }
  return result;
}

template <typename T>
int32_t __popc(T bits) {
  return __builtin_popcountll(std::make_unsigned_t<T>(bits));
}
template <typename T>
int32_t __ffs(T bits) {
  return __builtin_ffsll(bits);
}
template <typename T>
int32_t __clz(T bits) {
  return __builtin_clzg(std::make_unsigned_t<T>(bits), int{8 * sizeof bits});
}
template <typename T>
T __brev(T bits) {
  return __builtin_bitreverse64(bits) >> (64 - 8 * sizeof bits);
}
