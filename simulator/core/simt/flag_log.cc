#include "simulator/core/simt/flag_log.h"

#include <algorithm>

#include "common/isa/simt_forms.h"

namespace npusan::simulator {
namespace {

// To forget a write is safe, since all blocks then see it.
constexpr size_t kMostFlags = 1 << 16;

}  // namespace

void FlagLog::Add(const Flag& flag, uint64_t before, uint32_t block) {
  if (flags_.size() == kMostFlags) {
    flags_.clear();
    forgotten_ = time_;
  }
  History& history = flags_.try_emplace(flag.host, History{flag.bytes, forgotten_}).first->second;
  std::vector<Write>& writes = history.writes;
  if (history.bytes != flag.bytes) history = {flag.bytes, time_};
  if (writes.size() == kMostUnseenWrites) {
    const auto kept = writes.begin() + kMostUnseenWrites / 2;
    history.forgotten = kept[-1].time;
    writes.erase(writes.begin(), kept);
  }
  writes.push_back({++time_, before, block});
}

std::span<const FlagLog::Write> FlagLog::ReadOldest(const Flag& flag, Reader& reader) const {
  const auto found = flags_.find(flag.host);
  if (found == flags_.end() || found->second.bytes != flag.bytes || flag.bytes > sizeof(uint64_t)) {
    ReadLatest(flag, reader);
    return {};
  }
  const std::vector<Write>& writes = found->second.writes;
  const auto seen = std::find_if(writes.rbegin(), writes.rend(), [&](const Write& write) {
    // Another block's write to UB is from before this block had that storage.
    return write.time <= reader.horizon || (flag.is_in_ub && write.block != reader.block);
  });
  reader.horizon =
      std::max(reader.horizon, seen != writes.rend() ? seen->time : found->second.forgotten);
  return {seen.base(), writes.end()};
}

void FlagLog::ReadLatest(const Flag& flag, Reader& reader) const {
  const auto found = flags_.find(flag.host);
  reader.horizon = std::max(reader.horizon,
                            found != flags_.end() ? found->second.writes.back().time : forgotten_);
}

}  // namespace npusan::simulator
