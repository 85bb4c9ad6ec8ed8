#include "simulator/core/core.h"

#include "common/geometry/multiples.h"
#include "common/isa/discards.h"
#include "npusan/device_abi.h"
#include "simulator/chip/unsupported.h"
#include "simulator/core/memory/execution.h"
#include "simulator/core/memory/image_variables.h"

namespace npusan::simulator {
namespace {

constexpr uint64_t kWorkToIssue = 1024;

uint64_t WorkOf(const Instruction& instruction, const Footprint& footprint) {
  uint64_t work = 0;
  for (const Access& access : footprint.accesses) work += access.data_bytes;
  if (instruction.info->effect != Effect::kMatrix) return std::min<uint64_t>(work, UINT32_MAX);
  return work + uint64_t{footprint.matrix[0]} * footprint.matrix[1] * footprint.matrix[2] / 4;
}

}  // namespace

Core::Core(const Chip& chip, CoreKind kind, const GlobalMemory& global)
    : kind_(kind), memory_(chip, kind, global) {}

Core* Core::Current() { return static_cast<Core*>(current); }

void Core::Start(LaunchState& launch, uint32_t number) {
  launch_ = &launch;
  number_ = number;
  state_ = State::kRunnable;
  image_ = launch.function.image->addresses();
  block_locals_ = {};
  work_ = turn_end_ = stay_ = 0;
  registers_ = {};
  provenance_.Clear();
  queues_ = {};
  memory_.ForgetBlocks();
  recorder_.emplace(launch.probe_words, number, launch.writes);
  frames_ = {};
  busy_turns_ = 0;
  may_wait_ = launch.function.image->polls();
  if (may_wait_) polls_ = {};
  cache_epoch_ = 1;
  fiber_.Start([this] {
    const KernelFunction& function = launch_->function;
    if (ChecksNan()) nan_watch_ = std::make_unique<NanWatch>(memory_, *recorder_);
    (kind_ == CoreKind::kVector ? function.vector_entry : function.cube_entry)(launch_->arguments);
    if (nan_watch_) nan_watch_->LeaveKernel({});
    frames_ = {};
    if (may_wait_ && !in_trial()) {
      SettleStore();
      NoteDecisions();
    }
    recorder_->Note(Op::npusan_end, {});
    Halt(queues_.idle() ? State::kFinished : State::kStuck);
  });
}

void Core::Enter() {
  CatchCrashes();
  current = this;
  for (fiber_.Switch(); conduct_; fiber_.Switch()) ConductTrials();
  current = nullptr;
}

void* Core::BlockLocals(Bytes initial) {
  if (block_locals_.begin == 0) {
    constexpr uint64_t kAlignment = 1024;
    block_local_storage_.resize(initial.size() + kAlignment);
    const uint64_t start =
        RoundUp(reinterpret_cast<uint64_t>(block_local_storage_.data()), kAlignment);
    block_locals_ = {start, start + initial.size()};
    std::ranges::copy(initial, reinterpret_cast<std::byte*>(start));
  }
  return reinterpret_cast<void*>(block_locals_.begin);
}

void Core::Retire(std::optional<std::string> limit) {
  if (!limit && state_ == State::kPolling && polls_.is_restless()) {
    limit = "the simulator's limit of " + std::to_string(kMostStirredTurns) +
            " turns in which polling loops only change what each other reads";
  }
  if (state_ == State::kPolling && limit) {
    recorder_->Note(Op::trap, polls_.frames, std::vector<uint64_t>(limit->begin(), limit->end()));
  } else if (state_ == State::kPolling) {
    recorder_->Note(Op::npusan_endless_poll, polls_.frames);
  }
  nan_watch_.reset();
  recorder_.reset();
}

void Core::Crash(std::string_view cause, std::span<const uint64_t> frames) {
  // The core's last instruction is then the nearest thing known.
  if (frames.empty()) frames = frames_;
  recorder_->Note(Op::trap, frames, std::vector<uint64_t>(cause.begin(), cause.end()));
  Halt(State::kTrapped);
}

void Core::Halt(State state) {
  if (in_trial()) EndTrial();
  Rejoin();
  ++launch_->progress;
  Pause(state);
  __builtin_unreachable();
}

std::span<const uint64_t> Core::WalkFrames(const void* frame) {
  frame_ = frame;
  return frames_ = WalkStack(frame, fiber_.stack(), image_, frame_storage_);
}

void Core::Issue(Instruction instruction, const void* frame) {
  WalkFrames(frame);
  if (!in_trial()) {
    work_ += kWorkToIssue;
    if (!polls_.decisions.empty()) NoteDecisions();
  }
  if (nan_watch_) nan_watch_->LeaveKernel(frames_);
  if (instruction.info->pipe == Pipe::kVector) {
    list_.clear();
    ResolveVector(instruction, registers_, memory_, list_);
    instruction.list = list_;
  }
  if (instruction.info->touches_memory()) return IssueAccess(instruction);
  if (in_trial()) return TryControl(instruction);
  provenance_.taken().clear();
  provenance_.TakeArgument();
  const Op op = instruction.op();
  const bool is_mailbox = op == Op::npusan_mailbox_set || op == Op::npusan_mailbox_wait;
  if (is_mailbox && IsEmptyMailboxWait(instruction)) return;
  if (op == Op::dcci) ++cache_epoch_;
  recorder_->Record(instruction, frames_);
  if (instruction.info->effect == Effect::kRegister) {
    registers_.Apply(instruction);
    if (ClearsUnitFlags(instruction)) {
      queues_.ClearUnitFlags();
      RunReleased();
    }
  } else if (op == Op::wait_flag_dev) {
    while (!TryWait(instruction.operands[0])) Pause(State::kRunnable);
  } else if (instruction.info->effect == Effect::kSync) {
    Enqueue(instruction, {});
  } else if (op == Op::trap) {
    Halt(State::kTrapped);
  } else if (op == Op::npusan_endless_alloc) {
    Halt(State::kStuck);
  }
}

void Core::Declare(const void* record, forms::Buffer& buffer, const void* frame) {
  // A trial leaves the buffer unknown, so that its note is still to come.
  if (!in_trial() && provenance_.Declare(record, buffer)) {
    recorder_->Record(Op::npusan_buffer, buffer, WalkFrames(frame));
  }
}

inline void Core::RecordViews() {
  for (const forms::View& view : provenance_.taken()) {
    recorder_->Record(Op::npusan_view, view, frames_);
  }
  provenance_.taken().clear();
}

void Core::IssueAccess(const Instruction& instruction) {
  const InstructionInfo& info = *instruction.info;
  FootprintCache& cache = footprints_[frame_storage_[0]];
  const Footprint* found = &cache.Get(instruction, registers_);
  bool polls = false;
  if (may_wait_ && !in_trial() && CopiesGmToUb(*found)) {
    polls = Watch(ReadOf(*found));
    // A trial may have used the cache.
    found = &cache.Get(instruction, registers_);
  }
  const Footprint& footprint = *found;
  if (in_trial()) return TryAccess(instruction, footprint);
  if (!polls) Spend(WorkOf(instruction, footprint));
  provenance_.Match(instruction, registers_, footprint);
  RecordViews();
  for (const Access& access : footprint.accesses) {
    if (access.space != Space::kGm || !IsInImage(access.hull.begin)) continue;
    // No history follows such a variable, and a constant's page cannot be written.
    if (access.writes()) Stop("a copy to a variable of the kernel");
    const Range variable = ImageVariableAt(access.hull.begin);
    UseSharedVariable(false);
    recorder_->Record(Op::npusan_tensor,
                      forms::Tensor{variable.begin, Index(Space::kGm), variable.size(), 0},
                      frames_);
  }
  Instruction recorded = instruction;
  // The sources of an instruction that must wait do not have their values yet.
  if (MayDiscard(info.op) && recorder_->recording() && queues_.RunsAtOnce(info.pipe)) {
    thread_local std::vector<uint64_t> list;
    list.assign(instruction.list.begin(), instruction.list.end());
    Execution execution(instruction, footprint, registers_, registers_, memory_);
    ListDiscards(execution, list);
    recorded.list = list;
  }
  recorder_->Record(recorded, frames_, provenance_.TakeArgument());
  if (footprint.refused) Stop("this variant of " + std::string(info.name));
  if (nan_watch_) nan_watch_->Issue(instruction, frames_, recorder_->last_number());
  if (polls) memory_.lens = &polls_.lens;
  Enqueue(instruction, footprint);
  memory_.lens = nullptr;
}

void Core::Enqueue(const Instruction& instruction, const Footprint& footprint) {
  const auto slot = queues_.Issue(instruction, &footprint);
  if (!queues_.Start(slot)) {
    HeldWork work{instruction, {},        {instruction.list.begin(), instruction.list.end()},
                  registers_,  footprint, recorder_->last_number()};
    std::copy_n(instruction.operands, instruction.info->operands.size(), work.operands.begin());
    queues_.Hold(slot, std::move(work));
    if (queues_.stuck()) Halt(State::kStuck);
    return;
  }
  Run(instruction, footprint, registers_, recorder_->last_number());
  RunReleased();
}

void Core::RunReleased() {
  queues_.Release([this](const auto&, HeldWork& work) {
    work.instruction.operands = work.operands.data();
    work.instruction.list = work.list;
    if (!work.list.empty()) RequireSameList(work);
    Run(work.instruction, work.footprint, work.registers, work.number);
  });
}

// A list is read from memory and recorded when its instruction is issued, so it cannot change.
void Core::RequireSameList(const HeldWork& work) {
  Instruction bare = work.instruction;
  bare.list = {};
  Registers registers = work.registers;
  registers.Set(Register::kCompareLow, registers_[Register::kCompareLow]);
  std::vector<uint64_t> list;
  ResolveVector(bare, registers, memory_, list);
  if (list == work.list) return;
  Stop("a " + std::string(bare.info->name) + " that is issued before its inputs are written");
}

void Core::Run(const Instruction& instruction, const Footprint& footprint,
               const Registers& registers, uint64_t number) {
  const auto run = [&] { RunUnwatched(instruction, footprint, registers, number); };
  if (!nan_watch_ || !instruction.info->touches_memory()) return run();
  nan_watch_->Run(instruction, footprint, registers, registers_, number, run);
}

void Core::RunUnwatched(const Instruction& instruction, const Footprint& footprint,
                        const Registers& registers, uint64_t number) {
  if (in_trial()) return TryRun(instruction, footprint, registers);
  if (instruction.op() == Op::ffts_cross_core_sync) {
    Signal(CoreFlag::Of(instruction.As<forms::CoreSignal>()));
  }
  if (footprint.accesses.empty()) return;
  for (const Access& access : footprint.accesses) {
    if (is_apart() && !memory_.CanDefer(footprint, access)) Rejoin();
  }
  const Access& target = footprint.accesses[0];
  if (!may_wait_ || target.space != Space::kGm || !target.writes()) {
    return Execute(instruction, footprint, registers);
  }
  SettleStore();
  const bool is_atomic = target.kind == AccessKind::kAtomic;
  const bool adds = is_atomic && registers.atomic_operation() == AtomicOperation::kAdd;
  for (const Piece& piece : footprint.PiecesOf(target)) {
    OpenWrite(
        {piece.extent, {number_, number}, is_atomic, adds ? registers.atomic_type() : Type::kNone});
  }
  Execute(instruction, footprint, registers);
  SettleStore();
}

void Core::Execute(const Instruction& instruction, const Footprint& footprint,
                   const Registers& registers) {
  if (std::ranges::any_of(footprint.accesses, IsRunaway)) return;
  Execution execution(instruction, footprint, registers, registers_, memory_);
  if (instruction.info->effect == Effect::kCopy) return execution.Write(execution.Read(1));
  if (!(instruction.info->pipe == Pipe::kVector ? ExecuteVector : ExecuteCube)(execution)) {
    Stop(std::string(instruction.info->name) + " on these types");
  }
}

void* Core::AccessScalar(const forms::ScalarLoad& access, uint32_t flags, const void* frame) {
  const bool stores = (flags & abi::kStore) != 0;
  const bool is_global = access.space == Index(Space::kGm);
  const auto space = static_cast<Space>(access.space);
  const Range range{access.address, access.address + access.bytes};
  const std::span<const uint64_t> frames = WalkFrames(frame);
  if (nan_watch_) nan_watch_->LeaveKernel(frames);
  void* seen = may_wait_ ? WatchScalar(space, range, flags) : nullptr;
  if (in_trial()) return seen;
  // The kernel may hold the result of a poll until its next store, so no turn ends there.
  if (stores || seen != nullptr) {
    work_ += kWorkToIssue;
  } else {
    Spend(kWorkToIssue);
  }
  if (is_global && is_apart() &&
      ((flags & abi::kAtomic) != 0 || !memory_.CanDefer(range, stores) ||
       (stores && memory_.deferred().full()))) {
    Rejoin();
  }
  Op op = stores ? Op::npusan_store : Op::npusan_load;
  if ((flags & abi::kUncached) != 0)
    op = stores ? Op::npusan_store_uncached : Op::npusan_load_uncached;
  if ((flags & abi::kAtomic) != 0) op = Op::npusan_store_atomic;
  RecordViews();
  recorder_->Record(op, access, frames, provenance_.TakeArgument());
  if (stores && is_global && may_wait_) {
    const bool adds = op == Op::npusan_store_atomic;
    const Type whole = access.bytes == 1 ? Type::kS8 : access.bytes == 2 ? Type::kS16 : Type::kS32;
    const InstructionId id{number_, recorder_->last_number()};
    SettleStore();
    OpenWrite({Box::Of(range), id, adds, adds ? whole : Type::kNone,
               op == Op::npusan_store ? cache_epoch_ : 0});
  }
  std::byte* host = stores && is_global ? memory_.FindForStore(range) : memory_.Find(space, range);
  if (host != nullptr) {
    if (nan_watch_) nan_watch_->AccessScalar(space, range, stores, host);
    return seen != nullptr ? seen : host;
  }
  // A block copy asks for its source and then its target, and both must stay valid.
  nowhere_.resize(std::max<size_t>(nowhere_.size(), access.bytes));
  std::fill_n(nowhere_.begin(), access.bytes, std::byte{0});
  return nowhere_.data();
}

uint64_t Core::Query(uint32_t query) const {
  const LaunchShape& shape = launch_->shape;
  const bool is_vector = kind_ == CoreKind::kVector;
  switch (query) {
    case abi::kBlockIndex:
      return shape.BlockOf(number_);
    case abi::kBlockCount:
      return shape.blocks;
    case abi::kSubblockIndex:
      return is_vector ? number_ % shape.vectors_per_block : 0;
    case abi::kSubblockCount:
      return is_vector ? shape.vectors_per_block : 1;
    default:
      return registers_[static_cast<Register>(query - abi::kRegister)];
  }
}

void Core::StopUnsupported(std::string_view name, const void* frame) {
  WalkFrames(frame);
  Stop(name);
}

void Core::Stop(std::string_view what) {
  if (in_trial()) EndTrial();
  Rejoin();
  recorder_->Note(Op::npusan_unsupported, frames_, std::vector<uint64_t>(what.begin(), what.end()));
  Retire();
  ExitForRecordedLackOf(std::string(what) + ", used at " +
                        launch_->function.image->SourceLine(frames_));
}

}  // namespace npusan::simulator
