#include "analyzer/replay/simt/simt_order.h"

#include <algorithm>

namespace npusan {

const SimtFlag* SimtFlags::Before(uint64_t address, uint32_t writes) const {
  if (writes == 0) {
    const auto flag = latest.find(address);
    return flag != latest.end() ? &flag->second : nullptr;
  }
  const auto past = earlier.find(address);
  if (past == earlier.end() || writes > past->second.size()) return nullptr;
  return &past->second[past->second.size() - writes];
}

void ThreadOrder::Holdings::Join(const Holdings& other) {
  const bool are_alike = known.IsSameAs(published) && other.known.IsSameAs(other.published);
  known.Join(other.known);
  if (are_alike) {
    published = known;
  } else {
    published.Join(other.published);
  }
}

void ThreadOrder::Start(uint32_t block, uint32_t threads, uint32_t time) {
  block_ = block;
  size_ = threads;
  time_ = barrier_ = time;
  warps_.assign((threads + kWarpSize - 1) / kWarpSize, {});
  all_ = {};
  threads_.clear();
}

void ThreadOrder::Barrier() {
  barrier_ = time_;
  // Neighbours hold nearly the same, so they are joined first.
  for (size_t first = 0; first < threads_.size(); first += kWarpSize) {
    Holdings warp;
    for (size_t i = first; i < std::min(first + kWarpSize, threads_.size()); ++i) {
      warp.Join(threads_[i]);
    }
    all_.Join(warp);
  }
  threads_.clear();
}

void ThreadOrder::Meet(uint32_t warp, uint32_t lanes) {
  Warp& own = warps_[warp];
  if (lanes == LanesOfWarp(warp, size_)) {
    own.met = time_;
  } else {
    own.seen.resize(kWarpSize);
    LaneTimes joined{};
    ForEachLane(lanes, [&](uint32_t lane) {
      for (uint32_t i = 0; i < kWarpSize; ++i) joined[i] = std::max(joined[i], own.seen[lane][i]);
      joined[lane] = time_;
    });
    ForEachLane(lanes, [&](uint32_t lane) { own.seen[lane] = joined; });
  }
  if (threads_.empty()) return;
  Holdings* const first = &threads_[warp * kWarpSize];
  Holdings joined;
  ForEachLane(lanes, [&](uint32_t lane) { joined.Join(first[lane]); });
  ForEachLane(lanes, [&](uint32_t lane) { first[lane] = joined; });
}

void ThreadOrder::Fence(uint32_t warp, uint32_t lanes, bool for_device) {
  Warp& own = warps_[warp];
  own.fenced |= lanes;
  KnownAccesses common = all_.known;
  if (barrier_ != 0) common.Join(KnownAccesses::OfBlock(block_, barrier_));
  ForEachLane(lanes, [&](uint32_t lane) {
    LaneTimes times = own.seen.empty() ? LaneTimes{} : own.seen[lane];
    for (uint32_t& time : times) time = std::max(time, own.met);
    times[lane] = time_;
    Holdings& thread = HoldingsOf(warp * kWarpSize + lane);
    thread.known.Join(common);
    thread.known.Join(KnownAccesses::OfWarp(block_, warp, times));
    if (for_device) thread.published = thread.known;
  });
}

Strength ThreadOrder::StrengthOf(const WarpAccess& access, uint32_t lane) const {
  const uint64_t traits = access.form.traits, warp = access.form.warp;
  const bool is_volatile = (traits & kVolatile) != 0;
  if (access.kind == AccessKind::kAtomic) {
    return (traits & kBlind) != 0 ? Strength::kBlindAtomic : Strength::kAtomic;
  }
  if (access.kind == AccessKind::kRead) {
    return !is_volatile               ? Strength::kRead
           : (traits & kPolling) != 0 ? Strength::kPoll
                                      : Strength::kVolatileRead;
  }
  if ((warps_[warp].fenced >> lane & 1) != 0) return Strength::kFlagWrite;
  if (!is_volatile) return Strength::kWrite;
  const bool has_news = !all_.known.empty() ||
                        (!threads_.empty() && !threads_[warp * kWarpSize + lane].known.empty());
  return has_news ? Strength::kFlagWrite : Strength::kVolatileWrite;
}

void ThreadOrder::Synchronize(uint32_t thread, Strength strength, SimtFlags& flags,
                              uint64_t address, uint32_t unseen) {
  const bool is_atomic = strength >= Strength::kAtomic;
  if (strength >= Strength::kVolatileWrite && !flags.earlier.empty()) {
    if (const auto past = flags.earlier.find(address); past != flags.earlier.end()) {
      const SimtFlag* flag = flags.Before(address, 0);
      past->second.push_back(flag != nullptr ? *flag : SimtFlag());
      if (past->second.size() > kMostUnseenWrites) past->second.pop_front();
    }
  }
  if (strength >= Strength::kWrite && !is_atomic) {
    warps_[thread / kWarpSize].fenced &= ~(1U << thread % kWarpSize);
    if (!flags.latest.empty()) flags.latest.erase(address);
    if (strength != Strength::kFlagWrite) return;
  }
  // What is learned here need not go back into the flag.
  Holdings given = strength >= Strength::kFlagWrite ? all_ : Holdings();
  if (strength >= Strength::kFlagWrite && !threads_.empty()) given.Join(threads_[thread]);
  if (strength != Strength::kFlagWrite && strength != Strength::kBlindAtomic) {
    if (const SimtFlag* flag = flags.Before(address, unseen)) {
      Holdings& own = HoldingsOf(thread);
      own.Join({flag->for_all, flag->for_all});
      const auto& for_block = flag->for_block;
      if (const auto near = for_block.find(block_); near != for_block.end()) {
        own.known.Join(near->second);
      }
    }
  }
  if (given.known.empty()) return;
  SimtFlag& flag = flags.latest[address];
  flag.for_all.Join(given.published);
  if (!given.known.IsSameAs(given.published)) flag.for_block[block_].Join(given.known);
}

}  // namespace npusan
