// Builtins of synchronization and control that are not plain rows of the instruction table.
#pragma once

#include "builtin_support.h"

NPUSAN_BUILTIN int64_t get_ctrl() { return NPUSAN_READ_REGISTER(kControl); }

NPUSAN_UNSUPPORTED(__ib_set_stub)
NPUSAN_UNSUPPORTED(__ib_wait_stub)
NPUSAN_UNSUPPORTED(__sync_all_stub)
NPUSAN_UNSUPPORTED(dc_preload)
NPUSAN_UNSUPPORTED(get_ffts_base_addr)
NPUSAN_UNSUPPORTED(get_st_atomic_cfg)
NPUSAN_UNSUPPORTED(hset_flag)
NPUSAN_UNSUPPORTED(hwait_flag)
NPUSAN_UNSUPPORTED(ld_dev)
NPUSAN_UNSUPPORTED(set_ffts_base_addr)
NPUSAN_UNSUPPORTED(set_st_atomic_cfg)
NPUSAN_UNSUPPORTED(st_atomic)
NPUSAN_UNSUPPORTED(st_dev)
