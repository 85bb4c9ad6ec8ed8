// Schedules the threads of a block.
#include "simulator/core/simt/simt_block.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

// threadIdx, blockIdx, blockDim and gridDim.
extern "C" {
constinit thread_local dim3 __npusan_thread_index, __npusan_block_index, __npusan_block_size,
    __npusan_grid_size;
}

namespace npusan::simulator {
namespace {

namespace context = boost::context::detail;

// Limits on a turn, so that a thread which waits in a way that we cannot see starves no other.
constexpr int kRoundsPerWarp = 256;
constexpr int kPassesPerTurn = 1024;

dim3 IndexIn(dim3 size, uint32_t number) {
  return {number % size.x, number / size.x % size.y, number / size.x / size.y};
}

bool HasNews(const SimtThread::Watch& watch) {
  return std::memcmp(watch.host, &watch.value, watch.site->bytes) != 0;
}

}  // namespace

SimtBlock& SimtBlock::Current() {
  if (current == nullptr) {
    std::fputs("npusan: SIMT code was called on the host, outside a <<<>>> launch\n", stderr);
    std::abort();
  }
  return *static_cast<SimtBlock*>(current);
}

void SimtBlock::Start(SimtLaunch& launch, uint32_t number) {
  const dim3 grid = launch.shape.grid, block = launch.shape.block;
  launch_ = &launch;
  state_ = State::kRunning;
  index_ = IndexIn(grid, number);
  reader_ = {number};
  image_ = launch.function.image->addresses();
  shape_variables_ = {};
  for (const dim3* variable :
       {&__npusan_thread_index, &__npusan_block_index, &__npusan_block_size, &__npusan_grid_size}) {
    const auto address = reinterpret_cast<uint64_t>(variable);
    shape_variables_ = Span(shape_variables_, {address, address + sizeof(dim3)});
  }
  ub_.assign(launch.ub_bytes, {});
  size_ = block.x * block.y * block.z;
  done_ = at_barrier_ = 0;
  threads_.resize((size_ + kWarpSize - 1) / kWarpSize * kWarpSize);
  for (uint32_t i = 0; i < threads_.size(); ++i) {
    SimtThread& thread = threads_[i];
    thread.state = i < size_ ? ThreadState::kRunnable : ThreadState::kDone;
    thread.index = IndexIn(block, i);
    thread.has_fenced = false;
    thread.clock = thread.acted = 0;
    thread.offered_origin = thread.old_reads = 0;
    thread.locals = nullptr;
    thread.watch = {};
    thread.place.clear();
  }
  std::vector<uint64_t> arrays;
  for (uint64_t slot = 0; slot < launch.arrays.size(); ++slot) {
    if (slot != 0 && launch.arrays[slot].bytes == 0) continue;
    arrays.insert(arrays.end(), {UbArrayAddress(slot), launch.arrays[slot].bytes});
  }
  turn_ = launch.turns++;
  recorder_.emplace(launch.probe_words, number);
  recorder_->Record(Op::npusan_simt_begin, {},
                    {turn_, grid.x, grid.y, grid.z, block.x, block.y, block.z}, arrays);
}

// Replay follows the turns, and so knows which write each atomic or volatile read saw.
void SimtBlock::OpenTurn() {
  if (turn_ + 1 == launch_->turns) return;
  turn_ = launch_->turns++;
  recorder_->Record(Op::npusan_simt_resume, {}, {turn_});
}

void SimtBlock::Resume(bool wakes_all) {
  CatchCrashes();
  current = this;
  __npusan_block_index = index_;
  __npusan_block_size = launch_->shape.block;
  __npusan_grid_size = launch_->shape.grid;
  bool moved = true;
  for (int pass = 0; moved && pass < kPassesPerTurn && state_ == State::kRunning; ++pass) {
    moved = false;
    for (uint32_t warp = 0; warp * kWarpSize < size_ && state_ == State::kRunning; ++warp) {
      moved |= RunWarp(warp, wakes_all && pass == 0);
    }
    if (done_ == size_) state_ = State::kFinished;
    if (at_barrier_ == size_) {
      at_barrier_ = 0;
      NoteMeeting();
      for (uint32_t i = 0; i < size_; ++i) threads_[i].state = ThreadState::kRunnable;
    }
  }
  // A block that was cut short has more to do.
  if (moved) ++launch_->progress;
  current = nullptr;
}

uint32_t SimtBlock::LanesIn(uint32_t warp, ThreadState state) const {
  uint32_t lanes = 0;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    lanes |= (threads_[warp * kWarpSize + lane].state == state ? 1U : 0U) << lane;
  }
  return lanes;
}

void SimtBlock::ListWatched(std::set<uint64_t>& addresses) const {
  for (const SimtThread& thread : threads_) {
    if (thread.state != ThreadState::kSpinning) continue;
    addresses.insert(reinterpret_cast<uint64_t>(thread.watch.host));
  }
}

bool SimtBlock::RunWarp(uint32_t warp, bool wakes_all) {
  warp_ = &threads_[warp * kWarpSize];
  int round = 0;
  for (; round < kRoundsPerWarp && state_ == State::kRunning; ++round) {
    uint32_t ran = 0;
    bool meets = false;
    for (uint32_t lane = 0; lane < kWarpSize && state_ == State::kRunning; ++lane) {
      SimtThread& thread = warp_[lane];
      meets |= thread.state == ThreadState::kMeeting;
      if (thread.state == ThreadState::kRunnable ||
          (thread.state == ThreadState::kSpinning &&
           ((wakes_all && round == 0) || HasNews(thread.watch)))) {
        if (ran == 0) OpenTurn();
        ran |= 1U << lane;
        RunThread(thread);
      }
    }
    if (ran != 0) {
      recorder_->RecordSteps(warp, warp_, ran);
    } else if (!meets || !ReleaseMeeting(warp)) {
      break;
    }
  }
  return round != 0;
}

void SimtBlock::RunThread(SimtThread& thread) {
  if (thread.stack == nullptr) {
    thread.stack = launch_->stacks.Take();
    thread.context = context::make_fcontext(
        thread.stack + SimtStacks::kBytes, SimtStacks::kBytes, [](context::transfer_t from) {
          SimtBlock& self = Current();
          self.scheduler_ = from.fctx;
          self.launch_->function.vector_entry(self.launch_->arguments);
          self.Pause(ThreadState::kDone);
        });
  }
  thread_ = &thread;
  __npusan_thread_index = thread.index;
  thread.context = context::jump_fcontext(thread.context, nullptr).fctx;
  if (thread.state != ThreadState::kDone) return;
  launch_->stacks.Return(std::exchange(thread.stack, nullptr));
  ++launch_->progress;
  ++done_;
}

void SimtBlock::Pause(ThreadState state) {
  thread_->state = state;
  scheduler_ = context::jump_fcontext(scheduler_, nullptr).fctx;
}

// Call when no thread of the warp can run.
bool SimtBlock::ReleaseMeeting(uint32_t warp) {
  const uint32_t waiting = LanesIn(warp, ThreadState::kMeeting);
  const uint32_t alive = ~LanesIn(warp, ThreadState::kDone);
  const auto those = [&](auto&& test) {
    uint32_t lanes = 0;
    ForEachLane(waiting, [&](uint32_t lane) { lanes |= (test(warp_[lane]) ? 1U : 0U) << lane; });
    return lanes;
  };
  const uint32_t loose = those([](const SimtThread& thread) { return thread.members == 0; });
  uint32_t arrived = 0, missing = 0;
  for (uint32_t rest = waiting & ~loose; rest != 0; rest &= ~arrived) {
    const uint32_t members = warp_[std::countr_zero(rest)].members;
    arrived = those([&](const SimtThread& thread) { return thread.members == members; });
    missing = members & alive & ~arrived;
    if (missing == 0) break;
  }
  if (arrived == 0 || missing != 0) {
    // A thread that spins may yet come.
    if (LanesIn(warp, ThreadState::kSpinning) != 0) return false;
    if (loose != 0) {
      const SimtThread* first = &warp_[std::countr_zero(loose)];
      ForEachLane(loose, [&](uint32_t lane) {
        if (warp_[lane].place < first->place) first = &warp_[lane];
      });
      arrived =
          loose & those([&](const SimtThread& thread) { return thread.place == first->place; });
      missing = 0;
    }
  }
  Release(warp, arrived, missing);
  return true;
}

void SimtBlock::Release(uint32_t warp, uint32_t lanes, uint32_t missing) {
  if (const SimtSite* site = warp_[std::countr_zero(lanes)].meeting) {
    OpenTurn();
    NoteMeeting();
    recorder_->Record(Op::npusan_simt_meet, site->frames, {warp, lanes, missing});
  }
  ForEachLane(lanes, [&](uint32_t lane) {
    SimtThread& thread = warp_[lane];
    thread.state = ThreadState::kRunnable;
    thread.members = lanes;
    thread.shown = thread.offered;
    thread.shown_origin = std::exchange(thread.offered_origin, 0);
  });
}

void SimtBlock::Crash(std::string_view cause, std::span<const uint64_t> frames) {
  // The thread's last access is then the nearest thing known.
  if (frames.empty() && !thread_->steps.empty()) frames = thread_->steps.back().site->frames;
  trap_frames_.assign(frames.begin(), frames.end());
  trap_cause_ = cause;
  state_ = State::kTrapped;
  Pause(ThreadState::kRunnable);
  __builtin_unreachable();
}

void SimtBlock::Retire(const std::optional<std::string>& limit) {
  const auto spinning = std::ranges::find(threads_, ThreadState::kSpinning, &SimtThread::state);
  if (limit && spinning != threads_.end()) {
    trap_frames_ = spinning->watch.site->frames;
    trap_cause_ = *limit;
    state_ = State::kTrapped;
  }
  for (uint32_t number = 0; number < size_ && state_ != State::kFinished; ++number) {
    SimtThread& thread = threads_[number];
    if (thread.state == ThreadState::kSpinning && state_ == State::kRunning) {
      recorder_->Record(Op::npusan_simt_endless_poll, thread.watch.site->frames,
                        {number / kWarpSize, uint64_t{1} << number % kWarpSize});
    }
    if (thread.stack != nullptr) launch_->stacks.Return(std::exchange(thread.stack, nullptr));
  }
  if (state_ == State::kFinished) recorder_->Record(Op::npusan_simt_end, {}, {});
  if (state_ == State::kRunning) recorder_->Record(Op::npusan_simt_stuck, {}, {});
  if (state_ == State::kTrapped) {
    recorder_->Record(Op::trap, trap_frames_, {},
                      std::vector<uint64_t>(trap_cause_.begin(), trap_cause_.end()));
  }
  recorder_.reset();
}

}  // namespace npusan::simulator
