// Builtins of a core's identity and system state that are not plain rows of the instruction table.
#pragma once

#include "builtin_support.h"

NPUSAN_BUILTIN int64_t get_block_idx() { return __npusan_query(npusan::abi::kBlockIndex); }
NPUSAN_BUILTIN int64_t get_block_num() { return __npusan_query(npusan::abi::kBlockCount); }
NPUSAN_BUILTIN int64_t get_subblockid() { return __npusan_query(npusan::abi::kSubblockIndex); }
NPUSAN_BUILTIN int64_t get_subblockdim() { return __npusan_query(npusan::abi::kSubblockCount); }

// Vector cores are numbered after the cube cores. Blocks that run at once have different numbers.
NPUSAN_BUILTIN int64_t get_coreid() {
  constexpr int64_t kCubeCores = 24;
#ifdef __DAV_CUBE__
  return get_block_idx() % kCubeCores;
#else
  return kCubeCores + (get_block_idx() * get_subblockdim() + get_subblockid()) % (2 * kCubeCores);
#endif
}

// There is no timing model. A core's clock starts with the kernel and advances a microsecond (at
// 50 MHz) each time it is read, so that timed waits end and every run is the same.
inline thread_local uint64_t npusan_cycles = 0;
NPUSAN_HOOK uint64_t __npusan_clock() { return npusan_cycles += 50; }
NPUSAN_BUILTIN int64_t get_sys_cnt() { return __npusan_clock(); }

// The version is in bits 32 to 43.
NPUSAN_BUILTIN int64_t get_arch_ver() { return int64_t{0x220} << 32; }

// Code and stacks are not in device memory, the instruction cache is never busy, and arithmetic
// raises no status flags.
NPUSAN_BUILTIN int64_t get_pc() { return 0; }
NPUSAN_BUILTIN int64_t get_stack_phy_base() { return 0; }
NPUSAN_BUILTIN int64_t get_sys_va_base() { return 0; }
NPUSAN_BUILTIN int64_t get_smmu_tag_ver() { return 0; }
NPUSAN_BUILTIN int64_t get_icache_prl_st() { return 0; }
NPUSAN_BUILTIN int64_t get_status() { return 0; }
template <typename Address>
NPUSAN_BUILTIN void preload(Address, int64_t = 0) {}
NPUSAN_BUILTIN void icache_preload(int64_t) {}

// Watchpoints on UB, which only raise an exception on the device. They are never triggered here.
NPUSAN_BUILTIN void set_data_exp_0(uint64_t) {}
NPUSAN_BUILTIN void set_data_exp_1(uint64_t) {}
NPUSAN_BUILTIN void set_data_exp_2(uint64_t) {}
NPUSAN_BUILTIN void set_data_exp_3(uint64_t) {}
