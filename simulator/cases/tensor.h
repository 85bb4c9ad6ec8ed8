// A tensor of a case: its type, its shape, what it starts with and what it should end with.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "simulator/cases/field.h"

namespace npusan::operators {

constexpr uint64_t kMostBytes = uint64_t{64} << 30;  // The memory of an Ascend 910B1.

struct Contents {
  const ElementType* type = nullptr;
  std::string bytes;
};

struct Tensor {
  // `seed` is for random contents that name none.
  Tensor(const Field& field, std::string name, uint64_t seed);

  // The keys that describe a tensor, without those of its first contents, after `more`.
  static std::vector<std::string> KeysAnd(std::vector<std::string> more);

  // `wanted` is a list of values or the name of a file.
  void Expect(const Field& wanted);

  const ElementType& element() const { return type != nullptr ? *type : *TypeOf('u', 8); }
  uint64_t size() const { return element().BytesOf(count); }

  const Field* field;
  std::string name;
  const ElementType* type = nullptr;  // Null if it is only bytes.
  std::vector<uint64_t> shape;
  uint64_t count = 0;
  bool is_sized = false;
  std::optional<std::string> contents;

  bool is_output = false;
  bool is_partial = false;  // The kernel need not write all of this output.
  std::optional<Contents> expected;
  double rtol = 0;
  double atol = 0;
  std::vector<std::string> files;  // Those that it was read from.
};

// Refuses the file that `field` names if `bytes` wrap their numbers in a format of their own.
void RefuseContainer(const Field& field, std::string_view bytes);

const ElementType& ReadType(const Field& field);

// In NumPy's format. A type that NumPy lacks is widened.
std::string AsNpy(const Tensor& tensor, const std::string& bytes);

// How `bytes` differ from what is expected of the tensor, as a sentence. Empty if they do not.
std::string Difference(const Tensor& tensor, const std::string& bytes);

}  // namespace npusan::operators
