// The calls that SIMT kernels make into the simulator.
#pragma once

#include <cstdint>

#include "../acl/acl_dim3.h"

namespace npusan::abi {

// Follows a SIMT kernel's own arguments.
struct SimtShape {
  dim3 grid;
  dim3 block;
  uint64_t dynamic_ub_bytes = 0;
};

// A pointer into UB is this plus a UB address. No host memory is there.
constexpr uint64_t kUbWindow = uint64_t{1} << 60;
constexpr uint64_t kUbWindowBytes = uint64_t{1} << 44;

// A SIMT kernel `K` has the table `K` + this: a count, then as many pairs of a slot and a size, one
// for each of its arrays in UB. Slot 0 is the dynamic UB.
constexpr char kUbArraysSuffix[] = "_simt_ub";
// Each source that is compiled for SIMT defines this.
constexpr char kSimtSocSymbol[] = "__npusan_simt_soc";

// The flags of an access: its npusan::SimtTrait bits in the low byte, then these.
constexpr uint32_t kSimtStore = 1 << 8;
constexpr uint32_t kSimtMayNeverEnd = 1 << 9;  // It polls, and no counter ends its loop.
constexpr uint32_t kSimtOperationShift = 12;
constexpr uint32_t kSimtAlignmentShift = 16;
constexpr uint32_t kSimtTypeShift = 24;

enum class Atomic : uint32_t {
  kAdd = 1,
  kSub,
  kExch,
  kMax,
  kMin,
  kInc,
  kDec,
  kCas,
  kAnd,
  kOr,
  kXor
};
using Combine = uint64_t (*)(uint64_t old, uint64_t value, uint64_t compare);

enum class Scope : uint32_t { kBlock, kDevice };

}  // namespace npusan::abi

#pragma GCC visibility push(default)
extern "C" {
// Records a load or a store, and returns the host address to carry it out at.
void* __npusan_simt_access(uint64_t address, uint64_t bytes, uint32_t flags) noexcept;
// An atomic's width is its alignment. Returns the old value.
uint64_t __npusan_simt_atomic(uint64_t address, uint32_t flags, npusan::abi::Combine combine,
                              uint64_t value, uint64_t compare) noexcept;
void __npusan_simt_enter_polling_loop() noexcept;
void __npusan_simt_barrier() noexcept;
void __npusan_simt_fence(npusan::abi::Scope scope) noexcept;
// Waits for the lanes in `members`, or with 0 for those that get to the same place. Returns the
// lanes that have met, whose values __npusan_simt_peer then gives.
uint32_t __npusan_simt_meet(uint32_t members, uint64_t value) noexcept;
uint64_t __npusan_simt_peer(uint32_t lane) noexcept;
// Zero, which the plugin follows as an undefined value.
[[gnu::const]] uint64_t __npusan_inactive_lane(uint32_t lanes) noexcept;
// Like __npusan_simt_meet, but it exchanges nothing and orders no access.
uint32_t __npusan_simt_converge() noexcept;
// Around each call that leads to a meeting. Places are numbered in source order.
void __npusan_simt_enter(uint32_t place) noexcept;
void __npusan_simt_leave() noexcept;
bool __npusan_simt_is_private(uint64_t address) noexcept;
uint64_t __npusan_simt_clock() noexcept;
void __npusan_simt_trap() noexcept;
// On the host: starts the kernel whose arguments were staged.
void __npusan_simt_launch(dim3 grid, dim3 block, uint64_t dynamic_ub_bytes = 0,
                          void* stream = nullptr);
}
#pragma GCC visibility pop
