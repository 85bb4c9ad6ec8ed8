// Operands of synchronization, register writes, scalar accesses and notes.
#pragma once

#include "common/isa/operand.h"

namespace npusan {

// A record of a launch. Each core numbers its own from 0, notes included.
struct InstructionId {
  uint32_t core;
  uint64_t number;

  uint64_t Packed() const { return uint64_t{core} << 44 | number; }
  static InstructionId Unpack(uint64_t word) {
    return {static_cast<uint32_t>(word >> 44), word & ((uint64_t{1} << 44) - 1)};
  }
};

}  // namespace npusan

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

// `width` is what the address must be a multiple of. It is 0 for a block copy or fill. From bit 8 on
// it has a bit for each byte of a load that the code masks or shifts away.
#define NPUSAN_SCALAR_ACCESS(F) F(address, kAddress) F(space, kU8) F(bytes, kU64) F(width, kU16)
NPUSAN_FORM(ScalarLoad, NPUSAN_SCALAR_ACCESS);
NPUSAN_FORM(ScalarStore, NPUSAN_SCALAR_ACCESS);

#define NPUSAN_TENSOR(F) F(address, kAddress) F(space, kU8) F(bytes, kU64) F(is_target, kBool)
NPUSAN_CONTROL_FORM(Tensor, NPUSAN_TENSOR);

// `never_refreshed`: the poll is a cached load, and its loop has no dcci.
#define NPUSAN_POLL(F) F(never_refreshed, kBool)
NPUSAN_CONTROL_FORM(Poll, NPUSAN_POLL);

// In the list of npusan_poll_test, for a flag that has not been right before.
constexpr uint64_t kNoWrite = ~uint64_t{0};

// All values from `least` to `most`, as signed numbers, would have ended the wait. If others would
// too, `small` has a bit for each below 32 that would, and nothing is known of the rest.
#define NPUSAN_OUTSIDE_WAIT(F) F(address, kAddress) F(bytes, kU8) F(least, kU32) F(most, kU32) \
  F(has_others, kBool) F(small, kU32)
NPUSAN_CONTROL_FORM(OutsideWait, NPUSAN_OUTSIDE_WAIT);

#define NPUSAN_STORED(F) F(address, kAddress)
NPUSAN_CONTROL_FORM(Stored, NPUSAN_STORED);

// `instruction` is its id, or 0 for scalar code. Its results form rows of `row_length`, which are a
// vector instruction's repeats, unless that is 0.
#define NPUSAN_NON_FINITE(F) F(id, kU64) F(instruction, kU16) F(row_length, kU32)
NPUSAN_CONTROL_FORM(NonFinite, NPUSAN_NON_FINITE);

// Counted: the k-th wait follows the k-th set. `repeats` marks a wait inside a polling loop.
#define NPUSAN_MAILBOX(F) F(pipe, kU8) F(address, kAddress) F(flag, kU16) F(repeats, kBool)
NPUSAN_CONTROL_FORM(Mailbox, NPUSAN_MAILBOX);

// `peer` is the other vector core, or negative for any. `drains` stands for a PIPE_ALL barrier.
#define NPUSAN_EVENT(F) F(event, kU32) F(peer, kU32) F(drains, kBool)
NPUSAN_CONTROL_FORM(Event, NPUSAN_EVENT);

// A wait's `comparison` is ==, !=, >, >=, < or <=, as 0 to 5.
#define NPUSAN_SIGNAL(F) F(address, kAddress) F(value, kU64) F(comparison, kU8)
NPUSAN_CONTROL_FORM(Signal, NPUSAN_SIGNAL);

// `low` and `high` have a bit for each member, or none if all cores take part.
#define NPUSAN_CORE_BARRIER(F) F(low, kU64) F(high, kU64) F(vectors_only, kBool) F(drains, kBool)
NPUSAN_CONTROL_FORM(CoreBarrier, NPUSAN_CORE_BARRIER);
// clang-format on

}  // namespace npusan::forms
