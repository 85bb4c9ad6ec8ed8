#include "simulator/core/core.h"

#include <unistd.h>

#include <cstdio>

#include "npusan/device_abi.h"
#include "simulator/core/execution.h"

namespace npusan::simulator {
namespace {

constexpr int kUnsupportedStatus = 70;

[[gnu::tls_model("initial-exec")]] thread_local Core* current_core = nullptr;

Instruction Plain(Op op, const uint64_t* operands = nullptr) {
  return {FindInstruction(Index(op)), {}, operands};
}

}  // namespace

Core::Core(const Chip& chip, CoreKind kind, const GlobalMemory& global)
    : kind_(kind), memory_(chip, kind, global) {}

Core* Core::Current() { return current_core; }

void Core::Start(LaunchState& launch, uint32_t number) {
  launch_ = &launch;
  number_ = number;
  state_ = State::kRunnable;
  image_ = launch.function.image->addresses();
  const auto locals = reinterpret_cast<uint64_t>(launch.block_locals.data());
  block_locals_ = {locals, locals + launch.block_locals.size()};
  const auto initial = launch.function.image->initial_block_locals();
  saved_block_locals_.assign(initial.begin(), initial.end());
  saved_block_locals_.resize(launch.block_locals.size());
  registers_ = {};
  queues_ = {};
  small_reads_ = 0;
  memory_.ForgetBlocks();
  probe_.emplace(launch.probe_words, number, [] { usleep(50); });
  fiber_.Start([this] {
    const KernelFunction& function = launch_->function;
    (kind_ == CoreKind::kVector ? function.vector_entry : function.cube_entry)(launch_->arguments);
    Record(Plain(Op::npusan_end), {});
    Halt(queues_.idle() ? State::kFinished : State::kStuck);
  });
}

void Core::Resume() {
  std::ranges::copy(saved_block_locals_, launch_->block_locals.begin());
  current_core = this;
  fiber_.Switch();
  current_core = nullptr;
  std::ranges::copy(launch_->block_locals, saved_block_locals_.begin());
}

void Core::Halt(State state) {
  state_ = state;
  ++launch_->progress;
  fiber_.Switch();
  __builtin_unreachable();
}

std::span<const uint64_t> Core::WalkFrames(const void* frame) {
  frame_count_ = 0;
  for (const auto* link = static_cast<const uint64_t*>(frame); frame_count_ < frames_.size();) {
    const auto* caller = reinterpret_cast<const uint64_t*>(link[0]);
    // The outermost frame in the image is the generated entry, which has no source.
    if (!fiber_.stack().Contains(link[0]) || !image_.Contains(caller[1])) break;
    frames_[frame_count_++] = link[1] - image_.begin;
    link = caller;
  }
  return {frames_.data(), frame_count_};
}

void Core::Record(const Instruction& instruction, std::span<const uint64_t> frames) {
  if (!probe_->recording()) return;
  const Types& types = instruction.types;
  probe_->Append(
      {.op = Index(instruction.op()) & 0xffff,
       .types = (Index(types[0]) | Index(types[1]) << 5 | Index(types[2]) << 10) & 0x7fff,
       .frames = frames.size() & 0x3f,
       .operands = instruction.info->operands.size() & 0x1f,
       .list = instruction.list.size() & 0x3fffff},
      frames.data(), instruction.operands, instruction.list.data());
}

uint64_t Core::Issue(Instruction instruction, const void* frame) {
  const std::span<const uint64_t> frames = WalkFrames(frame);
  if (instruction.info->pipe == Pipe::kVector) {
    list_.clear();
    ResolveVector(instruction, registers_, memory_, list_);
    instruction.list = list_;
  }
  Record(instruction, frames);
  if (instruction.info->touches_memory()) {
    const Footprint& footprint = launch_->footprints[frames_[0]].Get(instruction, registers_);
    if (footprint.refused) Stop("this variant of " + std::string(instruction.info->name), frames);
    Enqueue(instruction, footprint);
    const auto global = std::ranges::find(footprint.accesses, Space::kGm, &Access::space);
    if (global != footprint.accesses.end()) NoteGlobalAccess(global->writes(), global->data_bytes);
  } else if (instruction.info->effect == Effect::kRegister) {
    registers_.Apply(instruction);
  } else if (instruction.op() == Op::wait_flag_dev) {
    while (!launch_->flags.TryWait(number_, instruction.operands[0])) fiber_.Switch();
  } else if (instruction.info->effect == Effect::kSync) {
    Enqueue(instruction, {});
  } else if (instruction.op() == Op::trap) {
    Halt(State::kTrapped);
  }
  return 0;
}

void Core::Enqueue(const Instruction& instruction, const Footprint& footprint) {
  const auto slot = queues_.Issue(instruction);
  if (!queues_.Start(slot)) {
    HeldWork work{
        instruction, {}, {instruction.list.begin(), instruction.list.end()}, registers_, footprint};
    std::copy_n(instruction.operands, instruction.info->operands.size(), work.operands.begin());
    queues_.Hold(slot, std::move(work));
    if (queues_.stuck()) Halt(State::kStuck);
    return;
  }
  Run(instruction, footprint, registers_);
  queues_.Release([this](const auto&, HeldWork& work) {
    work.instruction.operands = work.operands.data();
    work.instruction.list = work.list;
    Run(work.instruction, work.footprint, work.registers);
  });
}

void Core::Run(const Instruction& instruction, const Footprint& footprint,
               const Registers& registers) {
  if (instruction.op() == Op::ffts_cross_core_sync) {
    launch_->flags.Signal(number_, CoreFlag::Of(instruction.As<forms::CoreSignal>()), {},
                          [this](uint32_t) { ++launch_->progress; });
  }
  if (footprint.accesses.empty()) return;
  Execution execution(instruction, footprint, registers, registers_, memory_);
  if (instruction.info->effect == Effect::kCopy) return execution.Write(execution.Read(1));
  if (!(instruction.info->pipe == Pipe::kVector ? ExecuteVector : ExecuteCube)(execution)) {
    Stop(std::string(instruction.info->name) + " on these types", {frames_.data(), frame_count_});
  }
}

// A core may be polling, so it gives way now and then.
void Core::NoteGlobalAccess(bool writes, uint64_t bytes) {
  if (writes) {
    launch_->idle_turns = 0;
    ++launch_->progress;
  } else if (bytes <= 4096 && ++small_reads_ % 256 == 0) {
    if (++launch_->idle_turns < 1 << 18) ++launch_->progress;
    fiber_.Switch();
  }
}

void* Core::AccessScalar(const forms::ScalarLoad& access, uint32_t flags, const void* frame) {
  const bool stores = (flags & abi::kStore) != 0;
  if (access.space == Index(Space::kGm)) NoteGlobalAccess(stores, access.bytes);
  Op op = stores ? Op::npusan_store : Op::npusan_load;
  if ((flags & abi::kUncached) != 0)
    op = stores ? Op::npusan_store_uncached : Op::npusan_load_uncached;
  if ((flags & abi::kAtomic) != 0) op = Op::npusan_store_atomic;
  Record(Plain(op, &access.address), WalkFrames(frame));
  const Range range{access.address, access.address + access.bytes};
  if (std::byte* host = memory_.Find(static_cast<Space>(access.space), range)) return host;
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
  Stop(name, WalkFrames(frame));
}

// Going on would give wrong results, and most programs ignore the status of a launch.
void Core::Stop(std::string_view what, std::span<const uint64_t> frames) {
  const std::vector<uint64_t> letters(what.begin(), what.end());
  Instruction note = Plain(Op::npusan_unsupported);
  note.list = letters;
  Record(note, frames);
  Retire();
  std::fprintf(stderr, "npusan: the simulator lacks %s, used at %s\n", std::string(what).c_str(),
               launch_->function.image->SourceLine(frames).c_str());
  std::fflush(stdout);
  _exit(kUnsupportedStatus);
}

}  // namespace npusan::simulator
