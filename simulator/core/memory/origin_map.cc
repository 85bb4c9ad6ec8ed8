#include "simulator/core/memory/origin_map.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace npusan::simulator {

bool ChecksNan() {
  static const bool checks = [] {
    const char* value = std::getenv("NPUSAN_CHECK_NAN");
    return value != nullptr && *value != 0 && std::string_view(value) != "0";
  }();
  return checks;
}

void NoteHostCopy(const void* target, const void* source, size_t bytes) {
  if (!ChecksNan()) return;
  const auto from = reinterpret_cast<uint64_t>(source), to = reinterpret_cast<uint64_t>(target);
  OriginMap::OfGlobalMemory().Copy(to, {from, from + bytes});
}

void NoteHostFill(const void* target, size_t bytes) {
  const auto to = reinterpret_cast<uint64_t>(target);
  if (ChecksNan()) OriginMap::OfGlobalMemory().Clear({to, to + bytes});
}

OriginMap& OriginMap::OfGlobalMemory() {
  // Never destroyed, because a kernel may still run when the program exits.
  static auto* const map = new OriginMap;
  return *map;
}

template <typename Pages, typename Visit>
void OriginMap::ForEach(Pages& pages, Range range, Visit visit) {
  for (auto page = pages.lower_bound(range.begin / kPageBytes * kPageBytes);
       page != pages.end() && page->first < range.end; ++page) {
    const uint64_t end = std::min(range.end, page->first + kPageBytes);
    for (uint64_t address = std::max(range.begin, page->first) | 1; address < end; address += 2) {
      visit(address, page->second[address % kPageBytes / 2]);
    }
  }
}

void OriginMap::Set(uint64_t address, Origin origin) {
  if (!origin || address % 2 == 0) return;
  pages_[address / kPageBytes * kPageBytes][address % kPageBytes / 2] = origin;
}

void OriginMap::Read(uint64_t address, std::span<Origin> origins) const {
  const std::lock_guard lock(mutex_);
  ForEach(pages_, {address, address + origins.size()},
          [&](uint64_t at, Origin origin) { origins[at - address] = origin; });
}

void OriginMap::Write(uint64_t address, std::span<const Origin> origins) {
  const std::lock_guard lock(mutex_);
  Clear({address, address + origins.size()});
  for (size_t i = 0; i < origins.size(); ++i) Set(address + i, origins[i]);
}

void OriginMap::Clear(Range range) {
  const std::lock_guard lock(mutex_);
  if (const uint64_t last = range.end / kPageBytes * kPageBytes; range.begin < last) {
    pages_.erase(pages_.lower_bound(range.begin), pages_.lower_bound(last));
  }
  ForEach(pages_, range, [](uint64_t, Origin& origin) { origin = {}; });
}

void OriginMap::Copy(uint64_t target, Range source) {
  const std::lock_guard lock(mutex_);
  std::vector<std::pair<uint64_t, Origin>> found;
  ForEach(pages_, source, [&](uint64_t at, Origin origin) {
    if (origin) found.emplace_back(at - source.begin, origin);
  });
  Clear({target, target + source.size()});
  for (const auto& [offset, origin] : found) Set(target + offset, origin);
}

}  // namespace npusan::simulator
