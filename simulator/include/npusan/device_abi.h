// The calls that compiled kernels make into the simulator.
#pragma once

#include <cstdint>

namespace npusan::abi {

enum Query : uint32_t { kBlockIndex, kBlockCount, kSubblockIndex, kSubblockCount, kRegister };

// The flags of __npusan_access: the Space in the low byte, then these.
constexpr uint32_t kStore = 1 << 8;
constexpr uint32_t kUncached = 1 << 9;
constexpr uint32_t kAtomic = 1 << 10;
constexpr uint32_t kWidthShift = 16;
constexpr uint32_t kUnusedBytesShift = 24;

// On-chip qualifiers are the address spaces from 2 up, in the order of npusan::Space.
constexpr uint32_t kLastAddressSpace = 8;
// GM, past the scalar data cache.
constexpr uint32_t kUncachedAddressSpace = 20;

// A number in the bits of a pointer that no address uses, which says where the pointer came from.
// It is added, so that an address below zero leaves it whole.
struct Tag {
  static constexpr uint32_t kMarkShift = 62;

  constexpr uint64_t Of(uint64_t number) const {
    return mark << kMarkShift | number << address_bits;
  }
  constexpr uint64_t AddressIn(uint64_t pointer) const {
    return static_cast<int64_t>(pointer << (64 - address_bits)) >> (64 - address_bits);
  }
  constexpr bool IsIn(uint64_t pointer) const {
    return (pointer - AddressIn(pointer)) >> kMarkShift == mark;
  }
  constexpr uint64_t NumberIn(uint64_t pointer) const {
    return (pointer - AddressIn(pointer) - Of(0)) >> address_bits;
  }
  constexpr uint64_t Remove(uint64_t pointer) const {
    return IsIn(pointer) ? AddressIn(pointer) : pointer;
  }

  uint64_t mark;
  uint32_t address_bits;
};
// On chip, the number is that of a view. Any 32-bit index into a tensor fits below it.
constexpr Tag kViewTag{1, 40};
// In GM, the number says which of the kernel's arguments it is.
constexpr Tag kArgumentTag{2, 48};

// A tensor's origin is its buffer's number times this, plus its generation.
constexpr uint32_t kGenerations = 13;

// Set in the configuration of a cross-core signal that st_dev sends.
constexpr uint64_t kStoredSignal = uint64_t{1} << 63;

// An image has this section if one of its loops may wait.
constexpr char kPollsSection[] = ".npusan.polls";

// A kernel `K` has the entry `K` + suffix for each kind of core that it runs on.
constexpr char kVectorSuffix[] = "_mix_aiv";
constexpr char kCubeSuffix[] = "_mix_aic";

}  // namespace npusan::abi

#pragma GCC visibility push(default)
extern "C" {
// `code` is the instruction's id, then from bit 16 three element types of 5 bits. Each operand
// follows as a uint64_t.
void __npusan_issue(uint32_t code, ...) noexcept;
// Records a scalar load or store, and returns the host address to carry it out at.
void* __npusan_access(uint64_t address, uint64_t bytes, uint32_t flags) noexcept;
// On the way into a loop that may wait, with 1, and out of it, with -1.
void __npusan_nest(int32_t change) noexcept;
// Reports what a loop's exit compares, but only while some core runs a trial.
void __npusan_test(uint32_t number, uint64_t first, uint64_t second) noexcept;
// Records that some bytes of an on-chip memory are set aside, and returns their origin. `record`
// is where the library keeps them. `pool` is null, or the address and size of their pool.
uint32_t __npusan_declare(const void* record, uint32_t kind, uint32_t space, uint64_t address,
                          uint64_t bytes, const uint32_t* pool) noexcept;
// The tag for the addresses of a tensor. `position` is Ascend C's.
__attribute__((const)) uint64_t __npusan_view(uint32_t origin, uint32_t address, uint32_t bytes,
                                              uint32_t position) noexcept;
// For kRegister, add the npusan::Register.
uint64_t __npusan_query(uint32_t query) noexcept;
// Ends the kernel. `cause` completes "the kernel was checked only up to".
void __npusan_crash(const char* cause) noexcept;
// Ends the kernel unless its stack has room for so many more bytes.
void __npusan_need_stack(uint64_t bytes) noexcept;
// Stops the program.
void __npusan_unsupported(const char* name) noexcept;
}
#pragma GCC visibility pop
