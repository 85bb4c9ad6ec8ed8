// The mathematical functions that the C library lacks. The others are the C library's own.
#pragma once

#include "device_types.h"
#include "math_constants.h"

inline float rsqrtf(float x) { return 1 / sqrt(double{x}); }
inline float rcbrtf(float x) { return 1 / cbrt(double{x}); }
inline float fdividef(float x, float y) { return x / y; }

// Templates, which lose to those of a C library that has them.
template <typename = void>
float sinpif(float x) {
  return x == truncf(x) ? 0 * x : sin(M_PI * remainder(x, 2.0));
}
template <typename = void>
float cospif(float x) {
  return sin(M_PI * (0.5 - fabs(remainder(x, 2.0))));
}
template <typename = void>
float tanpif(float x) {
  return sinpif(x) / cospif(x);
}
inline void sincospif(float x, float* sine, float* cosine) {
  *sine = sinpif(x);
  *cosine = cospif(x);
}

inline float normf(int count, const float* values) {
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += double{values[i]} * values[i];
  return sqrt(sum);
}
inline float rnormf(int count, const float* values) { return 1 / normf(count, values); }
inline float norm4df(float a, float b, float c, float d) {
  return hypot(hypot(double{a}, b), hypot(double{c}, d));
}
inline float norm3df(float a, float b, float c) { return norm4df(a, b, c, 0); }
inline float rnorm4df(float a, float b, float c, float d) { return 1 / norm4df(a, b, c, d); }
inline float rnorm3df(float a, float b, float c) { return 1 / norm3df(a, b, c); }
inline float rhypotf(float a, float b) { return 1 / hypotf(a, b); }

namespace npusan::simt {

// By bisection, which is as exact as `falling` is.
template <typename Falling>
double Inverse(Falling falling, double value) {
  double low = -12, high = 12;
  for (int i = 0; i < 200; ++i) (falling((low + high) / 2) > value ? low : high) = (low + high) / 2;
  return high;
}

}  // namespace npusan::simt

inline float erfcinvf(float x) {
  if (!(x > 0 && x < 2)) return x == 0 ? INFINITY : x == 2 ? -INFINITY : NAN;
  return x == 1 ? 0 : npusan::simt::Inverse([](double y) { return erfc(y); }, x);
}
inline float erfinvf(float x) {
  if (x == 0 || !(fabsf(x) < 1)) return x == 0 ? x : fabsf(x) == 1 ? x * INFINITY : NAN;
  return npusan::simt::Inverse([](double y) { return -erf(y); }, -x);
}
inline float erfcxf(float x) {
  const double square = double{x} * x;
  return x < 25 ? exp(square) * erfc(double{x})
                : M_2_SQRTPI / 2 / x * (1 - 0.5 / square + 0.75 / square / square);
}
inline float normcdff(float x) { return erfc(-x * M_SQRT1_2) / 2; }
inline float normcdfinvf(float x) { return -M_SQRT2 * erfcinvf(2 * x); }

// Templates, so that only those in use are compiled.
template <typename T = double>
float cyl_bessel_i0f(float x) {
  return std::cyl_bessel_i(T{0}, fabs(x));
}
template <typename T = double>
float cyl_bessel_i1f(float x) {
  return copysign(std::cyl_bessel_i(T{1}, fabs(x)), x);
}

#define NPUSAN_EXTREMES(T, larger, smaller)              \
  constexpr T larger(T a, T b) { return a < b ? b : a; } \
  constexpr T smaller(T a, T b) { return b < a ? b : a; }
NPUSAN_EXTREMES(unsigned, umax, umin)
NPUSAN_EXTREMES(long long, llmax, llmin)
NPUSAN_EXTREMES(unsigned long long, ullmax, ullmin)
#undef NPUSAN_EXTREMES

// Less specialized than std::max and std::min, for programs that use that namespace.
template <typename A, typename B, typename T = decltype(A() + B())>
constexpr T max(A a, B b) {
  return T(a) < T(b) || a != a ? T(b) : T(a);
}
template <typename A, typename B, typename T = decltype(A() + B())>
constexpr T min(A a, B b) {
  return T(b) < T(a) || a != a ? T(b) : T(a);
}
