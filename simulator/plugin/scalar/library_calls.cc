// Knows the calls of Ascend C by their signatures, because its headers stay as they are.
#include <memory>

#include "common/isa/instruction.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "simulator/plugin/scalar/faults.h"

namespace npusan::plugin {
namespace {

using Parameter = LibraryCalls::Parameter;

struct Signature {
  std::string name;  // With its template arguments.
  std::vector<std::string> types;
};

std::string Owned(char* text) {
  const std::unique_ptr<char, decltype(&std::free)> owner(text, std::free);
  return text == nullptr ? "" : text;
}

// Of a function that is directly in the namespace AscendC.
std::optional<Signature> SignatureOf(const llvm::Function& function) {
  if (!function.getName().starts_with("_ZN7AscendC")) return std::nullopt;
  // The demangler does not know bfloat16, for which half can stand in.
  std::string symbol = function.getName().str();
  for (size_t at = 0; (at = symbol.find("DF16b", at)) != std::string::npos;) symbol[at + 4] = '_';
  llvm::ItaniumPartialDemangler parts;
  if (parts.partialDemangle(symbol.c_str()) ||
      Owned(parts.getFunctionDeclContextName(nullptr, nullptr)) != "AscendC") {
    return std::nullopt;
  }
  Signature signature{Owned(parts.getFunctionName(nullptr, nullptr)).substr(std::size("AscendC:")),
                      {}};
  int depth = 0;
  for (const char letter : Owned(parts.getFunctionParameters(nullptr, nullptr))) {
    depth += letter == '(' || letter == '<' ? 1 : letter == ')' || letter == '>' ? -1 : 0;
    if (depth == 1 && (letter == '(' || letter == ',')) {
      signature.types.emplace_back();
    } else if (depth != 0 && (letter != ' ' || !signature.types.back().empty())) {
      signature.types.back() += letter;
    }
  }
  return signature.types.size() == function.arg_size() ? std::optional(signature) : std::nullopt;
}

// 0 unless `type` is a tensor of known elements.
uint32_t ElementBits(llvm::StringRef type) {
  if (!type.consume_front("AscendC::LocalTensor<") && !type.consume_front("AscendC::GlobalTensor<"))
    return 0;
  type.consume_front("AscendC::TensorTrait<");
  if (type.starts_with("AscendC::IntegerSubType<4")) return 4;
  return llvm::StringSwitch<uint32_t>(type.substr(0, type.find_first_of(",>")))
      .Cases("bool", "char", "signed char", "unsigned char", 8)
      .Cases("short", "unsigned short", "_Float16", 16)
      .Cases("int", "unsigned int", "float", 32)
      .Cases("long", "unsigned long", "double", 64)
      .Default(0);
}

// Where a call has its mask as a number of lanes, or 0.
unsigned MaskPosition(llvm::StringRef name, llvm::ArrayRef<std::string> types) {
  for (unsigned i = 1; i + 1 < types.size(); ++i) {
    if (types[i] == "unsigned long" && types[i + 1] == "unsigned char") return i;
  }
  const unsigned position = llvm::StringSwitch<unsigned>(name)
                                .StartsWith("WholeReduce", 2)
                                .StartsWith("BlockReduce", 3)
                                .Cases("PairReduceSum", "ReduceMax", "ReduceMin", "ReduceSum", 3)
                                .Default(0);
  return types.size() >= 6 && types[position] == "int" ? position : 0;
}

std::optional<Parameter> ParameterOf(const llvm::Function& function) {
  const std::optional<Signature> signature = SignatureOf(function);
  if (!signature || signature->types.size() < 3) return std::nullopt;
  const auto& types = signature->types;
  const auto [name, template_arguments] = llvm::StringRef(signature->name).split('<');
  const bool compares = name.starts_with("Compare");
  uint32_t bits = ElementBits(types[compares ? 1 : 0]);
  if (bits == 0) return std::nullopt;
  if (types.back() == "unsigned int") {
    if (name == "DataCopy" && types.size() == 3) return Parameter{2, forms::kCountOfBlocks, bits};
    if (compares && types.size() == 5) return Parameter{4, forms::kCountOfRepeats, bits};
  }
  // With isSetMask off, the argument is not used.
  const unsigned mask = template_arguments.contains("false") ? 0 : MaskPosition(name, types);
  if (name.contains("Cast")) bits = std::max(bits, ElementBits(types[1]));
  return mask == 0 ? std::nullopt : std::optional(Parameter{mask, forms::kLaneCount, bits});
}

}  // namespace

void LibraryCalls::Check(llvm::Function& function, RareCalls& calls) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    llvm::Function* callee = call == nullptr ? nullptr : call->getCalledFunction();
    if (callee == nullptr) continue;
    const auto [entry, is_new] = parameters_.try_emplace(callee);
    if (is_new) entry->second = ParameterOf(*callee);
    if (!entry->second) continue;
    const auto [position, kind, bits] = *entry->second;
    BuilderAt builder(*call);
    llvm::Value* value = builder.CreateIntCast(call->getArgOperand(position), builder.getInt64Ty(),
                                               kind == forms::kLaneCount);
    const uint64_t unit = (kind == forms::kCountOfBlocks ? 256 : 2048) / bits;
    llvm::Value* is_odd = kind == forms::kLaneCount
                              ? builder.CreateICmpUGT(value, builder.getInt64(unit))
                              : builder.CreateIsNotNull(builder.CreateAnd(value, unit - 1));
    NoteIf(builder, is_odd, Op::npusan_library_argument,
           {builder.getInt64(kind), value, builder.getInt64(bits)}, calls);
  }
}

}  // namespace npusan::plugin
