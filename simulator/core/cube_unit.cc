// Arithmetic of the cube unit and the fixpipe.
#include <algorithm>

#include "common/isa/cube_forms.h"
#include "simulator/core/execution.h"

namespace npusan::simulator {
namespace {

// c (m by n) += a (m by k) times b (k by n), all by rows.
template <typename Number>
[[gnu::always_inline]] inline void AddProduct(const Number* a, const Number* b, Number* c, size_t m,
                                              size_t k, size_t n) {
  constexpr size_t kColumns = 64;  // Sums that stay in registers.
  for (size_t i = 0; i < m; ++i) {
    size_t j = 0;
    for (; j + kColumns <= n; j += kColumns) {
      std::array<Number, kColumns> sums{};
      for (size_t p = 0; p < k; ++p) {
        for (size_t q = 0; q < kColumns; ++q) sums[q] += a[i * k + p] * b[p * n + j + q];
      }
      for (size_t q = 0; q < kColumns; ++q) c[i * n + j + q] += sums[q];
    }
    for (size_t p = 0; p < k && j < n; ++p) {
      for (size_t q = j; q < n; ++q) c[i * n + q] += a[i * k + p] * b[p * n + q];
    }
  }
}

NPUSAN_VECTORIZED void AddFloatProduct(const float* a, const float* b, float* c, size_t m, size_t k,
                                       size_t n) {
  AddProduct(a, b, c, m, k, n);
}

template <typename Number>
bool Multiply(Execution& execution) {
  const Types& types = execution.instruction.types;
  const auto [m, k, n] = execution.footprint.matrix;
  const std::vector<Number>& a = execution.Load<Number>(1, types[1]);
  const std::vector<Number>& columns = execution.Load<Number>(2, types[1]);
  std::vector<Number>& b = Execution::Numbers<Number>(3);
  b.resize(columns.size());
  for (size_t j = 0; j < n; ++j) {
    for (size_t p = 0; p < k; ++p) b[p * n + j] = columns[j * k + p];
  }
  std::vector<Number>& c = Execution::Numbers<Number>(0);
  if (execution.footprint.accesses[0].reads()) {
    execution.Load<Number>(0, types[0]);
  } else {
    c.assign(size_t{m} * n, 0);
  }
  if (c.size() != size_t{m} * n) return false;
  if constexpr (std::is_same_v<Number, float>) {
    AddFloatProduct(a.data(), b.data(), c.data(), m, k, n);
  } else {
    AddProduct(a.data(), b.data(), c.data(), m, k, n);
  }
  execution.Store(types[0], c);
  return true;
}

template <typename Number>
bool Fixpipe(Execution& execution) {
  const Types& types = execution.instruction.types;
  if (IsFloat(types[0]) != IsFloat(types[1])) return false;
  std::vector<Number>& results = execution.Load<Number>(1, types[1]);
  if (execution.instruction.As<forms::Fixpipe>().relu != 0) {
    for (Number& result : results) result = std::max<Number>(result, 0);
  }
  execution.Store(types[0], results);
  return true;
}

}  // namespace

bool ExecuteCube(Execution& execution) {
  const bool is_float = IsFloat(execution.instruction.types[1]);
  switch (execution.instruction.op()) {
    case Op::mad:
      return is_float ? Multiply<float>(execution) : Multiply<int64_t>(execution);
    case Op::copy_matrix_cc_to_gm:
      return is_float ? Fixpipe<float>(execution) : Fixpipe<int64_t>(execution);
    default:
      return false;
  }
}

}  // namespace npusan::simulator
