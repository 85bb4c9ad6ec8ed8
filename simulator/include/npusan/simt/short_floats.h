// What half and bfloat16_t have in common. Arithmetic is done in a wider type and rounded once.
#pragma once

#include "simt_api/device_functions.h"
#include "simt_api/math_functions.h"

namespace npusan::simt {

template <typename T>
using Short = std::enable_if_t<std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>, T>;
template <typename T>
using Pair = Vector<T, 2>;

}  // namespace npusan::simt

// Each macro defines `one` for a number and `two` for a pair.
#define NPUSAN_UNARY(one, two, result)                 \
  template <typename T>                                \
  npusan::simt::Short<T> one(T value) {                \
    const float x = value;                             \
    return T(result);                                  \
  }                                                    \
  template <typename T>                                \
  npusan::simt::Pair<T> two(npusan::simt::Pair<T> a) { \
    return {one(a.x), one(a.y)};                       \
  }
NPUSAN_UNARY(hcos, h2cos, cosf(x))
NPUSAN_UNARY(hsin, h2sin, sinf(x))
NPUSAN_UNARY(htanh, h2tanh, tanhf(x))
NPUSAN_UNARY(hexp, h2exp, expf(x))
NPUSAN_UNARY(hexp2, h2exp2, exp2f(x))
NPUSAN_UNARY(hexp10, h2exp10, exp10f(x))
NPUSAN_UNARY(hlog, h2log, logf(x))
NPUSAN_UNARY(hlog2, h2log2, log2f(x))
NPUSAN_UNARY(hlog10, h2log10, log10f(x))
NPUSAN_UNARY(hsqrt, h2sqrt, sqrtf(x))
NPUSAN_UNARY(hrsqrt, h2rsqrt, rsqrtf(x))
NPUSAN_UNARY(hrcp, h2rcp, 1 / x)
NPUSAN_UNARY(hfloor, h2floor, floorf(x))
NPUSAN_UNARY(hceil, h2ceil, ceilf(x))
NPUSAN_UNARY(hrint, h2rint, rintf(x))
NPUSAN_UNARY(htrunc, h2trunc, truncf(x))
NPUSAN_UNARY(__habs, __habsx2, fabsf(x))
NPUSAN_UNARY(__hneg, __hnegx2, -x)
#undef NPUSAN_UNARY

#define NPUSAN_BINARY(one, two, result)                                         \
  template <typename T>                                                         \
  npusan::simt::Short<T> one(T first, T second) {                               \
    const float x = first, y = second;                                          \
    return T(result);                                                           \
  }                                                                             \
  template <typename T>                                                         \
  npusan::simt::Pair<T> two(npusan::simt::Pair<T> a, npusan::simt::Pair<T> b) { \
    return {one(a.x, b.x), one(a.y, b.y)};                                      \
  }
NPUSAN_BINARY(__hadd, __haddx2, x + y)
NPUSAN_BINARY(__hsub, __hsubx2, x - y)
NPUSAN_BINARY(__hmul, __hmulx2, x* y)
NPUSAN_BINARY(__hdiv, __hdivx2, x / y)
NPUSAN_BINARY(__hmax, __hmaxx2, fmaxf(x, y))
NPUSAN_BINARY(__hmin, __hminx2, fminf(x, y))
NPUSAN_BINARY(__hmax_nan, __hmaxx2_nan, x != x || x > y ? x : y)
NPUSAN_BINARY(__hmin_nan, __hminx2_nan, x != x || x < y ? x : y)
#undef NPUSAN_BINARY

#define NPUSAN_FUSED(one, two, result)                                        \
  template <typename T>                                                       \
  npusan::simt::Short<T> one(T a, T b, T c) {                                 \
    const double x = double{float(a)} * float(b) + float(c);                  \
    return npusan::simt::Rounded<T>(result, npusan::simt::Mode::rn);          \
  }                                                                           \
  template <typename T>                                                       \
  npusan::simt::Pair<T> two(npusan::simt::Pair<T> a, npusan::simt::Pair<T> b, \
                            npusan::simt::Pair<T> c) {                        \
    return {one(a.x, b.x, c.x), one(a.y, b.y, c.y)};                          \
  }
NPUSAN_FUSED(__hfma, __hfmax2, x)
NPUSAN_FUSED(__hfma_relu, __hfmax2_relu, x < 0 ? 0 : x)
#undef NPUSAN_FUSED

// A comparison of pairs gives two numbers, a mask, or whether it holds for both.
#define NPUSAN_COMPARISON(name, result)                                                   \
  template <typename T, typename = npusan::simt::Short<T>>                                \
  bool __h##name(T x, T y) {                                                              \
    return result;                                                                        \
  }                                                                                       \
  template <typename T>                                                                   \
  npusan::simt::Pair<T> __h##name##x2(npusan::simt::Pair<T> a, npusan::simt::Pair<T> b) { \
    return {T(float(__h##name(a.x, b.x))), T(float(__h##name(a.y, b.y)))};                \
  }                                                                                       \
  template <typename T>                                                                   \
  uint32_t __h##name##x2_mask(npusan::simt::Pair<T> a, npusan::simt::Pair<T> b) {         \
    return (__h##name(a.x, b.x) ? 0xffffU : 0) | (__h##name(a.y, b.y) ? 0xffff0000U : 0); \
  }                                                                                       \
  template <typename T>                                                                   \
  bool __hb##name##x2(npusan::simt::Pair<T> a, npusan::simt::Pair<T> b) {                 \
    return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                    \
  }
// The forms that end in "u" also hold if a side is NaN.
#define NPUSAN_COMPARISONS(name, result) \
  NPUSAN_COMPARISON(name, result) NPUSAN_COMPARISON(name##u, x != x || y != y || (result))
NPUSAN_COMPARISONS(eq, x == y)
NPUSAN_COMPARISONS(ne, x < y || y < x)
NPUSAN_COMPARISONS(le, x <= y)
NPUSAN_COMPARISONS(ge, y <= x)
NPUSAN_COMPARISONS(lt, x < y)
NPUSAN_COMPARISONS(gt, y < x)
#undef NPUSAN_COMPARISONS
#undef NPUSAN_COMPARISON

template <typename T>
bool __hisnan(T x) {
  return x != x;
}
template <typename T>
bool __hisinf(T x) {
  return __builtin_isinf(float(x));
}
template <typename T>
npusan::simt::Pair<T> __isnanx2(npusan::simt::Pair<T> a) {
  return __hneux2(a, a);
}
// a * b + c, as complex numbers.
template <typename T>
npusan::simt::Pair<T> __hcmadd(npusan::simt::Pair<T> a, npusan::simt::Pair<T> b,
                               npusan::simt::Pair<T> c) {
  return {__hfma(T(-a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))};
}

#define NPUSAN_PAIR_CONVERSION(mode, name, T)                                        \
  template <typename = void>                                                         \
  npusan::simt::Pair<T> __float22##name##2_##mode(float2 a) {                        \
    return {__float2##name##_##mode(a.x), __float2##name##_##mode(a.y)};             \
  }                                                                                  \
  template <typename = void>                                                         \
  npusan::simt::Pair<T> __float22##name##2_##mode##_sat(float2 a) {                  \
    return {__float2##name##_##mode##_sat(a.x), __float2##name##_##mode##_sat(a.y)}; \
  }
#define NPUSAN_FLOAT_CONVERSION(mode, name, T)                 \
  NPUSAN_CONVERSION(mode, __float2##name, T, float)            \
  NPUSAN_SATURATING_CONVERSION(mode, __float2##name, T, float) \
  NPUSAN_PAIR_CONVERSION(mode, name, T)

// The functions whose names hold `name`, for the type T and its pair T2.
#define NPUSAN_SHORT_FLOAT(name, T, T2)                                              \
  NPUSAN_WHOLE_NUMBER_CONVERSIONS(name, T)                                           \
  NPUSAN_EACH_MODE(NPUSAN_FLOAT_CONVERSION, name, T)                                 \
  inline T __float2##name(float x) { return T(x); }                                  \
  inline float __##name##2float(T x) { return x; }                                   \
  inline float2 __##name##22float2(T2 a) { return {a.x, a.y}; }                      \
  inline T __ushort_as_##name(uint16_t bits) { return __builtin_bit_cast(T, bits); } \
  inline T2 make_##name##2(T x, T y) { return {x, y}; }                              \
  inline T2 __halves2##name##2(T x, T y) { return {x, y}; }                          \
  inline T2 __##name##2##name##2(T x) { return {x, x}; }                             \
  inline T2 __float2##name##2_rn(float x) { return {T(x), T(x)}; }                   \
  inline T2 __floats2##name##2_rn(float x, float y) { return {T(x), T(y)}; }         \
  inline float __low2float(T2 a) { return a.x; }                                     \
  inline float __high2float(T2 a) { return a.y; }                                    \
  inline T __low2##name(T2 a) { return a.x; }                                        \
  inline T __high2##name(T2 a) { return a.y; }                                       \
  inline T2 __low2##name##2(T2 a) { return {a.x, a.x}; }                             \
  inline T2 __high2##name##2(T2 a) { return {a.y, a.y}; }                            \
  inline T2 __lows2##name##2(T2 a, T2 b) { return {a.x, b.x}; }                      \
  inline T2 __highs2##name##2(T2 a, T2 b) { return {a.y, b.y}; }                     \
  inline T2 __lowhigh2highlow(T2 a) { return {a.y, a.x}; }
