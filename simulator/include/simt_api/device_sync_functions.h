// The block's barrier, and fences.
#pragma once

#include "device_types.h"

NPUSAN_SIMT void asc_syncthreads() { __npusan_simt_barrier(); }
NPUSAN_SIMT void asc_threadfence() { __npusan_simt_fence(npusan::abi::Scope::kDevice); }
NPUSAN_SIMT void asc_threadfence_block() { __npusan_simt_fence(npusan::abi::Scope::kBlock); }
