#include "simulator/core/polls/write_log.h"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "simulator/core/numbers/numbers.h"

namespace npusan::simulator {
namespace {

constexpr size_t kMostBytes = 256 << 20;
constexpr size_t kMostFound = 1 << 14;

// A write's share of one granule.
struct Share {
  Share(const WriteLog::Write& write, uint64_t granule) {
    const size_t half = write.contents.size() / 2;
    size_t offset = 0;
    write.extent.ForEachRun([&](uint64_t address, uint64_t bytes) {
      const uint64_t end = std::min(address + bytes, granule + kGranuleBytes);
      for (uint64_t at = std::max(address, granule); at < end; ++at) {
        mask |= 1U << (at - granule);
        if (half == 0) continue;
        before[at - granule] = static_cast<std::byte>(write.contents[offset + at - address]);
        after[at - granule] = static_cast<std::byte>(write.contents[half + offset + at - address]);
      }
      offset += bytes;
    });
  }

  uint32_t mask = 0;
  Granule before{}, after{};
};

template <typename Number>
Granule WithoutSum(Type type, const Granule& bytes, const Share& sum) {
  std::vector<Number> now, before, after;
  Unpack(type, bytes, now);
  Unpack(type, sum.before, before);
  Unpack(type, sum.after, after);
  for (size_t i = 0; i < now.size(); ++i) now[i] -= after[i] - before[i];
  std::vector<std::byte> packed;
  Pack(type, now, packed);
  Granule result{};
  std::ranges::copy(packed, result.begin());
  return result;
}

}  // namespace

void WriteLog::Write::Capture() {
  if (extent.bytes() > kMostKeptBytes) return;
  extent.ForEachRun([this](uint64_t address, uint64_t bytes) {
    contents.append(reinterpret_cast<const char*>(address), bytes);
  });
}

void WriteLog::Add(Write write) {
  bytes_ += write.bytes_held();
  writes_.push_back(std::move(write));
  if (bytes_ < kMostBytes) return;
  for (; bytes_ > kMostBytes / 2; writes_.pop_front(), ++first_) {
    bytes_ -= writes_.front().bytes_held();
  }
  listed_ = first_;
  cells_ = {};
}

void WriteLog::List() {
  for (; listed_ < size(); ++listed_) {
    const Range hull = (*this)[listed_].extent.hull();
    int level = 0;
    while (level < kLevels && hull.size() > uint64_t{1} << CellBits(level)) ++level;
    if (hull.empty() || level == kLevels) continue;
    const int bits = CellBits(level);
    for (uint64_t cell = hull.begin >> bits; cell <= (hull.end - 1) >> bits; ++cell) {
      cells_[level][cell].push_back(listed_);
    }
  }
}

std::vector<size_t> WriteLog::Find(const Box& extent, size_t oldest) {
  List();
  std::vector<size_t> found;
  extent.ForEachRun([&](uint64_t address, uint64_t bytes) {
    for (int level = 0; level < kLevels; ++level) {
      if (cells_[level].empty()) continue;
      const int bits = CellBits(level);
      for (uint64_t cell = address >> bits; cell <= (address + bytes - 1) >> bits; ++cell) {
        const auto listed = cells_[level].find(cell);
        if (listed == cells_[level].end()) continue;
        for (const size_t index :
             std::views::reverse(listed->second) | std::views::take(kMostFound)) {
          if (index < oldest) break;
          if (Overlap((*this)[index].extent, {address, bytes})) found.push_back(index);
        }
      }
    }
  });
  std::ranges::sort(found, std::greater());
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

void WriteLog::Undo(uint64_t granule, Granule& bytes, size_t oldest,
                    const std::function<bool(size_t)>& hidden) {
  uint32_t settled = 0;  // By a later plain write that stays.
  for (const size_t index : Find({granule, kGranuleBytes}, oldest)) {
    const Write& write = (*this)[index];
    Share share(write, granule);
    if (!hidden(index)) {
      settled |= write.atomic ? 0 : share.mask;
      continue;
    }
    if (write.contents.empty()) {
      // All that is known is that flags mostly start as zeros, or are cleared to them.
      if (bytes == Granule{}) share.before.fill(std::byte{1});
    } else if (write.added != Type::kNone) {
      share.before = (IsFloat(write.added) ? WithoutSum<float> : WithoutSum<int64_t>)(write.added,
                                                                                      bytes, share);
    }
    for (uint32_t i = 0; i < kGranuleBytes; ++i) {
      if (((share.mask & ~settled) >> i & 1) != 0) bytes[i] = share.before[i];
    }
  }
}

bool WriteLog::Explains(Range part, const Granule& bytes) {
  const uint64_t granule = part.begin / kGranuleBytes * kGranuleBytes;
  auto open = static_cast<uint32_t>(((uint64_t{1} << part.size()) - 1) << (part.begin - granule));
  Granule earlier = bytes;  // Ahead of the atomic updates that have been passed.
  const std::vector<size_t> found = Find(Box::Of(part));
  for (const size_t index : found) {
    const Write& write = (*this)[index];
    const Share share(write, granule);
    for (uint32_t i = 0; i < kGranuleBytes; ++i) {
      if (((share.mask & open) >> i & 1) == 0) continue;
      // A long write is taken to clear flags, and to carry none.
      if (earlier[i] != share.after[i]) return false;
      earlier[i] = share.before[i];
    }
    open &= write.atomic ? ~0U : ~share.mask;
    if (open == 0) return true;
  }
  for (uint32_t i = 0; i < kGranuleBytes; ++i) {
    if ((open >> i & 1) != 0 && earlier[i] != std::byte{0}) return false;
  }
  return !found.empty();
}

InstructionId WriteLog::LastOfLine(size_t index) const {
  const Write& seen = (*this)[index];
  const auto line = cells_[0].find(seen.extent.base / kCacheLineBytes);
  if (seen.cache_epoch == 0 || line == cells_[0].end()) return seen.id;
  for (const size_t later : std::views::reverse(line->second)) {
    if (later <= index) break;
    const Write& write = (*this)[later];
    if (write.id.core == seen.id.core && write.cache_epoch == seen.cache_epoch) return write.id;
  }
  return seen.id;
}

}  // namespace npusan::simulator
