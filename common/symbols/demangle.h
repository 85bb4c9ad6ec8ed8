// The names of functions as a user writes them. Header only, because the hook library uses it too.
#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

namespace npusan {

inline std::string Replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

// "Add<float>" for a mangled "void Add<float>(float*)".
inline std::string Demangled(const std::string& symbol) {
  if (!symbol.starts_with('_')) return symbol;
  const std::unique_ptr<char, decltype(&free)> demangled(
      ::abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &free);
  if (demangled == nullptr) {
    // GCC 12 cannot read the codes of the 16-bit floats, so two that it can stand in for them.
    const std::string older = Replaced(Replaced(symbol, "DF16_", "Dh"), "DF16b", "Df");
    const std::string name = older == symbol ? older : Demangled(older);
    return name == older ? symbol : Replaced(name, "decimal32", "bfloat16_t");
  }
  const std::string name = demangled.get();
  size_t end = name.rfind(')');
  if (end == std::string::npos) return demangled.get();
  for (int depth = 1; depth > 0 && end > 0;) {
    --end;
    depth += (name[end] == ')' ? 1 : 0) - (name[end] == '(' ? 1 : 0);
  }
  const size_t begin = name.starts_with("void ") ? 5 : 0;
  return name.substr(begin, end - begin);
}

}  // namespace npusan
