#include "simulator/core/memory/lens.h"

#include <cstring>

namespace npusan::simulator {
namespace {

const void* At(uint64_t address) { return reinterpret_cast<const void*>(address); }

}  // namespace

const Granule& Lens::Seen(uint64_t granule) {
  const auto [entry, is_new] = seen_.try_emplace(granule);
  if (is_new) std::memcpy(entry->second.data(), At(granule), kGranuleBytes);
  return entry->second;
}

Granule& Lens::Supposed(uint64_t granule) {
  const auto [entry, is_new] = supposed_.try_emplace(granule);
  if (is_new) {
    entry->second = Seen(granule);
    if (supposition_ != nullptr) (*supposition_)(granule, entry->second);
  }
  return entry->second;
}

void Lens::Read(Range range, std::byte* out) {
  ForEachGranule(range, [&](uint64_t granule, Range part) {
    const Granule& bytes = in_trial_ ? Supposed(granule) : Seen(granule);
    std::memcpy(out + (part.begin - range.begin), &bytes[part.begin - granule], part.size());
  });
}

void Lens::Write(Range range, const std::byte* data) {
  ForEachGranule(range, [&](uint64_t granule, Range part) {
    std::memcpy(&Supposed(granule)[part.begin - granule], data + (part.begin - range.begin),
                part.size());
  });
}

bool Lens::HasChanged() const {
  return std::ranges::any_of(seen_, [](const auto& entry) {
    return std::memcmp(entry.second.data(), At(entry.first), kGranuleBytes) != 0;
  });
}

void Lens::Update(const Box& written) {
  if (seen_.empty()) return;
  if (written.bytes() > kMostPolledBytes) return Clear();
  written.ForEachRun([&](uint64_t address, uint64_t bytes) {
    ForEachGranule({address, address + bytes}, [&](uint64_t granule, Range part) {
      const auto seen = seen_.find(granule);
      if (seen == seen_.end()) return;
      std::memcpy(&seen->second[part.begin - granule], At(part.begin), part.size());
    });
  });
}

void Lens::Suppose(const Supposition* supposition) {
  supposed_.clear();
  supposition_ = supposition;
}

}  // namespace npusan::simulator
