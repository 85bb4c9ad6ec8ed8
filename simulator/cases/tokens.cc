#include "simulator/cases/tokens.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "absl/strings/escaping.h"
#include "simulator/compiler/source_rewriter.h"

namespace npusan::operators {
namespace {

bool IsWordLetter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

bool IsDigit(char letter) { return letter >= '0' && letter <= '9'; }

}  // namespace

TokenizedText Tokenize(std::string_view preprocessed) {
  TokenizedText text;
  bool in_library = false;
  for (size_t at = 0, end = 0; at < preprocessed.size(); at = end) {
    if (preprocessed[at] != '#') {
      end = in_library ? std::min(preprocessed.find("\n#", at), preprocessed.size()) + 1
                       : compiler::TokenEnd(preprocessed, at);
      if (!in_library && std::isspace(static_cast<unsigned char>(preprocessed[at])) == 0) {
        text.own.push_back(preprocessed.substr(at, end - at));
      }
      continue;
    }
    // A pragma, or `# LINE "FILE" FLAGS`, where flag 3 means a system header.
    end = std::min(preprocessed.find('\n', at), preprocessed.size());
    const std::string_view line = preprocessed.substr(at, end - at);
    const size_t open = line.find('"'), close = line.rfind('"');
    if (!line.starts_with("# ") || open == close) continue;
    in_library = line.find('3', close) != std::string_view::npos;
    if (!in_library) text.own_files.insert(Unquoted(line.substr(open, close + 1 - open)));
  }
  return text;
}

bool IsName(std::string_view token) { return IsWordLetter(token[0]) && !IsDigit(token[0]); }

bool Matches(Tokens tokens, size_t at, std::initializer_list<std::string_view> pattern) {
  return std::ranges::all_of(pattern, [&](std::string_view word) {
    const size_t here = at++;
    return here < tokens.size() && (word.empty() || word == tokens[here]);
  });
}

size_t Next(Tokens tokens, size_t at, std::string_view wanted) {
  while (at < tokens.size() && tokens[at] != wanted) ++at;
  return std::min(at, tokens.size());
}

size_t Closing(Tokens tokens, size_t open) {
  int depth = 0;
  for (size_t at = open; at < tokens.size(); ++at) {
    if (tokens[at] == "(" || tokens[at] == "{") ++depth;
    if ((tokens[at] == ")" || tokens[at] == "}") && --depth == 0) return at;
  }
  return tokens.size();
}

std::vector<Tokens> ListAt(Tokens tokens, size_t open) {
  std::vector<Tokens> pieces;
  const size_t close = Closing(tokens, open);
  if (close == tokens.size()) return pieces;
  int angles = 0;
  for (size_t start = open + 1, at = start; at <= close; ++at) {
    if (tokens[at] == "(" || tokens[at] == "{") at = Closing(tokens, at);
    if (tokens[at] == "<" && IsName(tokens[at - 1])) ++angles;
    if (tokens[at] == ">" && angles > 0) --angles;
    if (at != close && (tokens[at] != "," || angles != 0)) continue;
    if (at != start) pieces.push_back(tokens.subspan(start, at - start));
    start = at + 1;
  }
  return pieces;
}

std::string Join(Tokens tokens) {
  std::string text;
  for (const std::string_view token : tokens) {
    if (!text.empty() && IsWordLetter(text.back()) && IsWordLetter(token[0])) text += ' ';
    text += token;
  }
  return text;
}

std::string Unquoted(std::string_view literal) {
  std::string text;
  if (literal.size() > 2) absl::CUnescape({literal.data() + 1, literal.size() - 2}, &text);
  return text;
}

std::optional<uint64_t> LiteralValue(Tokens tokens) {
  while (tokens.size() > 2 && tokens.front() == "(" && tokens.back() == ")") {
    tokens = tokens.subspan(1, tokens.size() - 2);
  }
  if (tokens.size() != 1) return std::nullopt;
  std::string word(tokens[0]);
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  std::erase(word, '\'');
  char* suffix = nullptr;
  const uint64_t value = std::strtoull(word.c_str(), &suffix, 0);
  if (!IsDigit(word[0]) || word.find_first_not_of("uUlL", suffix - word.data()) != word.npos) {
    return std::nullopt;
  }
  return value;
}

}  // namespace npusan::operators
