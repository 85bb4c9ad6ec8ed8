#include "simulator/core/global_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "common/isa/footprint_builder.h"

namespace npusan::simulator {
namespace {

constexpr uint64_t kPreferredBase = 0x124000000000;  // Where a real device's blocks lie.
constexpr uint64_t kLargestArena = uint64_t{1} << 42;
constexpr uint64_t kLargestBlock = uint64_t{64} << 30;  // The memory of an Ascend 910B1.
constexpr uint64_t kLeastGap = 64 << 10;

Range ReserveArena() {
  for (uint64_t bytes = kLargestArena; bytes > kLeastGap; bytes /= 2) {
    void* base = mmap(reinterpret_cast<void*>(kPreferredBase), bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (base == MAP_FAILED) continue;
    madvise(base, bytes, MADV_DONTDUMP);
    return {reinterpret_cast<uint64_t>(base), reinterpret_cast<uint64_t>(base) + bytes};
  }
  return {};
}

}  // namespace

GlobalMemory::GlobalMemory() : arena_(ReserveArena()), next_(arena_.begin) {}

void* GlobalMemory::Allocate(uint64_t bytes) {
  if (bytes > kLargestBlock) return nullptr;
  const uint64_t gap = RoundUp(bytes, kLeastGap);
  const std::unique_lock lock(mutex_);
  for (int wraps = 0; wraps < 2;) {
    const Range wanted{next_, next_ + 3 * gap};
    if (!arena_.Contains(wanted)) {
      next_ = arena_.begin;
      ++wraps;
      continue;
    }
    const auto after = ends_.lower_bound(wanted.end);
    if (after != ends_.begin() && std::prev(after)->second > wanted.begin) {
      next_ = RoundUp(std::prev(after)->second, kLeastGap);
      continue;
    }
    const uint64_t base = wanted.begin + gap;
    next_ = wanted.end;
    ends_[base] = base + bytes;
    constexpr uint64_t kHugePage = 2 << 20;
    if (bytes >= 2 * kHugePage) madvise(reinterpret_cast<void*>(base), gap, MADV_HUGEPAGE);
    return reinterpret_cast<void*>(base);
  }
  return nullptr;
}

bool GlobalMemory::Free(void* block) {
  const std::unique_lock lock(mutex_);
  const auto found = ends_.find(reinterpret_cast<uint64_t>(block));
  if (found == ends_.end() || !InArena(found->first)) return false;
  madvise(block, RoundUp(found->second - found->first, getpagesize()), MADV_DONTNEED);
  ends_.erase(found);
  return true;
}

void GlobalMemory::Map(Range host) {
  const std::unique_lock lock(mutex_);
  ends_[host.begin] = host.end;
}

Range GlobalMemory::Find(uint64_t address) const {
  const std::shared_lock lock(mutex_);
  auto found = ends_.upper_bound(address);
  if (found == ends_.begin() || (--found)->second <= address) return {};
  return {found->first, found->second};
}

}  // namespace npusan::simulator
