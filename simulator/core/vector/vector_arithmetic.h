// What the parts of the vector unit share.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "common/isa/vector_conversions.h"
#include "common/isa/vector_forms.h"
#include "simulator/core/memory/execution.h"

namespace npusan::simulator {

// Calls body(Number{}) with the type that arithmetic on `type` needs.
template <typename Body>
bool WithNumber(Type type, Body&& body) {
  IsFloat(type) ? body(float{}) : body(int64_t{});
  return true;
}

// A scalar operand, which is recorded as its bits.
template <typename Number>
Number ScalarOf(Type type, uint64_t bits) {
  thread_local std::vector<Number> numbers;
  Unpack(type, std::as_bytes(std::span(&bits, 1)), numbers);
  return numbers[0];
}

// Item `index` of packed values.
template <typename Value>
Value At(Bytes data, size_t index) {
  Value value;
  std::memcpy(&value, data.data() + index * sizeof value, sizeof value);
  return value;
}

// Calls visit(first, count) for each group of a reduction's `size` source elements.
template <typename Visit>
void ForEachGroup(const Footprint& footprint, size_t size, Visit visit) {
  for (size_t first = 0, group = 0; first < size; ++group) {
    if (group == footprint.groups.size()) group = 0;
    const size_t count = std::min<size_t>(footprint.groups[group], size - first);
    visit(first, count);
    first += count;
  }
}

// NaN wins over any number.
inline constexpr auto kMax = [](auto a, auto b) { return a > b || std::isnan(a) ? a : b; };
inline constexpr auto kMin = [](auto a, auto b) { return a < b || std::isnan(a) ? a : b; };

// The lane numbers of a repeat's packed elements.
std::span<const uint8_t> EnabledLaneNumbers(const Registers& registers, uint32_t widest_bits);

// Writes results to a target of type `to`, rounding to even and saturating integers.
void StoreConverted(Execution& execution, Type to, std::vector<float>& numbers);
void StoreConverted(Execution& execution, Type to, std::vector<int64_t>& numbers);
// Writes bytes, scaled and offset by the table in the last access if `by_table`, or else by the
// scale register.
void StoreQuantized(Execution& execution, std::vector<int64_t>& numbers, bool by_table);

// Each returns false for an instruction that is not its own, or has types that it lacks.
bool ExecuteLanes(Execution& execution);
bool ExecuteConversion(Execution& execution);
bool ExecuteReduction(Execution& execution);
bool ExecuteSelection(Execution& execution);
bool ExecuteSort(Execution& execution);

// What a footprint that lacks its list must be completed with. These change nothing.
uint64_t CountKept(Execution& compaction);
uint64_t CountMerged(Execution& merge);

}  // namespace npusan::simulator
