#include "simulator/core/cube/cube_product.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <memory>

namespace npusan::simulator {
namespace {

[[gnu::always_inline]] inline float Sum(float a, float b) { return a + b; }

[[gnu::always_inline]] inline int32_t Sum(int32_t a, int32_t b) {
  using Limits = std::numeric_limits<int32_t>;
  return std::clamp<int64_t>(int64_t{a} + b, Limits::min(), Limits::max());
}

// Interleaves the two halves of `from`. Doing so r times transposes a matrix of 2^r rows.
template <typename Number>
[[gnu::always_inline]] inline void Riffle(const Number* __restrict from, Number* __restrict to,
                                          size_t half) {
  for (size_t i = 0; i < half; ++i) {
    to[2 * i] = from[i];
    to[2 * i + 1] = from[half + i];
  }
}

// Works on tiles of kRows by two vectors, whose sums stay in registers.
template <size_t kLanes, size_t kRows, typename Number>
[[gnu::always_inline]] inline void AddTiles(std::vector<Number>& a, std::vector<Number>& b,
                                            Number* c, size_t m, size_t k, size_t n) {
  using Vector [[gnu::vector_size(kLanes * sizeof(Number))]] = Number;
  constexpr size_t kColumns = 2 * kLanes;
  const size_t panel_size = kColumns * k;
  a.resize((m + kRows - 1) / kRows * kRows * k);
  b.resize((n + kColumns - 1) / kColumns * panel_size);
  thread_local std::vector<Number> scratch;
  scratch.resize(2 * panel_size + kLanes);
  void* start = scratch.data();
  size_t room = scratch.size() * sizeof(Number);
  auto* const aligned = static_cast<Number*>(std::align(sizeof(Vector), 0, start, room));

  for (size_t j = 0; j < n; j += kColumns) {
    const Number* panel = &b[j * k];
    for (size_t rows = 1, side = 0; rows < kColumns; rows *= 2, side ^= 1) {
      Riffle(panel, aligned + side * panel_size, panel_size / 2);
      panel = aligned + side * panel_size;
    }
    const size_t columns = std::min(kColumns, n - j);
    for (size_t i = 0; i < m; i += kRows) {
      const Number* rows = &a[i * k];
      Vector sums[kRows][2] = {};
      for (size_t p = 0; p < k; ++p) {
        Vector left, right;
        std::memcpy(&left, panel + p * kColumns, sizeof left);
        std::memcpy(&right, panel + p * kColumns + kLanes, sizeof right);
#pragma GCC unroll 8
        for (size_t r = 0; r < kRows; ++r) {
          sums[r][0] += rows[r * k + p] * left;
          sums[r][1] += rows[r * k + p] * right;
        }
      }
      Number tile[kRows][kColumns];
#pragma GCC unroll 16
      for (size_t v = 0; v < 2 * kRows; ++v) {
        const Vector sum = sums[v / 2][v % 2];
        std::memcpy(&tile[v / 2][v % 2 * kLanes], &sum, sizeof sum);
      }
      for (size_t r = 0; r < std::min(kRows, m - i); ++r) {
        Number* results = c + (i + r) * n + j;
        for (size_t q = 0; q < columns; ++q) results[q] = Sum(results[q], tile[r][q]);
      }
    }
  }
}

// The tile must fit the host's registers, so each vector extension has its own.
#ifdef __x86_64__
template <typename... Arguments>
[[gnu::target("avx512f")]] void AddTilesAvx512(Arguments&... arguments) {
  AddTiles<16, 8>(arguments...);
}

template <typename... Arguments>
[[gnu::target("avx2,fma")]] void AddTilesAvx2(Arguments&... arguments) {
  AddTiles<8, 6>(arguments...);
}
#endif

template <typename... Arguments>
void AddWidestTiles(Arguments&&... arguments) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return AddTilesAvx512(arguments...);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return AddTilesAvx2(arguments...);
  }
#endif
  AddTiles<4, 6>(arguments...);
}

}  // namespace

void AddProduct(std::vector<float>& a, std::vector<float>& b, std::vector<float>& c, size_t m,
                size_t k, size_t n) {
  AddWidestTiles(a, b, c.data(), m, k, n);
}

void AddProduct(std::vector<int32_t>& a, std::vector<int32_t>& b, std::vector<int32_t>& c, size_t m,
                size_t k, size_t n) {
  AddWidestTiles(a, b, c.data(), m, k, n);
}

}  // namespace npusan::simulator
