// Mmad: unpacks its operands in each type, and starts the sums from zero, a bias or L0C.
#include <algorithm>
#include <bit>

#include "common/isa/cube_forms.h"
#include "simulator/core/cube/cube_product.h"
#include "simulator/core/cube/cube_unit.h"

namespace npusan::simulator {
namespace {

// HF32 keeps 11 bits of a float's fraction.
void RoundToHf32(std::vector<float>& numbers, bool ties_to_zero) {
  for (float& number : numbers) {
    const auto bits = std::bit_cast<uint32_t>(number);
    const uint32_t rounded = (bits + 0x7ff + (ties_to_zero ? 0 : bits >> 12 & 1)) & ~0xfffU;
    if ((bits & 0x7fffffff) < 0x7f800000) number = std::bit_cast<float>(rounded);
  }
}

NPUSAN_VECTORIZED void Widen(Type type, Bytes packed, std::vector<int32_t>& numbers) {
  const auto* __restrict bytes = reinterpret_cast<const int8_t*>(packed.data());
  numbers.resize(packed.size() * (type == Type::kS4 ? 2 : 1));
  int32_t* __restrict out = numbers.data();
  if (type == Type::kS4) {
    for (size_t i = 0; i < packed.size(); ++i) {
      out[2 * i] = ((bytes[i] & 15) ^ 8) - 8;
      out[2 * i + 1] = bytes[i] >> 4;
    }
  } else {
    const int32_t mask = type == Type::kU8 ? 0xff : -1;
    for (size_t i = 0; i < packed.size(); ++i) out[i] = bytes[i] & mask;
  }
}

// Puts each pair of weights back among the four elements that it was picked from.
void SpreadSparse(Execution& execution, std::vector<int32_t>& weights) {
  const std::span<const uint8_t> indices = execution.SparseIndices();
  std::vector<int32_t> dense(2 * weights.size());
  size_t i = 0;
  execution.footprint.ForEachDataRun(
      execution.footprint.accesses[2], [&](uint64_t address, uint64_t bytes) {
        for (const uint64_t end = address + bytes; address < end; ++address, ++i) {
          const size_t index = address < indices.size() ? indices[address] : 0;
          dense[i / 2 * 4 + std::min<size_t>(index + i % 2, 3)] += weights[i];
        }
      });
  weights.swap(dense);
}

template <typename Number>
void Multiply(Execution& execution, std::vector<Number>& a, std::vector<Number>& b) {
  const Footprint& footprint = execution.footprint;
  const auto [m, k, n] = footprint.matrix;
  // The footprint rounds k up to whole bytes and whole sparse groups.
  for (size_t p = execution.instruction.As<forms::Mmad>().k; p < k; ++p) {
    for (size_t i = 0; i < m; ++i) a[i * k + p] = 0;
  }
  thread_local std::vector<Number> c;
  if (footprint.accesses[0].reads()) {
    ReadElements(execution, 0, c);
  } else if (footprint.accesses.size() > 3) {
    ReadElements(execution, 3, c);
    c.resize(size_t{m} * n);
    for (size_t i = 1; i < m; ++i) std::copy_n(c.begin(), n, c.begin() + i * n);
  } else {
    c.assign(size_t{m} * n, 0);
  }
  AddProduct(a, b, c, m, k, n);
  WriteElements(execution, c);
}

}  // namespace

bool ExecuteMmad(Execution& execution) {
  const Op op = execution.instruction.op();
  Types types = execution.instruction.types;
  if (op != Op::mad) types[1] = types[2] = op == Op::mad_s4 ? Type::kS4 : Type::kS8;
  if (BitsOf(types[1]) != BitsOf(types[2]) || IsFloat(types[1]) != IsFloat(types[2])) return false;
  if (IsFloat(types[1])) {
    if (types[0] != Type::kF32) return false;
    std::vector<float>& a = execution.Load<float>(1, types[1]);
    std::vector<float>& b = execution.Load<float>(2, types[2]);
    const uint64_t control = execution.registers[Register::kControl];
    if (types[1] == Type::kF32 && Field(control, 46, 46) != 0) {
      for (auto* numbers : {&a, &b}) RoundToHf32(*numbers, Field(control, 47, 47) != 0);
    }
    Multiply(execution, a, b);
    return true;
  }
  if (types[1] == Type::kNone || BitsOf(types[1]) > 8) return false;
  thread_local std::vector<int32_t> a, b;
  Widen(types[1], execution.Read(1), a);
  Widen(types[2], execution.Read(2), b);
  if (op == Op::mad_sp) SpreadSparse(execution, b);
  Multiply(execution, a, b);
  return true;
}

}  // namespace npusan::simulator
