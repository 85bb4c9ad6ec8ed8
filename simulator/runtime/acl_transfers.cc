// AscendCL calls that copy and fill memory.
#include <cstring>

#include "simulator/core/memory/origin_map.h"
#include "simulator/runtime/runtime.h"

using npusan::Range;
using npusan::simulator::AddressOf;
using npusan::simulator::ProfiledCall;
using npusan::simulator::Runtime;
using npusan::simulator::Stream;
using npusan::simulator::Submit;

namespace {

// How much of a transfer can be carried out. What lies outside a device block is skipped.
size_t Reachable(const void* pointer, size_t bytes) {
  const auto& memory = Runtime::Get().memory;
  if (!memory.InArena(AddressOf(pointer))) return bytes;
  const Range block = memory.Find(AddressOf(pointer));
  return block.empty() ? 0 : std::min(bytes, block.end - AddressOf(pointer));
}

bool IsPageable(const void* pointer) {
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  const auto after = runtime.pinned_ends.upper_bound(AddressOf(pointer));
  return !runtime.memory.InArena(AddressOf(pointer)) &&
         (after == runtime.pinned_ends.begin() || std::prev(after)->second <= AddressOf(pointer));
}

// Rows of bytes. A plain copy has one, which its pitches bound.
struct Copy {
  void* target;
  size_t target_pitch;
  const void* source;
  size_t source_pitch;
  size_t width;
  size_t height = 1;

  bool sound() const {
    return target != nullptr && source != nullptr && width <= target_pitch && width <= source_pitch;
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
      std::memmove(target, source, bytes);
      npusan::simulator::NoteHostCopy(target, source, bytes);
    }
  }
  return ACL_SUCCESS;
}

aclError CopyNow(const Copies& copies) {
  if (!std::ranges::all_of(copies, &Copy::sound)) return ACL_ERROR_INVALID_PARAM;
  return Runtime::Get().CaptureForbidsTransfers() ? ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT
                                                  : Run(copies);
}

aclError CopyInStream(const Copies& copies, aclrtStream handle) {
  if (!std::ranges::all_of(copies, &Copy::sound)) return ACL_ERROR_INVALID_PARAM;
  const ProfiledCall profiled(ProfiledCall::kCopy, npusan::abi::profile::kCopy);
  const bool waits = std::ranges::any_of(
      copies, [](const Copy& copy) { return IsPageable(copy.target) || IsPageable(copy.source); });
  return Runtime::WithStream(handle, [&](Stream& stream, auto& lock) {
    if (waits && stream.graph != nullptr) return ACL_ERROR_RT_STREAM_CAPTURED;
    stream.Submit({[copies](auto&) { return Run(copies); }});
    return waits ? Runtime::Get().Synchronize(lock, stream) : ACL_SUCCESS;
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
  const auto unsound = std::ranges::find_if_not(copies, &Copy::sound);
  if (failed != nullptr) *failed = unsound == copies.end() ? SIZE_MAX : unsound - copies.begin();
  return copies;
}

template <typename Element>
struct Fill {
  void* target;
  size_t capacity;
  Element value;
  size_t count;

  bool sound() const { return target != nullptr && count <= capacity / sizeof value; }

  aclError Run() const {
    const size_t bytes = Reachable(target, count * sizeof value) / sizeof value * sizeof value;
    if (value == 0) {
      Runtime::Get().memory.Zero({AddressOf(target), AddressOf(target) + bytes});
    } else {
      std::fill_n(static_cast<Element*>(target), bytes / sizeof value, value);
    }
    npusan::simulator::NoteHostFill(target, bytes);
    return ACL_SUCCESS;
  }
  aclError Now() const {
    if (!sound()) return ACL_ERROR_INVALID_PARAM;
    return Runtime::Get().CaptureForbidsTransfers() ? ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT : Run();
  }
  aclError In(aclrtStream stream) const {
    return sound() ? Submit(stream, {[*this](auto&) { return Run(); }}) : ACL_ERROR_INVALID_PARAM;
  }
};

}  // namespace

aclError aclrtMemcpy(void* target, size_t capacity, const void* source, size_t bytes,
                     aclrtMemcpyKind) {
  return CopyNow({{target, capacity, source, bytes, bytes}});
}

aclError aclrtMemcpyAsync(void* target, size_t capacity, const void* source, size_t bytes,
                          aclrtMemcpyKind, aclrtStream stream) {
  return CopyInStream({{target, capacity, source, bytes, bytes}}, stream);
}

aclError aclrtMemcpy2d(void* target, size_t target_pitch, const void* source, size_t source_pitch,
                       size_t width, size_t height, aclrtMemcpyKind) {
  return CopyNow({{target, target_pitch, source, source_pitch, width, height}});
}

aclError aclrtMemcpy2dAsync(void* target, size_t target_pitch, const void* source,
                            size_t source_pitch, size_t width, size_t height, aclrtMemcpyKind,
                            aclrtStream stream) {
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
