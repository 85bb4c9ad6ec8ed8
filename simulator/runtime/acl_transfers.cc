// AscendCL calls that copy and fill memory.
#include <cstring>
#include <utility>

#include "simulator/core/memory/origin_map.h"
#include "simulator/runtime/runtime.h"

using npusan::Range;
using npusan::simulator::AddressOf;
using npusan::simulator::PinnedArena;
using npusan::simulator::PinnedUse;
using npusan::simulator::ProfiledCall;
using npusan::simulator::Reachable;
using npusan::simulator::Runtime;
using npusan::simulator::Stream;
using npusan::simulator::Submit;
using npusan::simulator::Task;

namespace {

// The pinned block that holds `pointer`, or an empty range.
Range PinnedBlockOf(const void* pointer) {
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  const auto after = runtime.pinned_ends.upper_bound(AddressOf(pointer));
  if (after == runtime.pinned_ends.begin() || std::prev(after)->second <= AddressOf(pointer))
    return {};
  return {std::prev(after)->first, std::prev(after)->second};
}

bool IsOnDevice(const void* pointer) { return Runtime::Get().memory.InArena(AddressOf(pointer)); }
bool IsPageable(const void* pointer) {
  return !IsOnDevice(pointer) && PinnedBlockOf(pointer).empty();
}

void AddPinnedRows(const void* first, size_t pitch, size_t width, size_t height, bool is_target,
                   std::vector<PinnedUse>& uses) {
  constexpr size_t kMostRows = 256;
  const Range block = IsOnDevice(first) ? Range() : PinnedBlockOf(first);
  if (block.empty()) return;
  if (pitch == width) width *= std::exchange(height, 1);
  for (size_t row = 0; row < std::min(height, kMostRows); ++row) {
    const uint64_t begin = AddressOf(first) + row * pitch;
    const Range bytes{begin, std::min(begin + width, block.end)};
    if (!bytes.empty()) uses.push_back({bytes, block, PinnedArena().InArena(begin), is_target});
  }
}

// Rows of bytes. A plain copy has one, which its pitches bound.
struct Copy {
  void* target;
  size_t target_pitch;
  const void* source;
  size_t source_pitch;
  size_t width;
  size_t height = 1;

  aclError Check() const {
    return target == nullptr || source == nullptr         ? ACL_ERROR_INVALID_PARAM
           : width > target_pitch || width > source_pitch ? ACL_ERROR_RT_PARAM_INVALID
                                                          : ACL_SUCCESS;
  }
};
using Copies = std::vector<Copy>;

aclError Run(const Copies& copies) {
  constexpr size_t kMostPolledBytes = 4096;
  for (const Copy& copy : copies) {
    for (size_t row = 0; row < copy.height; ++row) {
      void* target = static_cast<char*>(copy.target) + row * copy.target_pitch;
      const void* source = static_cast<const char*>(copy.source) + row * copy.source_pitch;
      const size_t bytes = Reachable(source, Reachable(target, copy.width));
      // A host that reads a few bytes may be polling them.
      if (bytes <= kMostPolledBytes && !Runtime::Get().memory.InArena(AddressOf(target)))
        npusan::simulator::NoteQuery();
      npusan::simulator::MovePastGuards(target, source, bytes);
      npusan::simulator::NoteHostCopy(target, source, bytes);
    }
  }
  return ACL_SUCCESS;
}

aclError Check(const Copies& copies) {
  const auto unsound = std::ranges::find_if(copies, &Copy::Check);
  return unsound == copies.end() ? ACL_SUCCESS : unsound->Check();
}

aclError CopyNow(const Copies& copies) {
  if (const aclError status = Check(copies)) return status;
  const aclError status = Runtime::Get().CheckImmediateTransfer();
  return status == ACL_SUCCESS ? Run(copies) : status;
}

aclError CopyInStream(const Copies& copies, aclrtStream handle) {
  if (const aclError status = Check(copies)) return status;
  const ProfiledCall profiled(ProfiledCall::kCopy, npusan::abi::profile::kCopy);
  const bool waits = std::ranges::any_of(
      copies, [](const Copy& copy) { return IsPageable(copy.target) || IsPageable(copy.source); });
  Task task{[copies](auto&) { return Run(copies); }};
  for (const Copy& copy : waits ? std::span<const Copy>() : copies) {
    AddPinnedRows(copy.target, copy.target_pitch, copy.width, copy.height, true, task.pinned);
    AddPinnedRows(copy.source, copy.source_pitch, copy.width, copy.height, false, task.pinned);
  }
  return Runtime::WithStream(handle, [&](Stream& stream, auto& lock) {
    if (waits && stream.graph != nullptr) return ACL_ERROR_RT_PARAM_INVALID;
    const aclError status = stream.Submit(std::move(task));
    return waits && status == ACL_SUCCESS ? Runtime::Get().Synchronize(lock, stream) : status;
  });
}

// A batch that lacks an array becomes one unsound copy.
Copies Batch(void** targets, const size_t* capacities, void** sources, const size_t* sizes,
             size_t count, size_t* failed) {
  if (targets == nullptr || capacities == nullptr || sources == nullptr || sizes == nullptr) {
    return {Copy{}};
  }
  Copies copies;
  for (size_t i = 0; i < count; ++i) {
    copies.push_back({targets[i], capacities[i], sources[i], sizes[i], sizes[i]});
  }
  const auto unsound = std::ranges::find_if(copies, &Copy::Check);
  if (failed != nullptr) *failed = unsound == copies.end() ? SIZE_MAX : unsound - copies.begin();
  return copies;
}

template <typename Element>
struct Fill {
  void* target;
  size_t capacity;
  Element value;
  size_t count;

  aclError Check() const {
    return target == nullptr                 ? ACL_ERROR_INVALID_PARAM
           : count > capacity / sizeof value ? ACL_ERROR_RT_PARAM_INVALID
                                             : ACL_SUCCESS;
  }

  aclError Run() const {
    const size_t bytes = Reachable(target, count * sizeof value) / sizeof value * sizeof value;
    const npusan::simulator::OwnAccess own;
    if (value == 0) {
      Runtime::Get().memory.Zero({AddressOf(target), AddressOf(target) + bytes});
    } else {
      std::fill_n(static_cast<Element*>(target), bytes / sizeof value, value);
    }
    npusan::simulator::NoteHostFill(target, bytes);
    return ACL_SUCCESS;
  }
  aclError Now() const {
    if (count == 0) return ACL_SUCCESS;
    if (const aclError status = Check()) return status;
    const aclError status = Runtime::Get().CheckImmediateTransfer();
    return status == ACL_SUCCESS ? Run() : status;
  }
  aclError In(aclrtStream stream) const {
    if (count == 0) return ACL_SUCCESS;
    if (const aclError status = Check()) return status;
    Task task{[*this](auto&) { return Run(); }};
    AddPinnedRows(target, 0, count * sizeof value, 1, true, task.pinned);
    return Submit(stream, std::move(task));
  }
};

}  // namespace

aclError aclrtMemcpy(void* target, size_t capacity, const void* source, size_t bytes,
                     aclrtMemcpyKind) {
  if (bytes == 0) return ACL_SUCCESS;
  return CopyNow({{target, capacity, source, bytes, bytes}});
}

aclError aclrtMemcpyAsync(void* target, size_t capacity, const void* source, size_t bytes,
                          aclrtMemcpyKind kind, aclrtStream stream) {
  if (bytes == 0) return ACL_SUCCESS;
  if (kind == ACL_MEMCPY_HOST_TO_HOST) return ACL_ERROR_RT_FEATURE_NOT_SUPPORT;
  return CopyInStream({{target, capacity, source, bytes, bytes}}, stream);
}

aclError aclrtMemcpy2d(void* target, size_t target_pitch, const void* source, size_t source_pitch,
                       size_t width, size_t height, aclrtMemcpyKind) {
  if (width > std::min(target_pitch, source_pitch)) return ACL_ERROR_INVALID_PARAM;
  if (IsOnDevice(target) && IsOnDevice(source)) return ACL_ERROR_RT_FEATURE_NOT_SUPPORT;
  return CopyNow({{target, target_pitch, source, source_pitch, width, height}});
}

aclError aclrtMemcpy2dAsync(void* target, size_t target_pitch, const void* source,
                            size_t source_pitch, size_t width, size_t height, aclrtMemcpyKind,
                            aclrtStream stream) {
  if (width > std::min(target_pitch, source_pitch)) return ACL_ERROR_INVALID_PARAM;
  return CopyInStream({{target, target_pitch, source, source_pitch, width, height}}, stream);
}

aclError aclrtMemcpyBatch(void** targets, size_t* capacities, void** sources, size_t* sizes,
                          size_t count, aclrtMemcpyBatchAttr*, size_t*, size_t, size_t* failed) {
  return CopyNow(Batch(targets, capacities, sources, sizes, count, failed));
}

aclError aclrtMemcpyBatchAsync(void** targets, size_t* capacities, void** sources, size_t* sizes,
                               size_t count, aclrtMemcpyBatchAttr*, size_t*, size_t, size_t* failed,
                               aclrtStream stream) {
  return CopyInStream(Batch(targets, capacities, sources, sizes, count, failed), stream);
}

aclError aclrtMemset(void* target, size_t capacity, int32_t value, size_t bytes) {
  return Fill<char>{target, capacity, static_cast<char>(value), bytes}.Now();
}

aclError aclrtMemsetAsync(void* target, size_t capacity, int32_t value, size_t bytes,
                          aclrtStream stream) {
  return Fill<char>{target, capacity, static_cast<char>(value), bytes}.In(stream);
}

aclError aclrtMemsetD32(void* target, size_t capacity, uint32_t value, size_t words) {
  return Fill<uint32_t>{target, capacity, value, words}.Now();
}

aclError aclrtMemsetD32Async(void* target, size_t capacity, uint32_t value, size_t words,
                             aclrtStream stream) {
  return Fill<uint32_t>{target, capacity, value, words}.In(stream);
}
