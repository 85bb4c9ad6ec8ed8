// Builtins of a core's identity and system state that are not plain rows of the instruction table.
#pragma once

#include "builtin_support.h"

NPUSAN_BUILTIN int64_t get_block_idx() { return __npusan_query(npusan::abi::kBlockIndex); }
NPUSAN_BUILTIN int64_t get_block_num() { return __npusan_query(npusan::abi::kBlockCount); }
NPUSAN_BUILTIN int64_t get_subblockid() { return __npusan_query(npusan::abi::kSubblockIndex); }
NPUSAN_BUILTIN int64_t get_subblockdim() { return __npusan_query(npusan::abi::kSubblockCount); }

// Each entry of a kernel calls this first.
extern "C" __attribute__((used, nodebug)) inline void __npusan_enter() {
  block_idx = get_block_idx();
  block_num = get_block_num();
}

NPUSAN_UNSUPPORTED(get_arch_ver)
NPUSAN_UNSUPPORTED(get_coreid)
NPUSAN_UNSUPPORTED(get_icache_prl_st)
NPUSAN_UNSUPPORTED(get_pc)
NPUSAN_UNSUPPORTED(get_smmu_tag_ver)
NPUSAN_UNSUPPORTED(get_stack_phy_base)
NPUSAN_UNSUPPORTED(get_status)
NPUSAN_UNSUPPORTED(get_sys_cnt)
NPUSAN_UNSUPPORTED(get_sys_va_base)
NPUSAN_UNSUPPORTED(preload)
NPUSAN_UNSUPPORTED(set_data_exp_0)
NPUSAN_UNSUPPORTED(set_data_exp_1)
NPUSAN_UNSUPPORTED(set_data_exp_2)
NPUSAN_UNSUPPORTED(set_data_exp_3)
