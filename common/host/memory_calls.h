// What the calls that allocate, free, copy and fill mean. Replay and the hooks both go by this.
#pragma once

#include "common/host/typed_call.h"

namespace npusan {

enum class MemoryKind : uint8_t {
  kDevice,
  kHost,
  kStreamOrdered,  // Device memory that is allocated and freed when a stream gets there.
  kPhysical,       // It has a handle, and no address until it is mapped.
  kUnowned,        // Device memory that kernels may use, and that the program need not free.
};

struct Allocation {
  MemoryKind kind;
  uint64_t address;  // Or the handle.
  uint64_t bytes;
  uint64_t stream = 0;
  bool is_read_only = false;
};

inline std::optional<Allocation> AllocationOf(const TypedCall& call) {
  using namespace calls;
  using enum MemoryKind;
  constexpr uint64_t kReadOnly = 0x100000, kOverflowBytes = 512;
  std::optional<Allocation> found;
  const auto on_device = [&](auto row) {
    found = {kDevice, row.memory, row.bytes, 0, (row.policy & kReadOnly) != 0};
  };
  // clang-format off
  call.Match(
      [&](aclrtMalloc row) { on_device(row); },
      [&](aclrtMallocAlign32 row) { on_device(row); },
      [&](aclrtMallocHost row) { found = {kHost, row.memory, row.bytes}; },
      [&](aclrtMemPoolMallocAsync row) { found = {kStreamOrdered, row.memory, row.bytes, row.stream}; },
      [&](aclrtMallocPhysical row) { found = {kPhysical, row.physical, row.bytes}; },
      [&](aclrtMemAllocManaged row) { found = {kUnowned, row.memory, row.bytes}; },
      [&](aclrtBinaryGetGlobal row) { found = {kUnowned, row.memory, row.bytes}; },
      [&](aclrtCtxGetFloatOverflowAddr row) { found = {kUnowned, row.memory, kOverflowBytes}; },
      [&](aclrtGetSymbolAddress row) { found = {kUnowned, row.memory, call.list.empty() ? 0 : call.list[0]}; });
  // clang-format on
  return found;
}

struct Deallocation {
  MemoryKind kind;
  uint64_t address;  // Or the handle.
  uint64_t stream = 0;
  bool waits_for_device = false;
};

inline std::optional<Deallocation> DeallocationOf(const TypedCall& call) {
  using namespace calls;
  using enum MemoryKind;
  std::optional<Deallocation> found;
  // clang-format off
  call.Match(
      [&](aclrtFree row) { found = {kDevice, row.memory}; },
      [&](aclrtFreeHost row) { found = {kHost, row.memory}; },
      [&](aclrtFreeWithDevSync row) { found = {kDevice, row.memory, 0, true}; },
      [&](aclrtFreeHostWithDevSync row) { found = {kHost, row.memory, 0, true}; },
      [&](aclrtMemPoolFreeAsync row) { found = {kStreamOrdered, row.memory, row.stream}; },
      [&](aclrtFreePhysical row) { found = {kPhysical, row.physical}; });
  // clang-format on
  return found;
}

// `height` rows of `width` bytes, whose starts are `pitch` bytes apart.
struct Rows {
  uint64_t address;
  uint64_t width;
  uint64_t height = 1;
  uint64_t pitch = 0;
};

struct Copy {
  // As in aclrtMemcpyKind.
  enum Kind : uint8_t {
    kHostToHost,
    kHostToDevice,
    kDeviceToHost,
    kDeviceToDevice,
    kDefault,
    kBufferedHostToDevice,
    kWithinDevice,
    kBetweenDevices,
  };

  Rows target;
  std::optional<Rows> source;  // A fill has none.
  uint64_t kind = kDefault;
  bool accumulates = false;  // It combines its source with what the target holds.
};

// Calls visit(copy) for each copy or fill of the call. Returns false for a call of another kind.
template <typename Visit>
bool ForEachCopy(const TypedCall& call, Visit&& visit) {
  using namespace calls;
  const auto fill = [&](uint64_t target, uint64_t bytes) { visit(Copy{{target, bytes}}); };
  const auto copy = [&](auto row) {
    visit(Copy{{row.target, row.bytes}, Rows{row.source, row.bytes}, row.kind});
  };
  const auto copy_rows = [&](auto row) {
    visit(Copy{{row.target, row.width, row.height, row.target_pitch},
               Rows{row.source, row.width, row.height, row.source_pitch},
               row.kind});
  };
  const auto batch = [&] {
    call.ForEachItem<BatchItem>([&](BatchItem item) {
      visit(Copy{{item.target, item.bytes}, Rows{item.source, item.bytes}});
    });
  };
  // clang-format off
  return call.Match(
      [&](aclrtMemcpy row) { copy(row); },
      [&](aclrtMemcpyAsync row) { copy(row); },
      [&](aclrtMemcpy2d row) { copy_rows(row); },
      [&](aclrtMemcpy2dAsync row) { copy_rows(row); },
      [&](aclrtMemcpyBatch) { batch(); },
      [&](aclrtMemcpyBatchAsync) { batch(); },
      [&](aclrtMemset row) { fill(row.target, row.bytes); },
      [&](aclrtMemsetAsync row) { fill(row.target, row.bytes); },
      [&](aclrtReduceAsync row) { visit(Copy{{row.target, row.bytes}, Rows{row.source, row.bytes}, Copy::kDeviceToDevice, true}); },
      [&](aclrtRandomNumAsync) { call.ForEachItem<RandomItem>([&](RandomItem item) { fill(item.memory, item.bytes); }); },
      [&](aclrtGetOverflowStatus row) { fill(row.target, row.bytes); },
      [&](aclrtGetFloatOverflowStatus row) { fill(row.target, row.bytes); },
      [&](aclrtNpuGetFloatOverFlowStatus row) { fill(row.target, row.bytes); },
      [&](aclrtValueWrite row) { fill(row.memory, sizeof(uint64_t)); });
  // clang-format on
}

}  // namespace npusan
