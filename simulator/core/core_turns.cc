// When a core runs beside others, and when alone.
//
// A core that is apart sees GM as it was when its turn began, and nobody sees what it does until
// the turn is over. Before it does anything that cannot wait so, it rejoins the others, and goes on
// when it is alone. Turns are measured in work and never in time, so what a launch does is the same
// on any number of the host's threads.
#include <algorithm>

#include "simulator/core/core.h"

namespace npusan::simulator {
namespace {

// A launch that is shorter than this never wakes another thread.
constexpr uint64_t kWarmUp = 32 << 20;
constexpr uint64_t kTurn = 16 << 20;
// A turn apart that is shorter than this costs more than it gains.
constexpr uint64_t kShortTurn = 64 << 10;
constexpr uint32_t kMostBusyTurns = 256;

}  // namespace

void Core::Resume() {
  const uint64_t before = work_;
  // Warming up is the launch's, so its small blocks too end up side by side.
  turn_end_ = std::max(turn_end_, work_ + kWarmUp - std::min(kWarmUp, launch_->work));
  if (state_ == State::kBusy) turn_end_ = work_ + kTurn;
  // The origins of values in GM are not deferred with them.
  if (ChecksNan()) turn_end_ = UINT64_MAX;
  Enter();
  launch_->work += work_ - before;
}

void Core::ResumeApart() {
  const uint64_t before = work_;
  turn_end_ = work_ + kTurn;
  memory_.Defer(true);
  Enter();
  memory_.Defer(false);
  // A core that keeps coming back at once stays longer each time.
  const bool was_short = work_ - before < kShortTurn && state_ != State::kBusy;
  stay_ = was_short ? std::clamp(2 * stay_, kShortTurn, kTurn) : 0;
  turn_end_ = work_ + stay_;
}

void Core::Commit() {
  std::ranges::for_each(uncommitted_, &WriteLog::Write::Capture);
  memory_.Commit();
  std::ranges::for_each(uncommitted_, &WriteLog::Write::Capture);
  std::ranges::move(uncommitted_, std::back_inserter(unlogged_));
  uncommitted_.clear();
}

void Core::Announce() {
  for (WriteLog::Write& write : unlogged_) launch_->writes.Add(std::move(write));
  for (const CoreFlag flag : unsent_) Signal(flag);
  for (const auto& mailbox : unposted_) ++launch_->mailboxes[mailbox];
  unposted_.clear();
  unlogged_.clear();
  unsent_.clear();
}

void Core::GiveWay(State state) {
  state_ = state;
  fiber_.Switch();
  state_ = State::kRunnable;
}

void Core::Pause(State state) {
  SettleStore();
  recorder_->Flush();
  polls_.Leave();
  GiveWay(state);
}

void Core::EndTurn() {
  // A polling loop gives way by itself.
  if (polls_.is_in_vain()) return;
  if (++busy_turns_ % kMostBusyTurns != 0) return Pause(State::kBusy);
  // It may be waiting for a core that is not busy, in a way that no trial has shown.
  Rejoin();
  ++launch_->progress;
  Pause(State::kRunnable);
}

void Core::Rejoin() {
  if (in_trial()) return;
  if (is_apart()) Pause(State::kRejoining);
  turn_end_ = std::max(turn_end_, work_ + std::max(stay_, kShortTurn));
}

void Core::Signal(CoreFlag flag) {
  if (is_apart()) return unsent_.push_back(flag);
  launch_->flags.Signal(number_, flag, {}, [this](uint32_t, const auto&) { ++launch_->progress; });
}

// Only the core itself takes from its counters, and nothing adds to them while it is apart.
bool Core::TryWait(uint64_t flag) {
  const std::lock_guard lock(launch_->waiting);
  return launch_->flags.TryWait(number_, flag).has_value();
}

}  // namespace npusan::simulator
