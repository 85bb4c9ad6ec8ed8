// Records what the compiler plugin's checks of scalar code find, in SIMD and SIMT kernels alike.
#include <cstdarg>

#include "common/isa/scalar_forms.h"
#include "simulator/core/crash.h"
#include "simulator/core/probing.h"
#include "simulator/core/scalar/local_memory.h"
#include "simulator/core/simt/simt_block.h"

namespace npusan::simulator {
namespace {

constexpr uint32_t kOriginAddress = (1U << abi::kOriginKindShift) - 1;
// The host could run out of memory to skip a longer block copy.
constexpr uint64_t kLongestSkippedBytes = 1 << 26;

LocalMemory& Locals() { return KernelHost::Current()->Locals(); }

uint32_t OriginAt(const void* code, uint32_t kind) {
  return kind << abi::kOriginKindShift | (reinterpret_cast<uint64_t>(code) & kOriginAddress);
}

Range BytesAt(const void* start, uint64_t bytes) {
  return {reinterpret_cast<uint64_t>(start), reinterpret_cast<uint64_t>(start) + bytes};
}

// Records the note `op` at the kernel's call that led to `frame`, after its origin if it has one.
void Note(const void* frame, uint32_t origin, Op op, std::array<uint64_t, 4> operands,
          std::span<const uint64_t> list = {}) {
  KernelHost& host = *KernelHost::Current();
  const auto [warp, lanes] = host.PrepareNote();
  if (origin != 0) {
    const uint64_t code = (origin - host.image().begin) & kOriginAddress;
    const uint64_t words[] = {warp, lanes, origin >> abi::kOriginKindShift};
    host.Note({FindInstruction(Index(Op::npusan_origin)), {}, words}, {&code, 1});
  }
  const uint64_t words[] = {warp, lanes, operands[0], operands[1], operands[2], operands[3]};
  std::array<uint64_t, kMostFrames> storage;
  host.Note({FindInstruction(Index(op)), {}, words, list},
            WalkStack(frame, host.stack(), host.image(), storage));
}

void* Skip(const void* frame, uint64_t offset, uint64_t bytes, uint64_t size, bool stores) {
  Note(frame, 0, Op::npusan_local_overrun, {offset, bytes, size, stores ? 1U : 0U});
  if (bytes > kLongestSkippedBytes) {
    KernelHost& host = *KernelHost::Current();
    std::array<uint64_t, kMostFrames> storage;
    host.Crash("its overrun of a local variable",
               WalkStack(frame, host.stack(), host.image(), storage));
  }
  return Locals().Nowhere(bytes);
}

// `instruction` is the list of the notes about its operands.
void NoteOperand(const void* frame, std::span<const uint64_t> instruction, uint64_t operand,
                 uint32_t origin) {
  if (origin >> abi::kOriginKindShift != forms::kConversion) {
    return Note(frame, origin, Op::npusan_undefined_use, {forms::kInOperand, operand}, instruction);
  }
  // An operand that was only computed from a cut value may well be meant so.
  const auto [value, bits] = Locals().cuts[origin];
  if (instruction[forms::kFirstOperand + operand] != (value & ((uint64_t{1} << bits) - 1))) return;
  Note(frame, origin, Op::npusan_cut_operand, {operand, value, bits}, instruction);
}

}  // namespace

void* SkipStrayAccess(uint64_t bytes, bool stores, const void* frame) {
  return Skip(frame, 0, bytes, 0, stores);
}

// C linkage makes these the functions of scalar_abi.h.
extern "C" {

abi::Locals* __npusan_locals() noexcept { return &Locals().shared(); }

void __npusan_note(uint32_t op, uint64_t first, uint64_t second, uint64_t third) noexcept {
  Note(__builtin_frame_address(0), 0, static_cast<Op>(op), {first, second, third});
}

void __npusan_bound_threads(uint32_t most, uint32_t is_declared) noexcept {
  if (!SimtBlock::Current().IsFirstAbove(most)) return;
  Note(__builtin_frame_address(0), 0, Op::npusan_launch_bounds, {most, is_declared});
}

void* __npusan_overrun(const void* address, uint64_t bytes, const void* variable, uint64_t size,
                       uint32_t stores) noexcept {
  const uint64_t offset =
      reinterpret_cast<uint64_t>(address) - reinterpret_cast<uint64_t>(variable);
  return Skip(__builtin_frame_address(0), size == 0 ? 0 : offset, bytes, size, stores != 0);
}

uint32_t __npusan_origin(uint32_t kind) noexcept {
  return OriginAt(__builtin_return_address(0), kind);
}

uint32_t __npusan_cut(uint64_t value, uint32_t bits) noexcept {
  const uint32_t origin = OriginAt(__builtin_return_address(0), forms::kConversion);
  Locals().cuts[origin] = {value, bits};
  return origin;
}

void __npusan_set_origins(const void* to, uint32_t origin, uint64_t bytes) noexcept {
  std::ranges::fill(Locals().OriginsOf(BytesAt(to, bytes)), origin);
}

void __npusan_copy_origins(const void* to, const void* from, uint64_t bytes) noexcept {
  const std::span<uint32_t> target = Locals().OriginsOf(BytesAt(to, bytes));
  const std::span<uint32_t> source = Locals().OriginsOf(BytesAt(from, bytes));
  if (source.empty()) {
    std::ranges::fill(target, 0);
  } else if (!target.empty()) {
    std::memmove(target.data(), source.data(), source.size_bytes());
  } else if (const uint32_t origin = std::ranges::max(source);
             origin >> abi::kOriginKindShift == forms::kQuotient &&
             !KernelHost::Current()->HoldsVariable(reinterpret_cast<uint64_t>(to))) {
    Note(__builtin_frame_address(0), origin, Op::npusan_undefined_use, {forms::kInStore});
  }
}

uint64_t __npusan_inactive_lane(uint32_t) noexcept { return 0; }

void __npusan_offer_origin(uint32_t origin) noexcept {
  SimtBlock::Current().thread().offered_origin = origin;
}

uint32_t __npusan_peer_origin(uint32_t lane) noexcept {
  return SimtBlock::Current().PeerOrigin(lane);
}

void __npusan_undefined_use(uint32_t origin, uint32_t use) noexcept {
  Note(__builtin_frame_address(0), origin, Op::npusan_undefined_use, {use});
}

void __npusan_undefined_store(uint32_t origin, const void* address) noexcept {
  if (KernelHost::Current()->HoldsVariable(reinterpret_cast<uint64_t>(address))) return;
  Note(__builtin_frame_address(0), origin, Op::npusan_undefined_use, {forms::kInStore});
}

void __npusan_doubtful_issue(uint32_t code, ...) noexcept {
  const InstructionInfo* info = FindInstruction(code & 0xffff);
  if (info == nullptr || info->effect == Effect::kNote) return;
  const size_t count = info->operands.size();
  std::array<uint64_t, forms::kFirstOperand + kMaxOperands> words{code & 0xffff, code >> 16 & 31,
                                                                  code >> 21 & 31, code >> 26 & 31};
  va_list arguments;
  va_start(arguments, code);
  for (size_t i = 0; i < count; ++i) words[forms::kFirstOperand + i] = va_arg(arguments, uint64_t);
  for (size_t i = 0; i < count; ++i) {
    if (const uint32_t origin = va_arg(arguments, uint32_t)) {
      NoteOperand(__builtin_frame_address(0), {words.data(), forms::kFirstOperand + count}, i,
                  origin);
    }
  }
  va_end(arguments);
}

}  // extern "C"

}  // namespace npusan::simulator
