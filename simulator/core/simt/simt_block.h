// One block of a SIMT launch. Its warps take turns, and so do the threads of a warp: each runs
// until it has to wait or comes to an access whose order matters.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <unordered_map>

#include "simulator/core/crash.h"
#include "simulator/core/kernel_image.h"
#include "simulator/core/memory/global_memory.h"
#include "simulator/core/simt/flag_log.h"
#include "simulator/core/simt/simt_recorder.h"

namespace npusan::simulator {

// What the blocks of one launch share.
struct SimtLaunch {
  // Where an array lies in a block's storage.
  struct Array {
    uint64_t offset = 0;
    uint64_t bytes = 0;
  };

  const KernelFunction& function;
  const GlobalMemory& global;
  SimtStacks& stacks;
  const void* arguments;
  abi::SimtShape shape;
  probes::LaunchWords probe_words;

  std::vector<Array> arrays;  // By slot.
  uint64_t ub_bytes = 0;
  uint64_t turns = 0;
  // Goes up whenever a thread does something other than to poll in vain.
  uint64_t progress = 0;
  uint64_t idle_polls = 0;
  std::optional<FlagLog> flags;                  // From the first fence on, if the image has polls.
  std::unordered_map<uint64_t, SimtSite> sites;  // By hash.
  std::array<std::pair<uint64_t, SimtSite*>, 256> recent_sites{};
};

class SimtBlock final : public KernelHost {
 public:
  enum class State { kRunning, kFinished, kTrapped };

  // The block whose thread is running on this thread of the host.
  static SimtBlock& Current();

  void Start(SimtLaunch& launch, uint32_t number);
  // Runs for a while. With `wakes_all`, threads that spin poll again though nothing has changed.
  void Resume(bool wakes_all);
  // Ends the block's records, wherever it is. `limit` is why its launch was given up, unless it
  // hung.
  void Retire(const std::optional<std::string>& limit);
  State state() const { return state_; }
  // Adds the addresses that its spinning threads poll.
  void ListWatched(std::set<uint64_t>& addresses) const;
  Range stack() const override {
    const auto start = reinterpret_cast<uint64_t>(thread_->stack);
    return {start, start + SimtStacks::kBytes};
  }
  Range image() const override { return image_; }
  [[noreturn]] void Crash(std::string_view cause, std::span<const uint64_t> frames) override;
  LocalMemory& Locals() override;
  bool HoldsVariable(uint64_t address) const override { return IsPrivate(address); }
  std::pair<uint32_t, uint32_t> PrepareNote() override;
  void Note(const Instruction& note, std::span<const uint64_t> frames) override {
    recorder_->Record(note, frames);
  }

  // Calls from the kernel's code. `frame` is the frame address of the function that it called.
  void* Access(uint64_t address, uint64_t bytes, uint32_t flags, const void* frame);
  uint64_t Update(uint64_t address, uint32_t flags, abi::Combine combine, uint64_t value,
                  uint64_t compare, const void* frame);
  void Barrier(const void* frame);
  void Fence(abi::Scope scope, const void* frame);
  // Without a frame, the threads only converge.
  uint32_t Meet(uint32_t members, uint64_t value, const void* frame);
  SimtThread& thread() { return *thread_; }
  uint64_t Peer(uint32_t lane) const { return warp_[lane % kWarpSize].shown; }
  uint32_t PeerOrigin(uint32_t lane) const { return warp_[lane % kWarpSize].shown_origin; }
  // Whether this is the block's first thread, and the block has more than `threads`.
  bool IsFirstAbove(uint32_t threads) const {
    return size_ > threads && thread_ == threads_.data();
  }
  bool IsPrivate(uint64_t address) const {
    return stack().Contains(address) || image_.Contains(address) ||
           shape_variables_.Contains(address);
  }

 private:
  using ThreadState = SimtThread::State;

  // See simt_block.cc.
  bool RunWarp(uint32_t warp, bool wakes_all);
  void RunThread(SimtThread& thread);
  bool ReleaseMeeting(uint32_t warp);
  void Release(uint32_t warp, uint32_t lanes, uint32_t missing);
  uint32_t LanesIn(uint32_t warp, ThreadState state) const;
  void Pause(ThreadState state);
  void OpenTurn();
  void NoteMeeting() { reader_.horizon = std::max(reader_.horizon, reader_.acted); }

  // See simt_calls.cc.
  SimtSite& SiteOf(Op op, uint32_t flags, uint64_t bytes, Space space, const void* frame);
  void* Locate(SimtSite& site, uint64_t address);
  bool PollsInVain(const SimtSite& site, const void* host, bool changes_nothing);
  uint32_t ReadOldValue(const FlagLog::Flag& flag);
  template <typename Test>
  bool StepInOrder(const SimtSite& site, uint64_t address, const void* host, bool only_reads,
                   Test&& changes_nothing);
  const SimtSite& SiteOfOldRead(const SimtSite& site, uint32_t unseen);
  void AddStep(const SimtSite& site, uint64_t address);

  SimtLaunch* launch_ = nullptr;
  State state_ = State::kFinished;
  dim3 index_;
  Range image_;
  Range shape_variables_;
  std::optional<SimtRecorder> recorder_;
  uint64_t turn_ = 0;
  FlagLog::Reader reader_;
  std::vector<std::byte> ub_;
  std::vector<std::vector<std::byte>> nowhere_;  // Where skipped accesses go.
  std::vector<SimtThread> threads_;  // Whole warps. Lanes past the block's end are done.
  uint32_t size_ = 0;
  uint32_t done_ = 0;
  uint32_t at_barrier_ = 0;
  std::vector<uint64_t> trap_frames_;
  std::string trap_cause_;
  SimtThread* thread_ = nullptr;
  SimtThread* warp_ = nullptr;
  boost::context::detail::fcontext_t scheduler_ = nullptr;
};

}  // namespace npusan::simulator
