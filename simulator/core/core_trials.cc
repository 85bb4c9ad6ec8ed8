// How a core runs a trial: it goes on from a read, touches nothing but its own state, and is then
// put back.
#include <atomic>
#include <cstring>
#include <string_view>

#include "simulator/core/core.h"
#include "simulator/core/memory/execution.h"

// How many cores are in a trial. Kernels report their tests only then.
extern "C" {
std::atomic<uint32_t> __npusan_trials;
}

namespace npusan::simulator {
namespace {

// The simulator's entries save all the kernel's registers, on x86-64 just below their frames.
#ifdef __x86_64__
constexpr uint64_t kSavedBelowFrame = 40;
#else
constexpr uint64_t kSavedBelowFrame = 0;
#endif

uint64_t HashOf(Range host) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(host.begin), host.size()});
}

Range HostRangeOf(std::span<const std::byte> bytes) {
  const auto start = reinterpret_cast<uint64_t>(bytes.data());
  return {start, start + bytes.size()};
}

uint64_t KeyOf(uint64_t site, Range hull) { return Scramble(site + hull.begin) + hull.end; }

}  // namespace

uint64_t Core::HashFrames() const {
  uint64_t hash = 0;
  for (const uint64_t frame : frames_)
    hash = (hash << 21 | hash >> 43) * 0x9e3779b97f4a7c15 + frame;
  return hash ^ hash >> 29;
}

// A read of memory that does not exist has no extent, and always gives zeros.
Read Core::ReadOf(const Footprint& footprint) {
  const Access& source = footprint.accesses.back();
  const uint64_t site = HashFrames();
  Read read{site, KeyOf(site, source.hull), {}, footprint.accesses[0].hull};
  if (memory_.Find(Space::kGm, source.hull) == nullptr) return read;
  read.extent =
      source.piece_count == 1 ? footprint.PiecesOf(source)[0].extent : Box::Of(source.hull);
  return read;
}

Read Core::ReadOf(Space space, Range bytes, bool cached) {
  const uint64_t site = HashFrames();
  const bool is_in_gm = space == Space::kGm && memory_.Find(space, bytes) != nullptr;
  return {site, KeyOf(site, bytes), is_in_gm ? Box::Of(bytes) : Box(), {}, cached};
}

void Core::ConductTrials() {
  const auto conduct = std::exchange(conduct_, nullptr);
  const Fiber::Checkpoint stack = fiber_.Save();
  const LocalMemory::Checkpoint locals = Locals().Save(stack.stack.size());
  auto own = std::tuple_cat(std::tie(registers_, queues_, block_local_storage_, block_locals_,
                                     stack_window_, frame_, frame_storage_, frames_, polls_.depth),
                            provenance_.Recent());
  const auto saved = std::apply([](const auto&... parts) { return std::tuple(parts...); }, own);
  std::unique_ptr<NanWatch> nan_watch = std::move(nan_watch_);
  recorder_->Mute(true);
  memory_.lens = &polls_.lens;
  polls_.lens.BeginTrial();
  ++__npusan_trials;
  conduct([&](const Trial::Plan& plan) {
    Trial trial(plan);
    trial_ = &trial;
    polls_.lens.Suppose(plan.spares_first_read ? nullptr : plan.supposition);
    fiber_.Switch();
    trial_ = nullptr;
    trial_store_ = {};
    for (; !overwritten_.empty(); overwritten_.pop_back()) {
      std::ranges::copy(overwritten_.back().second, overwritten_.back().first);
    }
    own = saved;
    fiber_.Restore(stack);
    Locals().Restore(locals);
    return trial;
  });
  --__npusan_trials;
  polls_.lens.EndTrial();
  memory_.lens = nullptr;
  recorder_->Mute(false);
  nan_watch_ = std::move(nan_watch);
}

uint64_t Core::HashState() const {
  const Range stack{reinterpret_cast<uint64_t>(frame_) - kSavedBelowFrame, fiber_.stack().end};
  uint64_t state = registers_.fingerprint();
  for (const Range part : {stack, block_locals_, HostRangeOf(stack_window_)}) {
    state = Scramble(state + HashOf(part));
  }
  std::set<std::pair<const std::byte*, size_t>> written;
  for (const auto& [host, old] : overwritten_) written.emplace(host, old.size());
  for (const auto& [host, bytes] : written) {
    state = Scramble(state + HashOf(HostRangeOf({host, bytes})));
  }
  return state;
}

void Core::Add(Step step, uint64_t work) {
  if (!trial_store_.empty()) {
    polls_.lens.Write(std::exchange(trial_store_, {}), scalar_bytes_[1].data());
  }
  if (step.rereads && trial_->plan().spares_first_read && !trial_->steps().empty()) {
    polls_.lens.Suppose(trial_->plan().supposition);
  }
  step.depth = polls_.depth;
  if (trial_->Add(step, work)) return;
  if (trial_->is_stuck()) trial_->state = HashState();
  fiber_.Switch();
}

void Core::EndTrial() {
  const uint64_t site = HashFrames() + 1;
  Add({Step::Kind::kGlobal, site, site});
  fiber_.Switch();
  __builtin_unreachable();
}

void Core::Test(uint32_t number, uint64_t first, uint64_t second) {
  constexpr size_t kMostCompared = 4;
  if (trial_ == nullptr) return;
  if (trial_->compared.size() < kMostCompared) {
    for (const uint64_t side : {first, second})
      trial_->compared.push_back(static_cast<int32_t>(side));
  }
  Add({Step::Kind::kTest, 0, Scramble(Scramble(first, number) + second)});
}

void Core::KeepForUndo(Space space, Range range) {
  range.end = std::min(range.end, memory_.capacity(space));
  if (std::byte* host = memory_.Find(space, range)) {
    overwritten_.emplace_back(host, std::vector<std::byte>(host, host + range.size()));
  }
}

bool Core::Rereads(const Read& read) const {
  return read.key == subject_.key ||
         (!read.extent.empty() && Overlap(read.extent, subject_.extent).has_value());
}

void Core::TryControl(const Instruction& instruction) {
  const Op op = instruction.op();
  if (op == Op::wait_flag_dev || op == Op::trap || op == Op::npusan_endless_alloc) EndTrial();
  provenance_.taken().clear();
  const uint64_t site = HashFrames();
  Add({op == Op::dcci                   ? Step::Kind::kFlush
       : op == Op::ffts_cross_core_sync ? Step::Kind::kGlobal
                                        : Step::Kind::kSync,
       site, site});
  if (instruction.info->effect == Effect::kRegister) {
    registers_.Apply(instruction);
    if (ClearsUnitFlags(instruction)) queues_.ClearUnitFlags();
  } else if (instruction.info->effect == Effect::kSync) {
    Enqueue(instruction, {});
  }
}

void Core::TryAccess(const Instruction& instruction, const Footprint& footprint) {
  const uint64_t site = HashFrames();
  Step step{Step::Kind::kOnChip, site, site};
  uint64_t work = 0;
  for (const Access& access : footprint.accesses) {
    step.key = KeyOf(step.key, access.hull);
    if (access.space == Space::kGm) step.kind = Step::Kind::kGlobal;
    step.uses_copied |=
        access.space == Space::kUb && access.reads() && access.hull.Overlaps(subject_.copied);
    work += IsTried(footprint) ? access.data_bytes : 0;
  }
  if (CopiesGmToUb(footprint)) {
    const Read read = ReadOf(footprint);
    step.rereads = Rereads(read);
    if (step.rereads || read.extent.bytes() <= kMostPolledBytes) step.key = read.key;
  }
  step.is_bulk = !footprint.accesses.empty() && !IsTried(footprint);
  provenance_.taken().clear();
  Add(step, work);
  if (footprint.refused) EndTrial();
  Enqueue(instruction, footprint);
}

// The cube's memories and long copies to GM have no way back to a test, and are left alone.
bool Core::IsTried(const Footprint& footprint) {
  if (footprint.accesses.empty()) return false;
  const Access& target = footprint.accesses[0];
  return target.space == Space::kUb ||
         (target.space == Space::kGm && target.data_bytes <= WriteLog::kMostKeptBytes &&
          footprint.accesses.back().space == Space::kUb);
}

void Core::TryRun(const Instruction& instruction, const Footprint& footprint,
                  const Registers& registers) {
  if (!IsTried(footprint)) return;
  for (const Access& access : footprint.accesses) {
    if (access.space != Space::kGm && access.writes()) KeepForUndo(access.space, access.hull);
  }
  Execute(instruction, footprint, registers);
}

void* Core::TryScalar(Space space, Range range, bool stores) {
  const Read read = ReadOf(space, range, false);
  provenance_.taken().clear();
  Add({space == Space::kGm ? Step::Kind::kGlobal : Step::Kind::kOnChip, read.site, read.key,
       !stores && Rereads(read)});
  if (range.size() > kMostPolledBytes) EndTrial();
  std::byte* host = memory_.Find(space, range);
  if (host != nullptr && space != Space::kGm) {
    if (stores) KeepForUndo(space, range);
    return host;
  }
  std::vector<std::byte>& bytes = scalar_bytes_[stores ? 1 : 0];
  bytes.assign(range.size(), std::byte{0});
  if (host != nullptr) polls_.lens.Read(range, bytes.data());
  if (host != nullptr && stores) trial_store_ = range;
  return bytes.data();
}

}  // namespace npusan::simulator
