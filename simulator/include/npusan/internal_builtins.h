// Builtins that only Ascend C's internal header kernel_operator_reg_others_impl.h names. Operators
// include that header for one or two of its wrappers.
#pragma once

#include "builtin_support.h"

// An immediate from its pieces of 16 bits, the lowest first.
constexpr uint64_t get_imm(uint16_t first, uint16_t second, uint16_t third = 0,
                           uint16_t fourth = 0) {
  return first | uint64_t{second} << 16 | uint64_t{third} << 32 | uint64_t{fourth} << 48;
}

// No public source says what these do.
NPUSAN_UNSUPPORTED(fake_overflow_status_1)
NPUSAN_UNSUPPORTED(get_condition_flag)
NPUSAN_UNSUPPORTED(get_l2_in_main)
NPUSAN_UNSUPPORTED(get_l2_vaddr_base)
NPUSAN_UNSUPPORTED(get_lpcnt)
NPUSAN_UNSUPPORTED(get_para_base)
NPUSAN_UNSUPPORTED(get_thread_dim)
NPUSAN_UNSUPPORTED(get_thread_id)
NPUSAN_UNSUPPORTED(set_aipp_spr_10)
NPUSAN_UNSUPPORTED(set_aipp_spr_11)
NPUSAN_UNSUPPORTED(set_aipp_spr_12)
NPUSAN_UNSUPPORTED(set_aipp_spr_13)
NPUSAN_UNSUPPORTED(set_aipp_spr_14)
NPUSAN_UNSUPPORTED(set_aipp_spr_15)
NPUSAN_UNSUPPORTED(set_aipp_spr_16)
NPUSAN_UNSUPPORTED(set_aipp_spr_17)
NPUSAN_UNSUPPORTED(set_aipp_spr_22)
NPUSAN_UNSUPPORTED(set_aipp_spr_23)
NPUSAN_UNSUPPORTED(set_aipp_spr_24)
NPUSAN_UNSUPPORTED(set_condition_flag)
NPUSAN_UNSUPPORTED(set_lpcnt)
NPUSAN_UNSUPPORTED(set_pcie_rd_ctrl)
