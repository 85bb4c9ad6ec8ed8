// What an instruction's arithmetic sees: its operands as packed numbers, in footprint order.
#pragma once

#include <vector>

#include "simulator/core/memory/core_memory.h"
#include "simulator/core/numbers/numbers.h"

namespace npusan::simulator {

class Execution {
 public:
  Execution(const Instruction& instruction, const Footprint& footprint, const Registers& registers,
            Registers& results, CoreMemory& memory)
      : instruction(instruction),
        footprint(footprint),
        registers(registers),
        results(results),
        memory_(memory) {}

  // The same instruction on a part of its footprint.
  Execution On(const Footprint& part) const {
    return {instruction, part, registers, results, memory_};
  }

  // The packed data of access `index`. It is valid until that index is read again.
  Bytes Read(size_t index) {
    return memory_.Read(footprint, footprint.accesses[index], Numbers<std::byte>(index));
  }
  void Write(Bytes data) { memory_.Write(footprint, footprint.accesses[0], data, registers); }

  std::span<uint8_t> SparseIndices() { return memory_.SparseIndices(); }

  // The same as float or int64_t. Each access has a vector of its own, which callers may change.
  template <typename Number>
  std::vector<Number>& Load(size_t index, Type type) {
    Unpack(type, Read(index), Numbers<Number>(index));
    return Numbers<Number>(index);
  }
  template <typename Number>
  void Store(Type type, const std::vector<Number>& numbers) {
    Pack(type, numbers, Buffer());
    Write(Buffer());
  }
  // Room for a result before it is written.
  static std::vector<std::byte>& Buffer() {
    thread_local std::vector<std::byte> buffer;
    return buffer;
  }
  template <typename Number>
  static std::vector<Number>& Numbers(size_t index) {
    thread_local std::array<std::vector<Number>, 8> vectors;
    return vectors[index];
  }

  const Instruction& instruction;
  const Footprint& footprint;
  const Registers& registers;  // As they were when the instruction was issued.
  Registers& results;          // The core's own, for instructions that leave a result in one.

 private:
  CoreMemory& memory_;
};

// Fills `list` with what the footprint of a vector instruction needs from the contents of memory.
void ResolveVector(const Instruction& instruction, const Registers& registers, CoreMemory& memory,
                   std::vector<uint64_t>& list);

// Appends the Discards of an instruction that may have some, and is about to run.
void ListDiscards(Execution& execution, std::vector<uint64_t>& list);

// Each carries out an instruction of its unit, and returns false if it has no arithmetic for it.
bool ExecuteVector(Execution& execution);
bool ExecuteCube(Execution& execution);

}  // namespace npusan::simulator
