// Joins strings and numbers.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "absl/strings/str_cat.h"

namespace npusan {

template <typename Part>
void AppendPart(std::string& text, const Part& part) {
  // Strings and integers need no Abseil at link time, so the library of plug-ins can join them.
  if constexpr (std::is_convertible_v<Part, std::string_view>) {
    text += part;
  } else if constexpr (std::is_integral_v<Part> && !std::is_same_v<Part, char>) {
    text += std::to_string(part);
  } else {
    text += absl::StrCat(part);
  }
}

template <typename... Parts>
std::string Cat(const Parts&... parts) {
  std::string text;
  (AppendPart(text, parts), ...);
  return text;
}

inline std::string Hex(uint64_t number) { return absl::StrCat("0x", absl::Hex(number)); }

// Replaces control characters, so that text from a trace cannot command a terminal.
std::string Printable(std::string_view text);

}  // namespace npusan
