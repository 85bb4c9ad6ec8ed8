// The calls with which the compiler plugin checks a kernel's scalar code, SIMD or SIMT.
//
// Each value and each byte of the stack has an origin. It is 0 for a sound value. Otherwise it
// holds a forms::OriginKind, and the low bits of the address of the code that made the value.
#pragma once

#include <cstdint>

namespace npusan::abi {

constexpr uint32_t kOriginKindShift = 29;

// What the simulator keeps beside the stack of a core or a SIMT thread.
struct Locals {
  static constexpr uint32_t kWidestAccess = 64;  // In bytes, of those that are followed inline.
  static constexpr uint32_t kSlots = 512;

  uint64_t stack;
  uint64_t stack_bytes;
  // For each byte of the stack: its origin, and whether a pointer may lead there.
  uint32_t* origins;
  uint8_t* is_variable;
  // Stand in for the origins of all other memory.
  uint32_t zeros[kWidestAccess];
  uint32_t ignored[kWidestAccess];
  // The origins of a call's arguments and result.
  uint32_t slots[kSlots];
};

}  // namespace npusan::abi

#pragma GCC visibility push(default)
extern "C" {
npusan::abi::Locals* __npusan_locals() noexcept;
// Records the note `op` of scalar_forms.h, with the operands that follow its thread.
void __npusan_note(uint32_t op, uint64_t first, uint64_t second, uint64_t third) noexcept;
// At the start of a SIMT kernel.
void __npusan_bound_threads(uint32_t most, uint32_t is_declared) noexcept;
// An access leaves the variable of `size` bytes at `variable`. Returns where to carry it out.
void* __npusan_overrun(const void* address, uint64_t bytes, const void* variable, uint64_t size,
                       uint32_t stores) noexcept;

// These give an origin at their caller.
uint32_t __npusan_origin(uint32_t kind) noexcept;
uint32_t __npusan_cut(uint64_t value, uint32_t bits) noexcept;

void __npusan_set_origins(const void* to, uint32_t origin, uint64_t bytes) noexcept;
void __npusan_copy_origins(const void* to, const void* from, uint64_t bytes) noexcept;
// The origins of the values of __npusan_simt_meet and __npusan_simt_peer.
void __npusan_offer_origin(uint32_t origin) noexcept;
uint32_t __npusan_peer_origin(uint32_t lane) noexcept;

// `use` is a forms::UseKind.
void __npusan_undefined_use(uint32_t origin, uint32_t use) noexcept;
void __npusan_undefined_store(uint32_t origin, const void* address) noexcept;
// Ahead of __npusan_issue, with the same arguments and then the origin of each operand.
void __npusan_doubtful_issue(uint32_t code, ...) noexcept;
}
#pragma GCC visibility pop
