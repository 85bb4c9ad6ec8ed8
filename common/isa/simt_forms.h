// Operands of SIMT records. One record stands for those threads of a warp that did the same thing.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "common/isa/footprint.h"
#include "common/isa/operand.h"

namespace npusan {

constexpr uint32_t kWarpSize = 32;
constexpr uint32_t kMostThreads = 2048;

// Each array in a block's UB has a slot of addresses to itself, and starts in the middle of it. So
// an overrun is known by its array, whatever the compiler would have put beside that.
constexpr uint32_t kUbSlotBits = 24;
constexpr uint64_t UbArrayAddress(uint64_t slot) { return (2 * slot + 1) << (kUbSlotBits - 1); }

// The bits of an access's `traits`.
enum SimtTrait : uint8_t {
  kVolatile = 1,  // Or it bypasses the cache.
  kPolling = 2,   // It is volatile or atomic, and a loop repeats it until its value will do.
  kCopying = 4,   // A load whose value is only stored again, so it may carry a struct's padding.
  kBlind = 8,     // An atomic or a volatile load whose result decides nothing.
};

// A poll may read a value that is older than so many atomics and flag stores to its address.
constexpr uint32_t kMostUnseenWrites = 128;

// Calls visit(lane) for each bit of `lanes`, lowest first.
template <typename Visit>
void ForEachLane(uint32_t lanes, Visit&& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<uint32_t>(std::countr_zero(lanes)));
}

// The lanes that a warp has in a block of `threads`.
constexpr uint32_t LanesOfWarp(uint32_t warp, uint32_t threads) {
  const uint32_t count = threads - warp * kWarpSize;
  return count >= kWarpSize ? UINT32_MAX : (1U << count) - 1;
}

namespace forms {

// clang-format off
// Blocks take turns, which a launch numbers from 0.
#define NPUSAN_SIMT_RESUME(F) F(turn, kU64)
NPUSAN_CONTROL_FORM(SimtResume, NPUSAN_SIMT_RESUME);

#define NPUSAN_SIMT_BEGIN(F) NPUSAN_SIMT_RESUME(F) \
  F(grid_x, kU16) F(grid_y, kU16) F(grid_z, kU16) F(block_x, kU16) F(block_y, kU16) F(block_z, kU16)
NPUSAN_CONTROL_FORM(SimtBegin, NPUSAN_SIMT_BEGIN);

// Thread (x, y, z) has the number x + X * (y + Y * z), which is 32 * warp + lane.
#define NPUSAN_WARP(F) F(warp, kU8) F(lanes, kU32)
NPUSAN_CONTROL_FORM(Warp, NPUSAN_WARP);

// `missing` has the members of the group that were waited for in vain.
#define NPUSAN_SIMT_MEET(F) NPUSAN_WARP(F) F(missing, kU32)
NPUSAN_CONTROL_FORM(SimtMeet, NPUSAN_SIMT_MEET);

// The i-th of the lanes has address + i % row * stride + i / row * row_stride. If `row` is 0, the
// list has each lane's distance from `address`. An atomic's `operation` is add, sub, exch, max, min,
// inc, dec, cas, and, or or xor, as 1 to 11. A poll's is the number of writes that it has not seen.
#define NPUSAN_SIMT_ACCESS(F) NPUSAN_WARP(F) \
  F(address, kAddress) F(stride, kU64) F(row, kU8) F(row_stride, kU64) \
  F(space, kU8) F(bytes, kU32) F(alignment, kU8) F(traits, kU8) F(operation, kU8)
NPUSAN_FORM(SimtAccess, NPUSAN_SIMT_ACCESS);
// clang-format on

}  // namespace forms

// A load, a store or an atomic, with the address of each lane.
struct WarpAccess {
  forms::SimtAccess form{};
  AccessKind kind = AccessKind::kRead;
  uint32_t count = 0;                         // Of lanes.
  std::array<uint64_t, kWarpSize> addresses;  // The lowest lane's first.
  Range hull;                                 // Empty if the addresses wrap around.
  uint64_t address_bits = 0;                  // All addresses, or-ed together.

  // False if the operands make no sense.
  bool Decode(const Instruction& instruction);
  // Derives the rest from `addresses` and the form's lanes and bytes. Returns the record's list,
  // which it keeps in `list`.
  std::span<const uint64_t> Encode(std::array<uint64_t, kWarpSize>& list);
  void Measure();

  Space space() const { return static_cast<Space>(form.space); }
  uint32_t unseen_writes() const {
    return kind == AccessKind::kRead && (form.traits & kPolling) != 0 ? form.operation : 0;
  }
  Use use() const { return (form.traits & kCopying) != 0 ? Use::kFlows : Use::kDecides; }
  // Needs a form with rows.
  Box box() const {
    return Box{form.address, form.bytes}
        .Repeated(form.row, static_cast<int64_t>(form.stride))
        .Repeated(count / form.row, static_cast<int64_t>(form.row_stride));
  }
  // Calls visit(lane, address).
  template <typename Visit>
  void ForEach(Visit&& visit) const {
    const uint64_t* address = addresses.data();
    ForEachLane(form.lanes, [&](uint32_t lane) { visit(lane, *address++); });
  }
};

}  // namespace npusan
