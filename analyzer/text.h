// Joins strings and numbers. Debian's Abseil has its own string_view, which StrCat insists on.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "absl/strings/str_cat.h"

namespace npusan {

template <typename... Parts>
std::string Cat(const Parts&... parts) {
  const auto adapt = []<typename Part>(const Part& part) -> decltype(auto) {
    if constexpr (std::is_same_v<Part, std::string_view>) {
      return absl::string_view(part.data(), part.size());
    } else {
      return part;
    }
  };
  return absl::StrCat(adapt(parts)...);
}

inline std::string Hex(uint64_t number) { return absl::StrCat("0x", absl::Hex(number)); }

// Replaces control characters, so that text from a trace cannot command a terminal.
std::string Printable(std::string_view text);

}  // namespace npusan
