// The device memory and the arguments that a case describes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/geometry/box.h"
#include "simulator/cases/tensor.h"

namespace npusan::operators {

// A place in one of the case's blocks.
struct Address {
  size_t block = 0;
  uint64_t offset = 0;
};

// A word of some bytes that is to hold an address.
struct Pointer {
  uint64_t at;
  Address target;
};

// One allocation.
struct Block {
  const Field* field;
  uint64_t size = 0;
  std::optional<std::string> contents;
  std::vector<Range> written;  // The bytes that count as defined.
  std::vector<Pointer> pointers;
};

struct PlacedTensor {
  Tensor tensor;
  Address address;
};

struct CaseArgument {
  const Field* field;
  std::string name;  // Empty if the case gives none.
  const ElementType* type = nullptr;
  std::string format;
  // A pointer has an address or is null. Anything else is passed by value.
  bool is_pointer = true;
  std::optional<Address> address;
  std::vector<Pointer> pointers;  // In a value.
};

class CaseMemory {
 public:
  explicit CaseMemory(const Field& root);

  // These become the next argument.
  void AddWorkspace(const Field& size);
  void AddTiling(const Field& field, std::string bytes);
  // Fills the tensor that starts at `address`, whatever it held.
  void Initialize(Address address, const ElementType* type, Number value);

  // For a tensor by its position.
  void Expect(size_t tensor, const Field& wanted) { tensors_[tensor].tensor.Expect(wanted); }

  const std::vector<Block>& blocks() const { return blocks_; }
  const std::vector<PlacedTensor>& tensors() const { return tensors_; }
  const std::vector<CaseArgument>& arguments() const { return arguments_; }

 private:
  void ReadArgument(const Field& field);
  Address AddTensor(const Field& field, const std::string& name);
  Address AddList(const Field& list, const std::string& name);
  Address AddBlock(Block block);
  void Remember(Tensor tensor, Address address);
  Address Resolve(const Field& field) const;
  std::vector<Pointer> ReadPointers(const Field& owner, uint64_t size) const;

  std::vector<Block> blocks_;
  std::vector<PlacedTensor> tensors_;
  std::vector<CaseArgument> arguments_;
};

}  // namespace npusan::operators
