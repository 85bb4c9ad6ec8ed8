// What `npusan cc` has Ascend C's buffers, tensors and queues call, so that the trace knows them.
// simulator/compiler/ascendc_hooks.cc says where. They run inside the library's own classes.
#pragma once

#include "builtin_support.h"

namespace npusan::tensors {

// The numbers of npusan::BufferKind.
enum Kind : uint32_t { kManaged, kPool, kFixed, kArray, kScratch, kMissing };

// The number of npusan::Space.
template <typename Hardware>
constexpr uint32_t SpaceOf(Hardware memory) {
  const Hardware spaces[] = {Hardware::GM,  Hardware::L1, Hardware::L0A,  Hardware::L0B,
                             Hardware::L0C, Hardware::UB, Hardware::BIAS, Hardware::FIXBUF};
  for (uint32_t i = 0; i < sizeof spaces / sizeof *spaces; ++i) {
    if (spaces[i] == memory) return i + 1;
  }
  return 0;
}

template <typename Hardware>
NPUSAN_BUILTIN uint32_t Declare(Kind kind, Hardware memory, uint64_t address, uint64_t bytes,
                                const void* record = nullptr) {
  return __npusan_declare(record, kind, SpaceOf(memory), address, bytes, nullptr);
}

template <typename Hardware, typename Pool>
NPUSAN_BUILTIN uint32_t DeclareIn(const Pool& pool, Kind kind, Hardware memory, uint64_t address,
                                  uint64_t bytes, const void* record = nullptr) {
  const uint32_t bounds[] = {pool.startAddr_, pool.maxLen_};
  return __npusan_declare(record, kind, SpaceOf(memory), address, bytes, bounds);
}

// The library would write past its records, and so over the kernel's stack.
template <typename Owner>
NPUSAN_BUILTIN void RequireRecords(const Owner& owner, uint32_t more) {
  constexpr uint32_t kMost = sizeof owner.buf_ / sizeof *owner.buf_;
  if (owner.curBufSize_ + more <= kMost) return;
  npusan_too_many_buffers(owner.curBufSize_ + more, kMost);
  trap();
}

// One call of a queue. A tensor's origin is its buffer's number and its generation.
template <typename Record>
struct Queue {
  using Note = void(uint32_t, uint8_t, uint8_t, uint32_t, uint8_t, uint32_t, uint8_t);

  template <Note* kNote>
  NPUSAN_BUILTIN void Report(uint32_t origin) const {
    kNote(records == nullptr ? 0 : records->npusan_origin / abi::kGenerations, from, to, depth,
          queued, origin / abi::kGenerations, origin % abi::kGenerations);
  }

  NPUSAN_BUILTIN void RequireFreeBuffer(uint32_t count) const {
    for (uint32_t i = 0; records != nullptr && i < count; ++i) {
      if (records[i].state == decltype(Record::state)::FREE) return;
    }
    Report<npusan_endless_alloc>(0);
  }

  NPUSAN_BUILTIN void Allocate(Record* record) const {
    uint32_t& origin = record->npusan_origin;
    origin = origin / abi::kGenerations * abi::kGenerations + (origin + 1) % abi::kGenerations;
    Report<npusan_alloc_tensor>(origin);
  }

  // `given` is the origin of the tensor that `handle` came from, if it came from one. The library
  // would follow a null handle, and take the simulator with it.
  template <Note* kNote>
  NPUSAN_BUILTIN void Pass(const void* handle, uint32_t given) const {
    const auto* record = static_cast<const Record*>(handle);
    Report<kNote>(given != 0 || record == nullptr ? given : record->npusan_origin);
    if (record == nullptr) trap();
  }

  const Record* records;
  uint8_t from;
  uint8_t to;
  uint32_t depth;
  uint8_t queued;
};

}  // namespace npusan::tensors

// In a member of TQueBind.
#define NPUSAN_QUEUE                                                             \
  ::npusan::tensors::Queue<TBufType> {                                           \
    this->bufStart, (uint8_t)src, (uint8_t)dst, (uint32_t)depth,                 \
        (uint8_t)(depth == 0 || this->bufStart == nullptr ? 0 : this->usedCount) \
  }
#define NPUSAN_PASS_TENSOR(note, handle, given) \
  NPUSAN_QUEUE.template Pass<note>(handle, given), this->npusan_given = 0

// In a member of TBuf. The library would follow a pointer that nothing has set.
#define NPUSAN_REQUIRE_BUFFER()                                              \
  if (this->bufStart == nullptr) {                                           \
    this->bufStart = &this->npusan_spare;                                    \
    this->bufStart->npusan_origin = ::npusan::tensors::Declare(              \
        ::npusan::tensors::kMissing, GetPhyType(pos), 0, 0, this->bufStart); \
  }

// In the place of a check that the library makes only in its debug build. 3 is forms::kPosition.
#define NPUSAN_REQUIRE_POSITION(holds) ((holds) ? void() : npusan_library_argument(0, 0, 3, 0, 0))

// In a member of LocalTensor: what to add to an address, so that it carries its tensor.
#define NPUSAN_TAG()                                                                             \
  __npusan_view(this->address_.npusan_origin, this->address_.bufferAddr, this->address_.dataLen, \
                this->address_.logicPos)
