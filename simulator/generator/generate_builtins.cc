// Writes npusan/builtins.h: a typed function for each row of the instruction table, and its packed
// overload. The parameter types cut the arguments, as the vendor's prototypes do.
#include <algorithm>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/isa/instruction.h"

namespace npusan {
namespace {

std::string ParameterType(const Operand& operand) {
  return operand.bits == 1 ? "bool" : absl::StrCat("uint", operand.bits, "_t");
}

std::string Unpacked(const Operand& operand) {
  if (operand.packed_word < 0) return "uint64_t{0}";
  const auto field = [&](int shift, int bits) {
    return absl::StrCat("(config", operand.packed_word, " >> ", shift, " & ",
                        ~uint64_t{0} >> (64 - bits), "ULL)");
  };
  std::string value = field(operand.packed_shift, operand.packed_bits);
  if (operand.upper_bits == 0) return value;
  return absl::StrCat("(", value, " | ", field(operand.upper_shift, operand.upper_bits), " << ",
                      operand.packed_bits, ")");
}

// With `words` above zero, the packed overload that takes that many configuration words.
std::string Declaration(const InstructionInfo& info, int words) {
  std::vector<std::string> templates, pointers, parameters;
  std::string operands;
  size_t words_at = 0;  // The words stand before the operands that end a list beside them.
  for (const Operand& operand : info.operands) {
    const std::string name(operand.name);
    const std::string type = "T_" + name;
    std::string value = absl::StrCat("(uint64_t)", name);
    if (operand.kind != Operand::Kind::kInteger) {
      templates.push_back("typename " + type);
      parameters.push_back(absl::StrCat(type, " ", name));
    }
    if (operand.kind == Operand::Kind::kAddress) {
      pointers.push_back(type);
    } else if (operand.kind == Operand::Kind::kScalar) {
      value = absl::StrCat("npusan::builtin::ScalarBits<", pointers.back(), ">(", name, ")");
    } else if (words > 0 && !operand.beside_words) {
      value = Unpacked(operand);
    } else if (operand.enumerated) {
      templates.push_back(absl::StrCat("typename ", type, " = int"));
      parameters.push_back(absl::StrCat(type, " ", name, operand.optional ? " = 0" : ""));
      value = absl::StrCat("(uint64_t)(", ParameterType(operand), ")", name);
    } else {
      parameters.push_back(
          absl::StrCat(ParameterType(operand), " ", name, operand.optional ? " = 0" : ""));
    }
    absl::StrAppend(&operands, ", ", value);
    if (!operand.beside_words) words_at = parameters.size();
  }
  for (int word = 0; word < words; ++word) {
    parameters.insert(parameters.begin() + words_at + word, absl::StrCat("uint64_t config", word));
  }
  return absl::StrCat(
      templates.empty() ? "" : absl::StrCat("template <", absl::StrJoin(templates, ", "), ">\n"),
      "NPUSAN_BUILTIN void ", std::string(info.name), "(", absl::StrJoin(parameters, ", "),
      ") {\n  __npusan_issue(", Index(info.op), " | npusan::builtin::kTypes<",
      absl::StrJoin(pointers, ", "), ">", operands, ");\n}\n");
}

}  // namespace
}  // namespace npusan

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: generate_builtins HEADER TABLE_FOLDER\n";
    return 2;
  }
  std::ofstream out(argv[1]);
  out << "// Generated from npusan's instruction table.\n#pragma once\n";
  out << "namespace npusan::builtin {\nenum Register : uint32_t {\n";
  for (const char* family : {"control", "cube", "vector"}) {
    out << std::ifstream(absl::StrCat(argv[2], "/", family, "_registers.def")).rdbuf();
  }
  out << "};\n}\n";
  for (const npusan::InstructionInfo& info : npusan::AllInstructions()) {
    out << npusan::Declaration(info, 0);
    int words = 0;
    for (const npusan::Operand& operand : info.operands) {
      words = std::max(words, operand.packed_word + 1);
    }
    if (words > 0) out << npusan::Declaration(info, words);
  }
  out << "#define NPUSAN_EACH_BUILTIN(DO)";
  for (const npusan::InstructionInfo& info : npusan::AllInstructions()) {
    out << " DO(" << info.name << ")";
  }
  out << '\n';
  return out.flush() ? 0 : 1;
}
