// Operands of the notes about on-chip buffers, tensors and queues.
#pragma once

#include "common/isa/operand.h"

namespace npusan {

// What set a buffer aside. These numbers are part of the trace.
enum class BufferKind : uint8_t {
  kManaged,  // InitBuffer, for a TBuf or a queue.
  kPool,     // InitBufPool.
  kFixed,    // A tensor that was given its address, by the program or by a LocalMemAllocator.
  kArray,    // A declaration such as `__ubuf__ float x[64]`.
  kScratch,  // The library, for the call that it is carrying out.
  kMissing,  // Nothing: a TBuf gave out a tensor before its InitBuffer.
};

// How often a queue has given a buffer out is counted modulo this, so that a loop's records repeat.
// It is prime, because a tensor that is stale by a multiple of it passes, and loops count in twos.
constexpr uint32_t kGenerations = 13;

// The operand of a view whose address reaches its instruction in a register or in memory.
constexpr uint64_t kIndirectTarget = 254;
constexpr uint64_t kIndirectSource = 255;

}  // namespace npusan

namespace npusan::forms {

// clang-format off
// Each core numbers its buffers from 1, and a buffer that is set aside again keeps its number. If
// it is taken from a pool, that pool's bytes follow.
#define NPUSAN_BUFFER(F)                                                              \
  F(buffer, kU32) F(kind, kU8) F(space, kU8) F(address, kU64) F(bytes, kU64)          \
  F(in_pool, kBool) F(pool_address, kU64) F(pool_bytes, kU64)
NPUSAN_CONTROL_FORM(Buffer, NPUSAN_BUFFER);

#define NPUSAN_BUFFER_COUNT(F) F(wanted, kU32) F(most, kU32)
NPUSAN_CONTROL_FORM(BufferCount, NPUSAN_BUFFER_COUNT);

// `bytes` wraps around if the view starts past its tensor's end. `buffer` is 0 for a tensor that
// was put together by hand, or that `is_blank`, having never been assigned. An indirect view
// belongs to the access that starts at `start`.
#define NPUSAN_VIEW(F)                                                                \
  F(operand, kU8) F(start, kU64) F(address, kU32) F(bytes, kU32) F(buffer, kU32)      \
  F(generation, kU8) F(is_blank, kBool)
NPUSAN_CONTROL_FORM(View, NPUSAN_VIEW);

// A queue goes by the number of its first buffer, or by 0 before its InitBuffer. `from` and `to`
// are Ascend C's TPositions, and `queued` is how many tensors it held before the call.
#define NPUSAN_QUEUE_CALL(F)                                                          \
  F(queue, kU32) F(from, kU8) F(to, kU8) F(depth, kU32) F(queued, kU8) F(buffer, kU32) \
  F(generation, kU8)
NPUSAN_CONTROL_FORM(QueueCall, NPUSAN_QUEUE_CALL);
// clang-format on

}  // namespace npusan::forms
