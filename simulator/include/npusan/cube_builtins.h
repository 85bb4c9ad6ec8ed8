// Builtins of the cube unit and of copies that are not plain rows of the instruction table.
#pragma once

#include "builtin_support.h"

NPUSAN_BUILTIN int64_t get_fpc() { return NPUSAN_READ_REGISTER(kFixpipeTables); }

template <typename Number, typename = std::enable_if_t<!std::is_integral_v<Number>>>
NPUSAN_BUILTIN void set_lrelu_alpha(Number slope) {
  set_lrelu_alpha(npusan::builtin::ScalarBits<float*>(slope));
}

// The other operand lists of load2d: packed, without a gap, and with a hardware-wait switch.
#define NPUSAN_UNPACK_LOAD_2D(config) \
  (config), (config) >> 16, (config) >> 24, (config) >> 44, (config) >> 40 & 15
#define NPUSAN_LOAD_2D_FROM_L1(name)                                                           \
  template <typename To, typename From>                                                        \
  NPUSAN_BUILTIN void name(To dst, From src, uint64_t config, bool transpose,                  \
                           bool decrement = false) {                                           \
    name(dst, src, NPUSAN_UNPACK_LOAD_2D(config), transpose, decrement);                       \
  }                                                                                            \
  template <typename To, typename From>                                                        \
  NPUSAN_BUILTIN void name(To dst, From src, uint16_t first, uint8_t repeats, uint16_t stride, \
                           uint8_t sid, bool transpose) {                                      \
    name(dst, src, first, repeats, stride, 0, sid, transpose, false);                          \
  }                                                                                            \
  template <typename To, typename From>                                                        \
  NPUSAN_BUILTIN void name(To dst, From src, uint16_t first, uint8_t repeats, uint16_t stride, \
                           uint16_t gap, uint8_t sid, bool, bool transpose, bool decrement) {  \
    name(dst, src, first, repeats, stride, gap, sid, transpose, decrement);                    \
  }
#define NPUSAN_LOAD_2D_FROM_GM(name)                                                           \
  template <typename To, typename From>                                                        \
  NPUSAN_BUILTIN void name(To dst, From src, uint64_t config, bool decrement = false) {        \
    name(dst, src, NPUSAN_UNPACK_LOAD_2D(config), decrement);                                  \
  }                                                                                            \
  template <typename To, typename From>                                                        \
  NPUSAN_BUILTIN void name(To dst, From src, uint16_t first, uint8_t repeats, uint16_t stride, \
                           uint8_t sid) {                                                      \
    name(dst, src, first, repeats, stride, 0, sid, false);                                     \
  }                                                                                            \
  template <typename To, typename From>                                                        \
  NPUSAN_BUILTIN void name(To dst, From src, uint16_t first, uint8_t repeats, uint16_t stride, \
                           uint16_t gap, uint8_t sid, bool, bool decrement) {                  \
    name(dst, src, first, repeats, stride, gap, sid, decrement);                               \
  }
NPUSAN_LOAD_2D_FROM_L1(load_cbuf_to_ca)
NPUSAN_LOAD_2D_FROM_L1(load_cbuf_to_cb)
NPUSAN_LOAD_2D_FROM_L1(load_cbuf_to_ca_s4)
NPUSAN_LOAD_2D_FROM_L1(load_cbuf_to_cb_s4)
NPUSAN_LOAD_2D_FROM_GM(load_gm_to_ca)
NPUSAN_LOAD_2D_FROM_GM(load_gm_to_cb)
NPUSAN_LOAD_2D_FROM_GM(load_gm_to_ca_s4)
NPUSAN_LOAD_2D_FROM_GM(load_gm_to_cb_s4)
NPUSAN_LOAD_2D_FROM_GM(load_gm_to_cbuf)

// The value's own type gives the pattern of a fill, whatever the pointer's is.
#define NPUSAN_MATRIX_FILLS(name)                                                         \
  template <typename To, typename Value, typename = std::enable_if_t<sizeof(Value) == 2>> \
  NPUSAN_BUILTIN void name(To dst, uint64_t shape, Value value) {                         \
    name(dst, shape, uint32_t(npusan::builtin::ScalarBits<void*>(value) * 0x10001));      \
  }                                                                                       \
  template <typename To>                                                                  \
  NPUSAN_BUILTIN void name##_bf16(To dst, uint64_t shape, bfloat16_t value) {             \
    name(dst, shape, value);                                                              \
  }                                                                                       \
  template <typename To>                                                                  \
  NPUSAN_BUILTIN void name##_h(To dst, uint64_t shape, half value) {                      \
    name(dst, shape, value);                                                              \
  }                                                                                       \
  template <typename To>                                                                  \
  NPUSAN_BUILTIN void name##_ui(To dst, uint64_t shape, uint32_t value) {                 \
    name(dst, shape, value);                                                              \
  }
NPUSAN_MATRIX_FILLS(create_ca_matrix)
NPUSAN_MATRIX_FILLS(create_cb_matrix)
NPUSAN_MATRIX_FILLS(create_cbuf_matrix)

// The other operand lists of mmad: with the address of a bias, and with offsets that only earlier
// chips use.
#define NPUSAN_MMADS(name)                                                                        \
  template <typename C, typename A, typename B>                                                   \
  NPUSAN_BUILTIN void name(C c, A a, B b, uint64_t bias, uint16_t m, uint16_t k, uint16_t n,      \
                           uint8_t unit_flag, bool align_k, bool from_bias, bool is_zero) {       \
    name((C)((uint64_t)c | (from_bias ? bias << 32 : 0)), a, b, m, k, n, unit_flag, align_k,      \
         from_bias, is_zero);                                                                     \
  }                                                                                               \
  template <typename C, typename A, typename B>                                                   \
  NPUSAN_BUILTIN void name(C c, A a, B b, uint16_t m, uint16_t k, uint16_t n, uint8_t, uint8_t,   \
                           uint8_t unit_flag, bool align_k, bool, bool from_bias, bool is_zero) { \
    name(c, a, b, m, k, n, unit_flag, align_k, from_bias, is_zero);                               \
  }
NPUSAN_MMADS(mad)
NPUSAN_MMADS(mad_s4)

template <typename C, typename A, typename B>
NPUSAN_BUILTIN void mad_sp(C c, A a, B b, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag,
                           bool from_bias, bool is_zero) {
  mad_sp(c, a, b, m, k, n, unit_flag, false, from_bias, is_zero);
}

#undef NPUSAN_UNPACK_LOAD_2D
#undef NPUSAN_LOAD_2D_FROM_L1
#undef NPUSAN_LOAD_2D_FROM_GM
#undef NPUSAN_MATRIX_FILLS
#undef NPUSAN_MMADS

// Headers that are shared with other chips name these, in code that dav-2201 does not reach.
NPUSAN_UNSUPPORTED(copy_ubuf_to_gm_align_v2)
NPUSAN_UNSUPPORTED(set_aipp_spr_18)
NPUSAN_UNSUPPORTED(set_aipp_spr_19)
NPUSAN_UNSUPPORTED(set_aipp_spr_20)
NPUSAN_UNSUPPORTED(set_aipp_spr_21)
