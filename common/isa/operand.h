// How an instruction's operands are declared. A form is a list of operands with one footprint.
#pragma once

#include <cstdint>
#include <string_view>

namespace npusan {

constexpr size_t kMaxOperands = 20;

struct Operand {
  enum class Kind : uint8_t {
    kAddress,  // A pointer. The first three give the instruction its element types.
    kScalar,   // A value of the last address's element type, recorded as its bits.
    kInteger,  // Cut to `bits`, as the builtin's parameter type cuts it.
  };

  // What an integer must satisfy besides fitting its field.
  enum class Rule : uint8_t {
    kNone,
    kPad,            // It counts elements that fill at most one block.
    kWholeElements,  // It counts the bytes of whole elements.
    kShift,          // It is at most the bits of an element.
    kUnitFlag,       // It is 0, 2 or 3.
  };

  Kind kind;
  uint8_t bits = 64;
  bool enumerated = false;  // Calls may pass a scoped enumerator for it.
  bool optional = false;    // May be left out of a call, and is zero then.
  // Where the builtin's packed overload keeps it. Operands without a place are zero there.
  int8_t packed_word = -1;
  uint8_t packed_shift = 0;
  uint8_t packed_bits = 0;
  // Its higher bits, where the word keeps them apart.
  uint8_t upper_shift = 0;
  uint8_t upper_bits = 0;
  bool beside_words = false;  // Stays a parameter of its own in the packed overload.
  Rule rule = Rule::kNone;
  uint16_t limit = 0;  // Where the hardware takes less than its field could hold.
  std::string_view name;

  // The largest value that the hardware takes. Its field may be narrower than the parameter.
  constexpr uint64_t most() const {
    if (limit != 0) return limit;
    return ~uint64_t{0} >> (64 - (packed_word < 0 ? bits : packed_bits + upper_bits));
  }

  constexpr Operand AtMost(uint16_t value) const {
    Operand operand = *this;
    operand.limit = value;
    return operand;
  }
  constexpr Operand Obeying(Rule added) const {
    Operand operand = *this;
    operand.rule = added;
    return operand;
  }
  constexpr Operand Optional() const {
    Operand operand = *this;
    operand.optional = true;
    return operand;
  }
  constexpr Operand Enumerated() const {
    Operand operand = *this;
    operand.enumerated = true;
    return operand;
  }
  // Bits `high` down to `low` of the packed overload's configuration word number `word`.
  constexpr Operand Packed(int word, int high, int low) const {
    Operand operand = *this;
    operand.packed_word = static_cast<int8_t>(word);
    operand.packed_shift = static_cast<uint8_t>(low);
    operand.packed_bits = static_cast<uint8_t>(high - low + 1);
    return operand;
  }
  constexpr Operand Upper(int high, int low) const {
    Operand operand = *this;
    operand.upper_shift = static_cast<uint8_t>(low);
    operand.upper_bits = static_cast<uint8_t>(high - low + 1);
    return operand;
  }
  constexpr Operand BesideWords() const {
    Operand operand = *this;
    operand.beside_words = true;
    return operand;
  }
  constexpr Operand Named(std::string_view text) const {
    Operand operand = *this;
    operand.name = text;
    return operand;
  }
};

class FootprintBuilder;
class Registers;
enum class Op : uint16_t;

namespace forms {

inline constexpr Operand kAddress{Operand::Kind::kAddress};
inline constexpr Operand kScalar{Operand::Kind::kScalar};
inline constexpr Operand kBool{Operand::Kind::kInteger, 1};
inline constexpr Operand kU8{Operand::Kind::kInteger, 8};
inline constexpr Operand kU16{Operand::Kind::kInteger, 16};
inline constexpr Operand kU32{Operand::Kind::kInteger, 32};
inline constexpr Operand kU64{Operand::Kind::kInteger, 64};
inline constexpr Operand kPad = kU8.Obeying(Operand::Rule::kPad);
inline constexpr Operand kElementBytes = kU32.Obeying(Operand::Rule::kWholeElements);
inline constexpr Operand kShiftDistance = kU32.Obeying(Operand::Rule::kShift);
inline constexpr Operand kUnitFlag = kU8.Obeying(Operand::Rule::kUnitFlag);

}  // namespace forms
}  // namespace npusan

// Defines struct `Name`, with one member for each F(name, operand) of the macro `OPERANDS`.
// Its Describe(), defined in the family's .cc file, gives the footprint. A register form has
// Apply() in its place, and a control form has neither.
#define NPUSAN_FORM(Name, OPERANDS)             \
  struct Name {                                 \
    NPUSAN_FORM_MEMBERS(OPERANDS)               \
    void Describe(FootprintBuilder& out) const; \
  }
#define NPUSAN_REGISTER_FORM(Name, OPERANDS)       \
  struct Name {                                    \
    NPUSAN_FORM_MEMBERS(OPERANDS)                  \
    void Apply(Op op, Registers& registers) const; \
  }
#define NPUSAN_CONTROL_FORM(Name, OPERANDS) \
  struct Name {                             \
    NPUSAN_FORM_MEMBERS(OPERANDS)           \
  }
#define NPUSAN_FORM_MEMBERS(OPERANDS) \
  OPERANDS(NPUSAN_FORM_FIELD)         \
  static constexpr Operand kOperands[] = {OPERANDS(NPUSAN_FORM_OPERAND)};
#define NPUSAN_FORM_FIELD(name, operand) uint64_t name;
#define NPUSAN_FORM_OPERAND(name, operand) (operand).Named(#name),
