// Atomics on GM and UB. Each returns the old value.
#pragma once

#include "device_types.h"

namespace npusan::simt {

template <abi::Atomic kOperation, typename T>
T Combined(T old, T value, T compare) {
  using abi::Atomic;
  if constexpr (kOperation == Atomic::kExch) {
    return value;
  } else if constexpr (kOperation == Atomic::kCas) {
    return ToBits(old) == ToBits(compare) ? value : old;
  } else if constexpr (std::is_class_v<T>) {
    return T::Zip(old, value, [](auto a, auto b) { return Combined<kOperation>(a, b, a); });
  } else if constexpr (kOperation == Atomic::kAdd) {
    return old + value;
  } else if constexpr (kOperation == Atomic::kSub) {
    return old - value;
  } else if constexpr (kOperation == Atomic::kMax) {
    return old < value ? value : old;
  } else if constexpr (kOperation == Atomic::kMin) {
    return value < old ? value : old;
  } else if constexpr (kOperation == Atomic::kInc) {
    return old >= value ? 0 : old + 1;
  } else if constexpr (kOperation == Atomic::kDec) {
    return old == 0 || old > value ? value : old - 1;
  } else {
    return kOperation == Atomic::kAnd  ? old & value
           : kOperation == Atomic::kOr ? old | value
                                       : old ^ value;
  }
}

template <abi::Atomic kOperation, typename T>
uint64_t CombinedBits(uint64_t old, uint64_t value, uint64_t compare) {
  return ToBits(Combined<kOperation>(FromBits<T>(old), FromBits<T>(value), FromBits<T>(compare)));
}

template <abi::Atomic kOperation, typename T>
NPUSAN_BUILTIN T Update(T* address, T value, T compare = {}) {
  constexpr uint32_t kFlags = static_cast<uint32_t>(kOperation) << abi::kSimtOperationShift |
                              sizeof(T) << abi::kSimtAlignmentShift |
                              builtin::TypeOf<T*>() << abi::kSimtTypeShift;
  return FromBits<T>(__npusan_simt_atomic(reinterpret_cast<uint64_t>(address), kFlags,
                                          CombinedBits<kOperation, T>, ToBits(value),
                                          ToBits(compare)));
}

}  // namespace npusan::simt

#define NPUSAN_ATOMIC(name, operation)                                           \
  template <typename T>                                                          \
  NPUSAN_SIMT T asc_atomic_##name(T* address, npusan::simt::Same<T> value) {     \
    return npusan::simt::Update<npusan::abi::Atomic::operation>(address, value); \
  }
NPUSAN_ATOMIC(add, kAdd)
NPUSAN_ATOMIC(sub, kSub)
NPUSAN_ATOMIC(exch, kExch)
NPUSAN_ATOMIC(max, kMax)
NPUSAN_ATOMIC(min, kMin)
NPUSAN_ATOMIC(inc, kInc)
NPUSAN_ATOMIC(dec, kDec)
NPUSAN_ATOMIC(and, kAnd)
NPUSAN_ATOMIC(or, kOr)
NPUSAN_ATOMIC(xor, kXor)
#undef NPUSAN_ATOMIC

template <typename T>
NPUSAN_SIMT T asc_atomic_cas(T* address, npusan::simt::Same<T> compare,
                             npusan::simt::Same<T> value) {
  return npusan::simt::Update<npusan::abi::Atomic::kCas>(address, value, compare);
}
