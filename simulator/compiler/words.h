// Helpers for the words of command lines and sources.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace npusan::compiler {

using Words = std::vector<std::string>;

inline Words operator+(Words a, const Words& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

inline bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

inline bool StartsWithOneOf(std::string_view word, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [word](auto start) { return word.starts_with(start); });
}

}  // namespace npusan::compiler
