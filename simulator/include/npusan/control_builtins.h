// Builtins of synchronization and control that are not plain rows of the instruction table.
#pragma once

#include "builtin_support.h"

NPUSAN_BUILTIN int64_t get_ctrl() { return NPUSAN_READ_REGISTER(kControl); }
NPUSAN_BUILTIN int64_t get_ffts_base_addr() { return NPUSAN_READ_REGISTER(kFftsBase); }
NPUSAN_BUILTIN int64_t get_st_atomic_cfg() { return NPUSAN_READ_REGISTER(kScalarAtomic); }
NPUSAN_BUILTIN void set_st_atomic_cfg(atomic_type_t type, atomic_op_t operation) {
  set_st_atomic_cfg(uint64_t{type} | uint64_t{operation} << 3);
}

namespace npusan::builtin {

template <typename T>
using Uncached = volatile T __attribute__((address_space(abi::kUncachedAddressSpace)));

}  // namespace npusan::builtin

// Scalar accesses to GM that bypass the data cache. Offsets are in bytes.
template <typename T>
NPUSAN_BUILTIN std::remove_cv_t<T> ld_dev(T* address, int16_t offset) {
  return *(npusan::builtin::Uncached<T>*)((uint64_t)address + offset);
}
template <typename Value, typename T>
NPUSAN_BUILTIN void st_dev(Value value, T* address, int16_t offset) {
  const uint64_t target = (uint64_t)address + offset;
  if constexpr (sizeof(T) == 8 && __is_integral(T)) {
    // A message stored at the FFTS base is a signal that waits for no pipe.
    if (target != 0 && target == (uint64_t)get_ffts_base_addr()) {
      // Volatile, so that the kernel's type is not inferred from what any st_dev stores.
      const volatile uint64_t message = value;
      ffts_cross_core_sync(PIPE_S, message | npusan::abi::kStoredSignal);
      return;
    }
  }
  *(npusan::builtin::Uncached<T>*)target = value;
}
// Adding is the only operation that set_st_atomic_cfg offers.
template <typename T>
NPUSAN_BUILTIN void st_atomic(T value, T* address) {
  if (get_st_atomic_cfg() % 8 == ATOMIC_NONE) {
    *address = value;
  } else {
    __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
  }
}

// The next dcci or scalar access of that line decides what the cache holds, so a hint is dropped.
template <typename T>
NPUSAN_BUILTIN void dc_preload(T*, int64_t) {}

// These bracket the library's software barriers, which are ordinary polling loops.
NPUSAN_BUILTIN void __sync_all_stub(int32_t, bool) {}
NPUSAN_BUILTIN void __ib_set_stub(int32_t, int32_t, bool) {}
NPUSAN_BUILTIN void __ib_wait_stub(int32_t, int32_t, bool) {}
