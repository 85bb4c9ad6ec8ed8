// One simulated AI Core. It runs a kernel's code on a fiber, and carries out and records each
// instruction that the code issues.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "common/isa/core_flags.h"
#include "common/isa/pipe_queues.h"
#include "simulator/core/core_recorder.h"
#include "simulator/core/crash.h"
#include "simulator/core/fiber.h"
#include "simulator/core/kernel_image.h"
#include "simulator/core/memory/core_memory.h"
#include "simulator/core/nan/nan_watch.h"
#include "simulator/core/polls/poll_state.h"
#include "simulator/core/provenance.h"

namespace npusan::simulator {

// What the cores of one launch share.
struct LaunchState {
  struct Signal {
    void Join(const Signal&) {}
  };

  const KernelFunction& function;
  LaunchShape shape;
  const void* arguments;
  probes::LaunchWords probe_words;
  CoreFlags<Signal> flags{shape};
  std::mutex waiting;  // For cores that look at their flags side by side.
  uint64_t work = 0;   // That cores did alone.
  // Goes up whenever a core does something that another could be waiting for.
  uint64_t progress = 0;
  ReadSites sites;
  WriteLog writes;
  std::map<std::pair<uint64_t, uint64_t>, int64_t> mailboxes;  // Annotated sets less waits.
};

class Core final : public KernelHost {
 public:
  enum class State {
    kRunnable,
    kPolling,
    kBusy,       // Its turn is over, and it has work that needs no other core.
    kRejoining,  // It can go on only alone.
    kFinished,
    kStuck,
    kTrapped,
  };

  Core(const Chip& chip, CoreKind kind, const GlobalMemory& global);

  // The core whose fiber is running on this thread, if any.
  static Core* Current();

  void Start(LaunchState& launch, uint32_t number);
  // Runs until the core finishes, has to wait or is busy. No other core may run meanwhile.
  void Resume();
  // The same beside other cores that are apart. Afterwards Commit(), then Announce().
  void ResumeApart();
  const CoreMemory& memory() const { return memory_; }
  void Commit();
  void Announce();
  // Ends the core's records, wherever it is. `limit` is why its launch was given up, unless it
  // hung.
  void Retire(std::optional<std::string> limit = {});
  // Adds the addresses in GM that it has read lately.
  void ListWatched(std::set<uint64_t>& addresses) const;
  Range stack() const override { return fiber_.stack(); }
  Range image() const override { return image_; }
  [[noreturn]] void Crash(std::string_view cause, std::span<const uint64_t> frames) override;
  LocalMemory& Locals() override { return locals_ ? *locals_ : locals_.emplace(stack()); }
  bool HoldsVariable(uint64_t address) const override {
    return IsPrivate(address) || IsInImage(address);
  }
  void Note(const Instruction& note, std::span<const uint64_t> frames) override {
    recorder_->Record(note, frames);
  }
  bool PreparePrint() override {
    Rejoin();
    return !in_trial();
  }
  bool IsStray(uint64_t address, uint64_t bytes) const {
    return locals_ && locals_->IsStray(address, bytes);
  }
  State state() const { return state_; }
  CoreKind kind() const { return kind_; }

  // Calls from the kernel's code. `frame` is the frame address of the function that it called.
  void Issue(Instruction instruction, const void* frame);
  void* AccessScalar(const forms::ScalarLoad& access, uint32_t flags, const void* frame);
  void Declare(const void* record, forms::Buffer& buffer, const void* frame);
  Provenance& provenance() { return provenance_; }
  void Nest(int32_t change);
  void Test(uint32_t number, uint64_t first, uint64_t second);
  bool in_trial() const { return trial_ != nullptr; }
  // Returns when no other core is running.
  void Rejoin();
  // The same, before it uses a variable that all cores share.
  void UseSharedVariable(bool stores) {
    if (in_trial() && stores) EndTrial();
    Rejoin();
  }
  // The core's copy of the kernel's block-local variables.
  void* BlockLocals(Bytes initial);
  uint64_t Query(uint32_t query) const;
  [[noreturn]] void StopUnsupported(std::string_view name, const void* frame);

  bool IsPrivate(uint64_t address) const {
    return fiber_.stack().Contains(address) || block_locals_.Contains(address);
  }
  bool IsInImage(uint64_t address) const { return image_.Contains(address); }
  // The bytes behind an address in the stack's fixed window, or null for any other address.
  std::byte* InStackWindow(Range range) {
    constexpr Range kWindow{0x100000, 0x108000};  // From get_sys_va_base(), which is 0 here.
    if (range.empty() || !kWindow.Contains(range)) return nullptr;
    stack_window_.resize(kWindow.size());
    return &stack_window_[range.begin - kWindow.begin];
  }

 private:
  // An instruction that waits in its pipe, with all that it will need.
  struct HeldWork {
    Instruction instruction;
    std::array<uint64_t, kMaxOperands> operands;
    std::vector<uint64_t> list;
    Registers registers;
    Footprint footprint;
    uint64_t number;
  };

  std::span<const uint64_t> WalkFrames(const void* frame);
  void IssueAccess(const Instruction& instruction);
  void RecordViews();
  void Run(const Instruction& instruction, const Footprint& footprint, const Registers& registers,
           uint64_t number);
  void RunUnwatched(const Instruction& instruction, const Footprint& footprint,
                    const Registers& registers, uint64_t number);
  // Out of line, so that no address of a thread-local is kept while the core changes threads.
  [[gnu::noinline]] void Execute(const Instruction& instruction, const Footprint& footprint,
                                 const Registers& registers);
  void RunReleased();
  void RequireSameList(const HeldWork& work);
  void Enqueue(const Instruction& instruction, const Footprint& footprint);
  [[noreturn]] void Halt(State state);
  [[noreturn]] void Stop(std::string_view what);

  // See core_turns.cc. A unit of work is about what it takes to move a byte.
  bool is_apart() const { return memory_.defers(); }
  void Spend(uint64_t work) {
    work_ += work;
    if (work_ >= turn_end_ || memory_.deferred().full()) EndTurn();
  }
  void Enter();
  void GiveWay(State state);
  void EndTurn();
  void Pause(State state);
  void Signal(CoreFlag flag);
  bool TryWait(uint64_t flag);

  // See core_polls.cc.
  Experiments::Reader AsReader();
  ReadSite& SiteOf(const Read& read);
  bool Watch(const Read& read);
  bool StartTurn();
  void FindCircle(const Read& read, ReadSite& site);
  void FindNeeds(const Read& read, ReadSite& site, Experiments::Outcome& outcome);
  void NoteWait(const Read& read, const ReadSite& site, const Experiments::Outcome& outcome);
  void NoteDecisions();
  void OpenWrite(WriteLog::Write write);
  void CloseWrites();
  void NoteValues(const WriteLog::Write& write);
  // The kernel's code carries out a scalar store after the core has returned its address.
  void SettleStore() {
    if (!open_writes_.empty()) CloseWrites();
  }
  bool IsEmptyMailboxWait(const Instruction& instruction);
  // For an image that may wait, ahead of a scalar access. Returns where to carry it out instead.
  void* WatchScalar(Space space, Range range, uint32_t flags);

  // See core_trials.cc.
  static bool CopiesGmToUb(const Footprint& footprint) {
    return footprint.accesses.size() >= 2 && footprint.accesses[0].space == Space::kUb &&
           footprint.accesses.back().space == Space::kGm;
  }
  static bool IsTried(const Footprint& footprint);
  uint64_t HashFrames() const;
  uint64_t HashState() const;
  Read ReadOf(const Footprint& footprint);
  Read ReadOf(Space space, Range bytes, bool cached);
  // The fiber's stack is put back after each trial, so `conduct` runs outside it. This returns once
  // for each trial, and then for good. Its callers must own nothing that a trial could free.
  template <typename Conduct>
  void Experiment(const Read& read, Conduct conduct) {
    SettleStore();
    subject_ = read;
    conduct_ = conduct;
    fiber_.Switch();
  }
  void ConductTrials();
  void Add(Step step, uint64_t work = 0);
  [[noreturn]] void EndTrial();
  bool Rereads(const Read& read) const;
  void KeepForUndo(Space space, Range range);
  void TryControl(const Instruction& instruction);
  void TryAccess(const Instruction& instruction, const Footprint& footprint);
  void TryRun(const Instruction& instruction, const Footprint& footprint,
              const Registers& registers);
  void* TryScalar(Space space, Range range, bool stores);

  CoreKind kind_;
  CoreMemory memory_;
  Fiber fiber_;
  std::optional<LocalMemory> locals_;

  LaunchState* launch_ = nullptr;
  uint32_t number_ = 0;
  State state_ = State::kFinished;
  Range image_;
  Range block_locals_;
  std::vector<std::byte> block_local_storage_;
  std::unordered_map<uint64_t, FootprintCache> footprints_;  // By call site.
  std::vector<std::byte> stack_window_;
  Registers registers_;
  Provenance provenance_;
  PipeQueues<HeldWork> queues_;
  std::optional<CoreRecorder> recorder_;
  std::unique_ptr<NanWatch> nan_watch_;  // With --check-nan.
  const void* frame_ = nullptr;
  std::array<uint64_t, kMostFrames> frame_storage_{};
  std::span<const uint64_t> frames_;  // Of the kernel's latest call.
  std::vector<uint64_t> list_;        // Of the instruction that is being issued.
  std::vector<std::byte> nowhere_;    // Where skipped scalar accesses go.

  // Turns, and what has to wait for the end of one that it takes apart.
  uint64_t work_ = 0;
  uint64_t turn_end_ = 0;
  uint64_t stay_ = 0;  // How much it does alone before it may part again.
  uint32_t busy_turns_ = 0;
  std::vector<WriteLog::Write> uncommitted_, unlogged_;
  std::vector<CoreFlag> unsent_;
  std::vector<std::pair<uint64_t, uint64_t>> unposted_;

  // Polls, and the writes that other cores' polls may see.
  bool may_wait_ = false;
  PollState polls_;
  uint64_t cache_epoch_ = 0;
  std::vector<WriteLog::Write> open_writes_;  // Their new contents are still to be captured.

  // Trials.
  Trial* trial_ = nullptr;
  Read subject_{};
  std::function<void(const Experiments::Run&)> conduct_;
  Experiments::Outcome examined_;
  std::vector<std::pair<std::byte*, std::vector<std::byte>>> overwritten_;  // On chip.
  std::array<std::vector<std::byte>, 2> scalar_bytes_;  // Of a load and a store through the lens.
  Range trial_store_;                                   // One that the kernel is carrying out.
};

}  // namespace npusan::simulator
