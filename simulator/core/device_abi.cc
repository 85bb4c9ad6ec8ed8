// Hands a kernel's calls to the core that is running it.
#include "npusan/device_abi.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "simulator/core/core.h"

namespace {

using npusan::simulator::Core;

Core& RunningCore() {
  Core* core = Core::Current();
  if (core == nullptr) {
    std::fputs("npusan: device code was called on the host, outside a <<<>>> launch\n", stderr);
    std::abort();
  }
  return *core;
}

bool MayHaveTag(uint64_t pointer) { return pointer >> npusan::abi::kArgumentTag.address_bits != 0; }

}  // namespace

void __npusan_issue(uint32_t code, ...) noexcept {
  __builtin_unwind_init();  // See core_trials.cc.
  std::array<uint64_t, npusan::kMaxOperands> operands;
  const auto type = [code](int shift) { return static_cast<npusan::Type>(code >> shift & 31); };
  const npusan::Instruction instruction{
      npusan::FindInstruction(code & 0xffff), {type(16), type(21), type(26)}, operands.data()};
  if (instruction.info == nullptr) {
    RunningCore().StopUnsupported("an instruction of a newer npusan", __builtin_frame_address(0));
  }
  va_list arguments;
  va_start(arguments, code);
  for (size_t i = 0; i < instruction.info->operands.size(); ++i) {
    operands[i] = va_arg(arguments, uint64_t);
    if ((instruction.info->address_mask >> i & 1) != 0 && MayHaveTag(operands[i])) {
      operands[i] = RunningCore().provenance().Take(i, operands[i]);
    }
  }
  va_end(arguments);
  RunningCore().Issue(instruction, __builtin_frame_address(0));
}

void* __npusan_access(uint64_t address, uint64_t bytes, uint32_t flags) noexcept {
  __builtin_unwind_init();
  Core& core = RunningCore();
  const uint64_t space = flags & 0xff;
  if (space == Index(npusan::Space::kGm)) {
    if (core.IsPrivate(address)) {
      if (!core.IsStray(address, bytes)) return reinterpret_cast<void*>(address);
      return npusan::simulator::SkipStrayAccess(bytes, (flags & npusan::abi::kStore) != 0,
                                                __builtin_frame_address(0));
    }
    if (core.IsInImage(address)) {
      if ((flags & npusan::abi::kStore) != 0) core.UseSharedVariable(true);
      return reinterpret_cast<void*>(address);
    }
    if (std::byte* stack = core.InStackWindow({address, address + bytes})) return stack;
  }
  if (MayHaveTag(address)) address = core.provenance().Take(0, address);
  return core.AccessScalar({address, space, bytes, flags >> npusan::abi::kWidthShift}, flags,
                           __builtin_frame_address(0));
}

uint32_t __npusan_declare(const void* record, uint32_t kind, uint32_t space, uint64_t address,
                          uint64_t bytes, const uint32_t* pool) noexcept {
  __builtin_unwind_init();
  npusan::forms::Buffer buffer{.kind = kind, .space = space, .address = address, .bytes = bytes};
  if (pool != nullptr) {
    buffer.in_pool = 1;
    buffer.pool_address = pool[0];
    buffer.pool_bytes = pool[1];
  }
  RunningCore().Declare(record, buffer, __builtin_frame_address(0));
  return buffer.buffer * npusan::kGenerations;
}

uint64_t __npusan_view(uint32_t origin, uint32_t address, uint32_t bytes,
                       uint32_t position) noexcept {
  return RunningCore().provenance().TagOf(origin, address, bytes, position != 0);
}

// The plugin alone calls these.
extern "C" uint64_t __npusan_tag_argument(uint64_t pointer, uint64_t offset) noexcept {
  return RunningCore().provenance().TagArgument(pointer, offset);
}

extern "C" void __npusan_expose(uint64_t pointer) noexcept {
  RunningCore().provenance().Expose(pointer);
}

extern "C" void __npusan_rejoin(uint32_t stores) noexcept {
  RunningCore().UseSharedVariable(stores != 0);
}

extern "C" void* __npusan_block_locals(const std::byte* initial, uint64_t bytes) noexcept {
  return RunningCore().BlockLocals({initial, bytes});
}

void __npusan_nest(int32_t change) noexcept { RunningCore().Nest(change); }

void __npusan_test(uint32_t number, uint64_t first, uint64_t second) noexcept {
  RunningCore().Test(number, first, second);
}

uint64_t __npusan_query(uint32_t query) noexcept { return RunningCore().Query(query); }

void __npusan_unsupported(const char* name) noexcept {
  RunningCore().StopUnsupported(name, __builtin_frame_address(0));
}
