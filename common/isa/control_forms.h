// Operands of synchronization, register writes, scalar accesses and notes.
#pragma once

#include "common/isa/operand.h"

namespace npusan::forms {

struct Nothing {};

// clang-format off
#define NPUSAN_VALUE(F) F(value, kU64)
NPUSAN_CONTROL_FORM(Value, NPUSAN_VALUE);

#define NPUSAN_MASK(F) F(high, kU64) F(low, kU64)
NPUSAN_CONTROL_FORM(Mask, NPUSAN_MASK);

#define NPUSAN_FLAG(F) F(from, kU8) F(to, kU8) F(id, kU8)
NPUSAN_CONTROL_FORM(Flag, NPUSAN_FLAG);

// `memory` is the device's mem_t. A virtual set waits for no instruction.
#define NPUSAN_MEMORY_FLAG(F) NPUSAN_FLAG(F) F(memory, kU8) F(is_virtual, kBool)
NPUSAN_CONTROL_FORM(MemoryFlag, NPUSAN_MEMORY_FLAG);

#define NPUSAN_BARRIER(F) F(pipe, kU8)
NPUSAN_CONTROL_FORM(Barrier, NPUSAN_BARRIER);

// `config` holds the mode in bits 5:4 and the flag in bits 11:8.
#define NPUSAN_CORE_SIGNAL(F) F(pipe, kU8) F(config, kU64)
NPUSAN_CONTROL_FORM(CoreSignal, NPUSAN_CORE_SIGNAL);

#define NPUSAN_CORE_WAIT(F) F(flag, kU64)
NPUSAN_CONTROL_FORM(CoreWait, NPUSAN_CORE_WAIT);

#define NPUSAN_CACHE_FLUSH(F) F(address, kAddress) F(entire, kU8) F(destination, kU8.Optional())
NPUSAN_CONTROL_FORM(CacheFlush, NPUSAN_CACHE_FLUSH);

// `width` is what the address must be a multiple of. It is 0 for a block copy or fill.
#define NPUSAN_SCALAR_ACCESS(F) F(address, kAddress) F(space, kU8) F(bytes, kU64) F(width, kU8)
NPUSAN_FORM(ScalarLoad, NPUSAN_SCALAR_ACCESS);
NPUSAN_FORM(ScalarStore, NPUSAN_SCALAR_ACCESS);

#define NPUSAN_TENSOR(F) F(address, kAddress) F(space, kU8) F(bytes, kU64) F(is_target, kBool)
NPUSAN_CONTROL_FORM(Tensor, NPUSAN_TENSOR);
// clang-format on

}  // namespace npusan::forms
