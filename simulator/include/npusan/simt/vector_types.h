// Short vectors, such as float4. Those of 2 and 4 elements are aligned to their size.
#pragma once

#define NPUSAN_VECTOR_OPERATOR(op)                               \
  friend NPUSAN_BUILTIN Vector operator op(Vector a, Vector b) { \
    return Zip(a, b, [](T u, T v) { return T(u op v); });        \
  }                                                              \
  friend NPUSAN_BUILTIN Vector& operator op##=(Vector & a, Vector b) { return a = a op b; }
#define NPUSAN_VECTOR_OPERATORS \
  NPUSAN_VECTOR_OPERATOR(+)     \
  NPUSAN_VECTOR_OPERATOR(-) NPUSAN_VECTOR_OPERATOR(*) NPUSAN_VECTOR_OPERATOR(/)

namespace npusan::simt {

template <typename T, int kCount>
struct Vector;

template <typename T>
struct alignas(2 * sizeof(T)) Vector<T, 2> {
  T x, y;
  template <typename Operation>
  static Vector Zip(Vector a, Vector b, Operation f) {
    return {f(a.x, b.x), f(a.y, b.y)};
  }
  NPUSAN_VECTOR_OPERATORS
};

template <typename T>
struct Vector<T, 3> {
  T x, y, z;
  template <typename Operation>
  static Vector Zip(Vector a, Vector b, Operation f) {
    return {f(a.x, b.x), f(a.y, b.y), f(a.z, b.z)};
  }
  NPUSAN_VECTOR_OPERATORS
};

template <typename T>
struct alignas(4 * sizeof(T)) Vector<T, 4> {
  T x, y, z, w;
  template <typename Operation>
  static Vector Zip(Vector a, Vector b, Operation f) {
    return {f(a.x, b.x), f(a.y, b.y), f(a.z, b.z), f(a.w, b.w)};
  }
  NPUSAN_VECTOR_OPERATORS
};

// Keeps a parameter out of template deduction.
template <typename T>
using Same = typename std::enable_if<true, T>::type;

template <typename T>
NPUSAN_BUILTIN uint64_t ToBits(T value) {
  static_assert(sizeof(T) <= sizeof(uint64_t), "a register holds at most 8 bytes");
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return bits;
}

template <typename T>
NPUSAN_BUILTIN T FromBits(uint64_t bits) {
  T value;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

}  // namespace npusan::simt

#define NPUSAN_VECTORS(name, T)                                         \
  using name##2 = npusan::simt::Vector<T, 2>;                           \
  using name##3 = npusan::simt::Vector<T, 3>;                           \
  using name##4 = npusan::simt::Vector<T, 4>;                           \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

NPUSAN_VECTORS(char, signed char)
NPUSAN_VECTORS(uchar, unsigned char)
NPUSAN_VECTORS(short, short)
NPUSAN_VECTORS(ushort, unsigned short)
NPUSAN_VECTORS(int, int)
NPUSAN_VECTORS(uint, unsigned)
NPUSAN_VECTORS(long, long)
NPUSAN_VECTORS(ulong, unsigned long)
NPUSAN_VECTORS(longlong, long long)
NPUSAN_VECTORS(ulonglong, unsigned long long)
NPUSAN_VECTORS(float, float)
using half2 = npusan::simt::Vector<half, 2>;
using bfloat16x2_t = npusan::simt::Vector<bfloat16_t, 2>;

#undef NPUSAN_VECTORS
#undef NPUSAN_VECTOR_OPERATORS
#undef NPUSAN_VECTOR_OPERATOR
