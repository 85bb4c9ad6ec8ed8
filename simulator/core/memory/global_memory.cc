#include "simulator/core/memory/global_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <mutex>

#include "common/geometry/multiples.h"
#include "simulator/core/memory/origin_map.h"

namespace npusan::simulator {
namespace {

constexpr uint64_t kPreferredBase = 0x124000000000;  // Where a real device's blocks lie.
constexpr uint64_t kLargestArena = uint64_t{1} << 42;
constexpr uint64_t kLargestBlock = uint64_t{64} << 30;  // The memory of an Ascend 910B1.
constexpr uint64_t kMostLingering = 64 << 20;
constexpr uint64_t kLeastGap = 64 << 10;
constexpr uint64_t kHugePage = 2 << 20;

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

// The last of the ranges, given as ends by start, that overlaps `wanted`. Empty if none does.
Range Overlap(const std::map<uint64_t, uint64_t>& ends, Range wanted) {
  auto found = ends.lower_bound(wanted.end);
  if (found == ends.begin()) return {};
  --found;
  if (found->second <= wanted.begin) return {};
  return {found->first, found->second};
}

bool Remap(Range range, int flags, int file, uint64_t offset) {
  return mmap(reinterpret_cast<void*>(range.begin), range.end - range.begin, PROT_READ | PROT_WRITE,
              MAP_FIXED | flags, file, static_cast<off_t>(offset)) != MAP_FAILED;
}

}  // namespace

GlobalMemory::GlobalMemory() : arena_(ReserveArena()), next_(arena_.begin) {}

uint64_t GlobalMemory::FindRoom(uint64_t bytes) {
  const uint64_t gap = RoundUp(bytes, kLeastGap);
  for (int wraps = 0; wraps < 2;) {
    const Range wanted{next_, next_ + 3 * gap};
    if (!arena_.Contains(wanted)) {
      next_ = arena_.begin;
      ++wraps;
      continue;
    }
    const uint64_t taken_to =
        std::max(Overlap(ends_, wanted).end, Overlap(reserved_ends_, wanted).end);
    next_ = taken_to != 0 ? RoundUp(taken_to, kLeastGap) : wanted.end;
    if (taken_to == 0) return wanted.begin + gap;
  }
  return 0;
}

void GlobalMemory::Clear(Range range) {
  if (in_files_.erase(range.begin) != 0) {
    Remap(range, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  } else if (InArena(range.begin)) {
    madvise(reinterpret_cast<void*>(range.begin), RoundUp(range.end - range.begin, getpagesize()),
            MADV_DONTNEED);
  }
  if (ChecksNan()) OriginMap::OfGlobalMemory().Clear(range);
  ends_.erase(range.begin);
}

void* GlobalMemory::Allocate(uint64_t bytes) {
  const std::unique_lock lock(mutex_);
  const uint64_t base = bytes > kLargestBlock ? 0 : FindRoom(bytes);
  if (base == 0) return nullptr;
  ends_[base] = base + bytes;
  if (bytes >= 2 * kHugePage) {
    madvise(reinterpret_cast<void*>(base), RoundUp(bytes, kLeastGap), MADV_HUGEPAGE);
  }
  return reinterpret_cast<void*>(base);
}

bool GlobalMemory::Free(void* block) {
  const std::unique_lock lock(mutex_);
  const auto found = ends_.find(reinterpret_cast<uint64_t>(block));
  if (found == ends_.end() || !InArena(found->first) ||
      !Overlap(reserved_ends_, {found->first, found->second}).empty()) {
    return false;
  }
  if (!lingering_.insert(found->first).second) return false;
  const Range freed{found->first, found->second};
  freed.size() > kMostLingering ? lingering_order_.push_front(freed)
                                : lingering_order_.push_back(freed);
  for (lingering_bytes_ += RoundUp(freed.size(), kLeastGap); lingering_bytes_ > kMostLingering;
       lingering_order_.pop_front()) {
    const Range oldest = lingering_order_.front();
    lingering_bytes_ -= RoundUp(oldest.size(), kLeastGap);
    lingering_.erase(oldest.begin);
    Clear(oldest);
  }
  return true;
}

void GlobalMemory::Map(Range host) {
  const std::unique_lock lock(mutex_);
  ends_[host.begin] = host.end;
}

void* GlobalMemory::Reserve(uint64_t bytes) {
  const std::unique_lock lock(mutex_);
  const uint64_t room = bytes > kLargestArena ? 0 : FindRoom(bytes + kHugePage);
  if (room == 0) return nullptr;
  const uint64_t base = RoundUp(room, kHugePage);
  reserved_ends_[base] = base + bytes;
  return reinterpret_cast<void*>(base);
}

bool GlobalMemory::Release(void* reservation) {
  const std::unique_lock lock(mutex_);
  const auto found = reserved_ends_.find(reinterpret_cast<uint64_t>(reservation));
  if (found == reserved_ends_.end() || !Overlap(ends_, {found->first, found->second}).empty()) {
    return false;
  }
  reserved_ends_.erase(found);
  return true;
}

bool GlobalMemory::MapFile(Range range, int file, uint64_t offset) {
  const std::unique_lock lock(mutex_);
  if (range.empty() || !Overlap(reserved_ends_, range).Contains(range) ||
      !Overlap(ends_, range).empty() || !Remap(range, MAP_SHARED, file, offset)) {
    return false;
  }
  ends_[range.begin] = range.end;
  in_files_.insert(range.begin);
  return true;
}

bool GlobalMemory::Unmap(uint64_t address) {
  const std::unique_lock lock(mutex_);
  const auto found = ends_.find(address);
  if (found == ends_.end()) return false;
  const Range range{address, found->second};
  if (InArena(address) && Overlap(reserved_ends_, range).empty()) return false;
  Clear(range);
  return true;
}

bool GlobalMemory::MoveToFile(Range block, int file) {
  const std::unique_lock lock(mutex_);
  for (uint64_t at = block.begin; at < block.end;) {
    const ssize_t written = pwrite(file, reinterpret_cast<void*>(at), block.end - at,
                                   static_cast<off_t>(at - block.begin));
    if (written <= 0) return false;
    at += written;
  }
  in_files_.insert(block.begin);
  return Remap(block, MAP_SHARED, file, 0);
}

void GlobalMemory::Zero(Range range) {
  const auto fill = [](uint64_t begin, uint64_t end) {
    std::memset(reinterpret_cast<void*>(begin), 0, end - begin);
  };
  const Range pages{RoundUp(range.begin, kHugePage), range.end / kHugePage * kHugePage};
  if (pages.empty() || !InArena(range.begin) || MayHaveAliases(Find(range.begin)) ||
      madvise(reinterpret_cast<void*>(pages.begin), pages.size(), MADV_DONTNEED) != 0) {
    return fill(range.begin, range.end);
  }
  fill(range.begin, pages.begin);
  fill(pages.end, range.end);
}

bool GlobalMemory::MayHaveAliases(Range block) const {
  const std::shared_lock lock(mutex_);
  return in_files_.contains(block.begin);
}

Range GlobalMemory::Find(uint64_t address) const {
  const std::shared_lock lock(mutex_);
  auto last = ends_.upper_bound(address);
  if (last == ends_.begin()) return {};
  --last;
  if (last->second <= address) return {};
  auto first = last;
  while (first != ends_.begin() && std::prev(first)->second == first->first) --first;
  while (std::next(last) != ends_.end() && std::next(last)->first == last->second) ++last;
  return {first->first, last->second};
}

}  // namespace npusan::simulator
