// Polls that the compiler could not see, such as one behind a function pointer.
#include <string_view>

#include "simulator/core/core.h"

namespace npusan::simulator {
namespace {

constexpr size_t kMostStates = 1024;
// A small part of what a launch grants each core that polls.
constexpr uint64_t kRoundsAsleep = 16;
// The simulator's entries save all the kernel's registers, on x86-64 just below their frames.
#ifdef __x86_64__
constexpr uint64_t kSavedBelowFrame = 40;
#else
constexpr uint64_t kSavedBelowFrame = 0;
#endif

uint64_t HashOf(Range host) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(host.begin), host.size()});
}

}  // namespace

void Core::ListWatched(std::set<uint64_t>& addresses) const {
  if (state_ == State::kPolling) addresses.insert(recent_reads_.begin(), recent_reads_.end());
}

// A core that keeps reading the same addresses lets the others run.
void Core::NoteRead(uint64_t address) {
  uint64_t& recent = recent_reads_[Scramble(address) % recent_reads_.size()];
  if (std::exchange(recent, address) != address || ++rereads_ % kRereadsPerTurn != 0) return;
  Rejoin();
  if (!RepeatsItself()) {
    ++launch_->progress;
    return Pause(State::kRunnable);
  }
  poll_frames_.assign(frames_.begin(), frames_.end());
  const uint64_t progress = launch_->progress;
  ++launch_->sleepers;
  // The host or another stream may write too, so it looks again now and then.
  for (uint64_t round = 0;
       round < kRoundsAsleep * launch_->sleepers && launch_->progress == progress; ++round) {
    Pause(State::kPolling);
  }
  --launch_->sleepers;
}

// Whether the core has been in exactly this state before, and has done nothing that others can see
// since. Then only a write by someone else gets it any further.
bool Core::RepeatsItself() {
  if (states_.size() > kMostStates) states_.clear();
  const Range stack{reinterpret_cast<uint64_t>(frame_) - kSavedBelowFrame, fiber_.stack().end};
  const auto window = reinterpret_cast<uint64_t>(stack_window_.data());
  uint64_t state = Scramble(registers_.fingerprint(), deeds_);
  for (const Range part : {stack, block_locals_, Range{window, window + stack_window_.size()}}) {
    state = Scramble(state + HashOf(part));
  }
  if (states_.insert(state).second) return false;
  for (size_t space = 0; space < kSpaceCount; ++space) {
    state = Scramble(state + HashOf(memory_.OnHost(static_cast<Space>(space))));
  }
  return !states_.insert(state).second;
}

}  // namespace npusan::simulator
