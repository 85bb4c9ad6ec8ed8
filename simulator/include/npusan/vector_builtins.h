// Builtins of the vector unit that are not plain rows of the instruction table.
#pragma once

#include "builtin_support.h"

// Results that instructions leave in registers.
NPUSAN_BUILTIN int64_t get_acc_val() { return NPUSAN_READ_REGISTER(kAccumulator); }
NPUSAN_BUILTIN int64_t get_max_min_cnt() { return NPUSAN_READ_REGISTER(kExtreme); }
NPUSAN_BUILTIN int64_t get_rsvd_cnt() { return NPUSAN_READ_REGISTER(kKeptCount); }
NPUSAN_BUILTIN int64_t get_vms4_sr() { return NPUSAN_READ_REGISTER(kMergedCounts); }
// Results overflow to infinity, and in that mode nothing raises this status.
NPUSAN_BUILTIN uint64_t get_overflow_status() { return 0; }

// A template, so that an integer still picks the overload that takes the whole register.
template <typename Half, std::enable_if_t<std::is_same_v<Half, half>, int> = 0>
NPUSAN_BUILTIN void set_deqscale(Half scale) {
  set_deqscale(uint64_t{__builtin_bit_cast(uint16_t, scale)});
}

template <typename Addresses>
NPUSAN_BUILTIN void set_va_reg_sb(uint8_t name, Addresses rows) {
  uint64_t pairs[4];
  for (int i = 0; i < 4; ++i) {
    pairs[i] = (uint64_t)rows[2 * i + 1] << 32 | ((uint64_t)rows[2 * i] & 0xffffffff);
  }
  npusan_set_va_reg(name, pairs[0], pairs[1], pairs[2], pairs[3]);
}

template <typename Target, typename Sources>
NPUSAN_BUILTIN void vmrgsort4(Target dst, Sources src, uint64_t lengths, uint64_t config) {
  vmrgsort4(dst, src[0], src[1], src[2], src[3], lengths, config);
}
template <typename Target, typename Sources>
NPUSAN_BUILTIN void vmrgsort4(Target dst, Sources src, uint8_t repeats, uint16_t length0,
                              uint16_t length1, uint16_t length2, uint16_t length3, bool stops,
                              uint8_t valid) {
  const uint64_t lengths =
      uint64_t{length3} << 48 | uint64_t{length2} << 32 | uint64_t{length1} << 16 | length0;
  vmrgsort4(dst, src[0], src[1], src[2], src[3], lengths,
            uint64_t{stops} << 12 | (valid & 15) << 8 | repeats);
}

// The older compaction has its pattern where other instructions have src1's block stride.
template <typename Target, typename Source, typename Bits>
NPUSAN_BUILTIN void vreduce(Target dst, Source src, Bits bits, uint8_t repeats, uint8_t,
                            uint8_t src_block, uint8_t pattern, uint8_t, uint8_t src_repeat,
                            uint8_t bits_repeat) {
  vreducev2(dst, src, bits, repeats, src_block, pattern, src_repeat, bits_repeat);
}

// Overloads that end with the two stride modes of earlier chips. dav-2201 code leaves them off.
#define NPUSAN_WITH_STRIDE_MODES(name, PARAMETERS, ARGUMENTS)                         \
  template <typename A, typename B, typename C>                                       \
  NPUSAN_BUILTIN void name(A a, B b, C c, NPUSAN_UNWRAP PARAMETERS, bool repeat_mode, \
                           bool size_mode) {                                          \
    if (repeat_mode || size_mode) __npusan_unsupported("the stride modes of " #name); \
    name(a, b, c, NPUSAN_UNWRAP ARGUMENTS);                                           \
  }
#define NPUSAN_UNWRAP(...) __VA_ARGS__
#define NPUSAN_SCALAR_WITH_STRIDE_MODES(name)                                               \
  NPUSAN_WITH_STRIDE_MODES(name, (uint8_t d, uint16_t e, uint16_t f, uint8_t g, uint8_t h), \
                           (d, e, f, g, h))
#define NPUSAN_BINARY_WITH_STRIDE_MODES(name)                                              \
  NPUSAN_WITH_STRIDE_MODES(                                                                \
      name, (uint8_t d, uint8_t e, uint8_t f, uint8_t g, uint8_t h, uint8_t i, uint8_t j), \
      (d, e, f, g, h, i, j))
NPUSAN_SCALAR_WITH_STRIDE_MODES(vmaxs)
NPUSAN_SCALAR_WITH_STRIDE_MODES(vmins)
NPUSAN_BINARY_WITH_STRIDE_MODES(vmla)
NPUSAN_BINARY_WITH_STRIDE_MODES(vmulconv_f162s8)
NPUSAN_BINARY_WITH_STRIDE_MODES(vmulconv_f162u8)
