// What a SIMT thread's calls into the simulator do.
#include <algorithm>
#include <atomic>
#include <cstring>

#include "common/isa/scramble.h"
#include "simulator/core/simt/simt_block.h"

namespace npusan::simulator {
namespace {

// A thread gives way after this many steps, so that its warp's records stay in the cache.
constexpr size_t kMostSteps = 512;
constexpr uint32_t kMostOldReads = 64;

Space SpaceOf(uint64_t address) {
  return address - abi::kUbWindow < abi::kUbWindowBytes ? Space::kUb : Space::kGm;
}

uint64_t Load(const void* host, uint64_t bytes) {
  uint64_t value = 0;
  if (bytes == 4) {
    std::memcpy(&value, host, 4);
  } else {
    std::memcpy(&value, host, std::min<uint64_t>(bytes, sizeof value));
  }
  return value;
}

// Kernels of other streams run on other threads of the host.
template <typename Word>
bool Replace(void* host, uint64_t old, uint64_t value) {
  auto expected = static_cast<Word>(old);
  return std::atomic_ref(*static_cast<Word*>(host)).compare_exchange_strong(expected, value);
}

bool Replace(void* host, uint64_t bytes, uint64_t old, uint64_t value) {
  if (reinterpret_cast<uint64_t>(host) % bytes != 0 || bytes == 1) {
    std::memcpy(host, &value, bytes);
    return true;
  }
  return bytes == 4   ? Replace<uint32_t>(host, old, value)
         : bytes == 8 ? Replace<uint64_t>(host, old, value)
                      : Replace<uint16_t>(host, old, value);
}

// Whether an atomic leaves any value as it is.
bool OnlyReads(uint32_t flags, uint64_t value, uint64_t compare) {
  using enum abi::Atomic;
  const auto operation = static_cast<abi::Atomic>(flags >> abi::kSimtOperationShift & 0xf);
  if (operation == kCas) return value == compare;
  return value == 0 &&
         (operation == kAdd || operation == kSub || operation == kOr || operation == kXor);
}

}  // namespace

SimtSite& SimtBlock::SiteOf(Op op, uint32_t flags, uint64_t bytes, Space space, const void* frame) {
  std::array<uint64_t, kMostFrames> storage;
  const std::span<const uint64_t> frames = WalkStack(frame, stack(), image_, storage);
  uint64_t hash = bytes << 8 | Index(space);
  for (const uint64_t address : frames) hash = Scramble(hash ^ address << 32);
  auto& [recent_hash, site] = launch_->recent_sites[hash % launch_->recent_sites.size()];
  if (recent_hash != hash || site == nullptr) {
    recent_hash = hash;
    const auto [found, is_new] = launch_->sites.try_emplace(hash);
    if (is_new) found->second = {op, flags, bytes, space, {frames.begin(), frames.end()}};
    site = &found->second;
  }
  return *site;
}

void* SimtBlock::Locate(SimtSite& site, uint64_t address) {
  const uint64_t bytes = site.bytes;
  if (site.space == Space::kUb) {
    const uint64_t slot = (address - abi::kUbWindow) >> kUbSlotBits;
    if (slot < launch_->arrays.size()) {
      const SimtLaunch::Array array = launch_->arrays[slot];
      const uint64_t offset = address - abi::kUbWindow - UbArrayAddress(slot);
      if (offset < array.bytes && bytes <= array.bytes - offset) return &ub_[array.offset + offset];
    }
  } else {
    if (!site.block.Contains(address)) site.block = launch_->global.Find(address);
    if (site.block.Contains(address) && bytes <= site.block.end - address) {
      return reinterpret_cast<void*>(address);
    }
  }
  // Other threads may still hold an earlier result, so none is given up.
  if (nowhere_.empty() || nowhere_.back().size() < bytes)
    nowhere_.emplace_back(std::bit_ceil(bytes));
  std::fill_n(nowhere_.back().begin(), bytes, std::byte{0});
  return nowhere_.back().data();
}

void SimtBlock::AddStep(const SimtSite& site, uint64_t address) {
  thread_->steps.push_back({&site, site.space == Space::kUb ? address - abi::kUbWindow : address});
  thread_->trail += address;
}

// Whether the thread's last turn through its loop was like the one before, and the next would be.
bool SimtBlock::PollsInVain(const SimtSite& site, const void* host, bool changes_nothing) {
  SimtThread::Watch& watch = thread_->watch;
  if (site.bytes > sizeof watch.value || (watch.site != nullptr && watch.site != &site)) {
    return false;
  }
  const SimtThread::Watch now{&site, host, Load(host, site.bytes), thread_->trail};
  const bool in_vain = changes_nothing && watch.site == &site && watch.host == host &&
                       watch.value == now.value && watch.trail == now.trail;
  watch = now;
  return in_vain;
}

// Returns how many writes are later than the value that the poll reads.
uint32_t SimtBlock::ReadOldValue(const FlagLog::Flag& flag) {
  SimtThread& thread = *thread_;
  reader_.horizon = std::max(reader_.horizon, thread.acted);
  auto unseen = launch_->flags->ReadOldest(flag, reader_);
  if (unseen.empty()) return 0;
  // A loop around the polling one may be what waits, so no thread stays behind for long.
  if (std::ranges::count(thread.refused, unseen.front().time) != 0 ||
      ++thread.old_reads % kMostOldReads == 0) {
    reader_.horizon = unseen.front().time;
    unseen = unseen.subspan(1);
    if (unseen.empty()) return 0;
  }
  if (thread.refused.size() == kMostOldReads) thread.refused.clear();
  thread.refused.push_back(unseen.front().time);
  thread.old_value = unseen.front().before;
  return unseen.size();
}

// An atomic that reads an old value changes nothing, and is recorded as a load.
const SimtSite& SimtBlock::SiteOfOldRead(const SimtSite& site, uint32_t unseen) {
  const auto [found, is_new] =
      launch_->sites.try_emplace(Scramble(reinterpret_cast<uint64_t>(&site), unseen), site);
  if (is_new) {
    found->second.op = Op::npusan_simt_load;
    found->second.flags = (site.flags | kVolatile) & ~(0xfU << abi::kSimtOperationShift);
    found->second.unseen = unseen;
  }
  return found->second;
}

// Waits until the thread may make an access whose order matters. A poll in vain gets no record.
// Returns whether it reads the thread's `old_value` instead of memory.
template <typename Test>
bool SimtBlock::StepInOrder(const SimtSite& site, uint64_t address, const void* host,
                            bool only_reads, Test&& changes_nothing) {
  const FlagLog::Flag flag{host, site.bytes, site.space == Space::kUb};
  std::optional<FlagLog>& log = launch_->flags;
  uint32_t unseen = 0;
  const auto in_vain = [&] {
    if (log && only_reads && (site.flags & kPolling) != 0) unseen = ReadOldValue(flag);
    return unseen == 0 && (site.flags & abi::kSimtMayNeverEnd) != 0 &&
           PollsInVain(site, host, changes_nothing());
  };
  SimtThread& thread = *thread_;
  Pause(ThreadState::kRunnable);
  bool is_news = !in_vain();
  if (!is_news) {
    Pause(ThreadState::kSpinning);
    is_news = !in_vain();
  }
  thread.starts_in_order = is_news;
  if (is_news) AddStep(unseen != 0 ? SiteOfOldRead(site, unseen) : site, address);
  if (log && is_news && unseen == 0) {
    if (site.op != Op::npusan_simt_store && (site.flags & kBlind) == 0)
      log->ReadLatest(flag, reader_);
    if (site.op != Op::npusan_simt_load) {
      log->Add(flag, Load(host, site.bytes), reader_.block);
      reader_.acted = thread.acted = log->time();
    }
  }
  if (thread.watch.site == &site) {
    thread.trail = 0;
    ++(is_news ? launch_->progress : launch_->idle_polls);
  }
  return unseen != 0;
}

void* SimtBlock::Access(uint64_t address, uint64_t bytes, uint32_t flags, const void* frame) {
  const bool stores = (flags & abi::kSimtStore) != 0;
  if (IsPrivate(address) || bytes == 0) {
    const bool is_stray = thread_->locals != nullptr && thread_->locals->IsStray(address, bytes);
    return is_stray ? SkipStrayAccess(bytes, stores, frame) : reinterpret_cast<void*>(address);
  }
  SimtSite& site = SiteOf(stores ? Op::npusan_simt_store : Op::npusan_simt_load, flags, bytes,
                          SpaceOf(address), frame);
  SimtThread& thread = *thread_;
  if ((flags & kVolatile) == 0 && !(stores && thread.has_fenced)) {
    if (thread.steps.size() >= kMostSteps) Pause(ThreadState::kRunnable);
    AddStep(site, address);
    return Locate(site, address);
  }
  thread.has_fenced &= !stores;
  void* host = Locate(site, address);
  return StepInOrder(site, address, host, !stores, [] { return true; }) ? &thread.old_value : host;
}

uint64_t SimtBlock::Update(uint64_t address, uint32_t flags, abi::Combine combine, uint64_t value,
                           uint64_t compare, const void* frame) {
  const uint64_t bytes = flags >> abi::kSimtAlignmentShift & 0xff;
  void* host = reinterpret_cast<void*>(address);
  if (!IsPrivate(address)) {
    SimtSite& site = SiteOf(Op::npusan_simt_atomic, flags, bytes, SpaceOf(address), frame);
    host = Locate(site, address);
    const auto changes_nothing = [&] {
      return combine(Load(host, bytes), value, compare) == Load(host, bytes);
    };
    if (StepInOrder(site, address, host, OnlyReads(flags, value, compare), changes_nothing)) {
      return thread_->old_value;
    }
  }
  while (true) {
    const uint64_t old = Load(host, bytes);
    if (Replace(host, bytes, old, combine(old, value, compare))) return old;
  }
}

LocalMemory& SimtBlock::Locals() {
  if (thread_->locals == nullptr) thread_->locals = &launch_->stacks.LocalsOf(stack());
  return *thread_->locals;
}

std::pair<uint32_t, uint32_t> SimtBlock::PrepareNote() {
  if (!thread_->steps.empty()) Pause(ThreadState::kRunnable);
  const uint32_t number = thread_ - threads_.data();
  return {number / kWarpSize, 1U << number % kWarpSize};
}

void SimtBlock::Barrier(const void* frame) {
  AddStep(SiteOf(Op::npusan_simt_barrier, 0, 0, Space::kNone, frame), 0);
  ++at_barrier_;
  Pause(ThreadState::kAtBarrier);
}

void SimtBlock::Fence(abi::Scope scope, const void* frame) {
  const Op op = scope == abi::Scope::kDevice ? Op::npusan_simt_fence : Op::npusan_simt_fence_block;
  if (thread_->steps.size() >= kMostSteps) Pause(ThreadState::kRunnable);
  AddStep(SiteOf(op, 0, Index(scope), Space::kNone, frame), 0);
  thread_->has_fenced = true;
  if (!launch_->flags && launch_->function.image->polls()) launch_->flags.emplace();
  if (launch_->flags) reader_.acted = thread_->acted = launch_->flags->time();
}

uint32_t SimtBlock::Meet(uint32_t members, uint64_t value, const void* frame) {
  SimtThread& thread = *thread_;
  thread.meeting =
      frame == nullptr ? nullptr : &SiteOf(Op::npusan_simt_meet, 0, 0, Space::kNone, frame);
  thread.members = members;
  thread.offered = value;
  Pause(ThreadState::kMeeting);
  return thread.members;
}

}  // namespace npusan::simulator

using npusan::simulator::SimtBlock;

void* __npusan_simt_access(uint64_t address, uint64_t bytes, uint32_t flags) noexcept {
  return SimtBlock::Current().Access(address, bytes, flags, __builtin_frame_address(0));
}

uint64_t __npusan_simt_atomic(uint64_t address, uint32_t flags, npusan::abi::Combine combine,
                              uint64_t value, uint64_t compare) noexcept {
  return SimtBlock::Current().Update(address, flags, combine, value, compare,
                                     __builtin_frame_address(0));
}

void __npusan_simt_barrier() noexcept { SimtBlock::Current().Barrier(__builtin_frame_address(0)); }

void __npusan_simt_fence(npusan::abi::Scope scope) noexcept {
  SimtBlock::Current().Fence(scope, __builtin_frame_address(0));
}

uint32_t __npusan_simt_meet(uint32_t members, uint64_t value) noexcept {
  return SimtBlock::Current().Meet(members, value, __builtin_frame_address(0));
}

uint32_t __npusan_simt_converge() noexcept { return SimtBlock::Current().Meet(0, 0, nullptr); }

uint64_t __npusan_simt_peer(uint32_t lane) noexcept { return SimtBlock::Current().Peer(lane); }

void __npusan_simt_enter(uint32_t place) noexcept {
  SimtBlock::Current().thread().place.push_back(place);
}

void __npusan_simt_leave() noexcept { SimtBlock::Current().thread().place.pop_back(); }

void __npusan_simt_enter_polling_loop() noexcept {
  npusan::simulator::SimtThread& thread = SimtBlock::Current().thread();
  thread.watch = {};
  thread.refused.clear();
}

bool __npusan_simt_is_private(uint64_t address) noexcept {
  return SimtBlock::Current().IsPrivate(address);
}

// There is no timing model.
uint64_t __npusan_simt_clock() noexcept { return SimtBlock::Current().thread().clock += 50; }
