// How the compiler lays out a tiling struct or a kernel's parameter, and values in that layout.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "simulator/cases/field.h"

namespace npusan::operators {

struct Layout {
  enum class Kind : uint8_t { kNumber, kPointer, kArray, kStruct, kUnion, kFunction, kOther };

  Kind kind = Kind::kOther;
  std::string type_name;  // Of a struct or a union.
  uint64_t bytes = 0;
  const ElementType* number = nullptr;
  // An array's element, a function's parameters, or the fields, with those of base classes.
  std::vector<Layout> parts;

  // As a field of a struct.
  std::string name;
  uint64_t bit_offset = 0;
  uint32_t bit_field_width = 0;
};

// What the global pointers of an object file with debug information point to, for those whose
// names start with `prefix`, by the rest of their names.
std::map<std::string, Layout> ReadLayouts(const std::string& object, const std::string& prefix);

// The bytes of `value`. 0 stands for all zeros, and "*": 0 for the other fields of a struct.
std::string Encode(const Field& value, const Layout& layout);

// JSON with every field, for Encode.
std::string Blank(const Layout& layout, const std::string& indent);

}  // namespace npusan::operators
