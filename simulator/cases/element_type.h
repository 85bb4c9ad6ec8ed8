// The types that a tensor's elements and a tiling's fields can have, and a tensor's formats. It
// needs no library, because it also enters programs that call aclnn pairs.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace npusan::operators {

// Holds every 64-bit integer and every double exactly, on x86-64 and on aarch64.
using Number = long double;

struct ElementType {
  std::string_view name;    // In a case.
  std::string_view cpp;     // In a kernel.
  std::string_view symbol;  // In an operator's definition.
  uint32_t code;            // The value of `symbol`.
  char kind;                // f, i, u or b, as in NumPy.
  uint32_t bits;
  uint32_t fraction_bits = 0;
  // How far an output may be from the expected one, unless the case says.
  double rtol = 0;
  double atol = 0;

  bool is_float() const { return kind == 'f'; }
  uint64_t BytesOf(uint64_t count) const { return bits < 8 ? (count + 1) / 2 : count * (bits / 8); }
  uint64_t CountIn(uint64_t bytes) const { return bytes * 8 / bits; }
  // An integer must fit. A float may be rounded, but not from a finite number to an infinity.
  bool Holds(Number value) const;
  Number Load(const char* items, uint64_t index) const;
  void Store(Number value, char* items, uint64_t index) const;
};

std::span<const ElementType> ElementTypes();

// Null if there is none. A name may also be the type's C++ name or its symbol.
const ElementType* TypeNamed(std::string_view name);
const ElementType* TypeWithCode(uint32_t code);
const ElementType* TypeOf(char kind, uint32_t bits);

// A format is named as what follows FORMAT_ in Ascend C.
std::optional<uint32_t> FormatCode(std::string_view name);
std::string FormatWithCode(uint32_t code);  // Empty if there is none.
std::vector<std::string> FormatNames();

std::string Spell(Number value);

}  // namespace npusan::operators
