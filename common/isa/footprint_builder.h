// What a form's Describe() uses to state its footprint: begin an access, then add its boxes in
// the order in which data moves.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

#include "common/geometry/multiples.h"
#include "common/isa/footprint.h"

namespace npusan {

constexpr uint64_t kBlock = 32;  // Bytes. Most lengths and strides count blocks.

class FootprintBuilder {
 public:
  FootprintBuilder(const Instruction& instruction, const Registers& registers, Footprint& out,
                   std::optional<uint64_t> only_repeat = {});

  const Instruction& instruction() const { return instruction_; }
  const InstructionInfo& info() const { return *instruction_.info; }
  const Registers& registers() const { return registers_; }
  std::optional<uint64_t> only_repeat() const { return only_repeat_; }

  // Where `address` is a member of the form, passed as it is, the builder knows which operand it
  // is: it has that operand's element type, and the access moves with it. The result of Begin,
  // Target and Source is valid until the next access begins.
  Access& Begin(AccessKind kind, Space space, const uint64_t& address, uint32_t element_bits);
  // These take the space from the table. A target in GM is atomic while that mode is on.
  Access& Target(const uint64_t& address, AccessKind kind = AccessKind::kWrite);
  Access& Source(const uint64_t& address);
  uint32_t Bits(const uint64_t& address) const;

  void Add(const Box& box, Content content = Content::kData);
  // Adds `count` rows, `stride` bytes apart, each of which visits all of `row` in turn.
  void AddRows(std::span<const Box> row, uint64_t count, int64_t stride);

  // Adds `bytes` at each address, in turn.
  void AddEach(std::span<const uint64_t> addresses, uint64_t bytes);
  // Adds data that only fills a block. See Piece::is_echo.
  void AddEcho(const Box& box);

  void AddGroup(uint32_t elements) { out_.groups.push_back(elements); }
  void SetMatrix(uint32_t m, uint32_t k, uint32_t n) { out_.matrix = {m, k, n}; }
  void SetPadding(uint64_t element) { out_.padding = element; }
  void SetRepeats(uint64_t repeats) { out_.repeats = repeats; }
  void Refuse() { out_.refused = true; }

  template <typename Form>
  void Describe() {
    const auto form = instruction_.As<Form>();
    form_ = reinterpret_cast<uintptr_t>(&form);
    form.Describe(*this);
  }
  void Finish();

 private:
  int OperandOf(const uint64_t& address) const;

  const Instruction& instruction_;
  const Registers& registers_;
  Footprint& out_;
  std::optional<uint64_t> only_repeat_;
  uintptr_t form_ = 0;
};

}  // namespace npusan
