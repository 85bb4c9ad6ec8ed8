// Finds the few things that an operator's build looks for in preprocessed C++.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace npusan::operators {

// Words, numbers, literals and single marks, as views of the text.
using Tokens = std::span<const std::string_view>;

// System headers are left out.
struct TokenizedText {
  std::vector<std::string_view> own;
  std::set<std::string> own_files;
};

TokenizedText Tokenize(std::string_view preprocessed);

bool IsName(std::string_view token);
// Whether `pattern` stands at `at`. An empty word in it matches any token.
bool Matches(Tokens tokens, size_t at, std::initializer_list<std::string_view> pattern);
// The first `wanted` from `at` on, or the end.
size_t Next(Tokens tokens, size_t at, std::string_view wanted);
// Where the round or curly bracket at `open` closes, or the end.
size_t Closing(Tokens tokens, size_t open);
// What the bracket at `open` holds, split at its own commas. Empty pieces are left out.
std::vector<Tokens> ListAt(Tokens tokens, size_t open);

std::string Join(Tokens tokens);
// The contents of a string literal.
std::string Unquoted(std::string_view literal);
// The value of an integer or bool literal, which may be in brackets.
std::optional<uint64_t> LiteralValue(Tokens tokens);

}  // namespace npusan::operators
