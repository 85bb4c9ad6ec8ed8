#include "simulator/compiler/source_rewriter.h"

#include <algorithm>
#include <cctype>

namespace npusan::compiler {
namespace {

constexpr size_t kNone = std::string_view::npos;

bool IsWordLetter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

size_t After(std::string_view source, std::string_view closing, size_t from) {
  const size_t found = source.find(closing, from);
  return found == kNone ? source.size() : found + closing.size();
}

// Where the word, number, comment, literal or single character at `at` ends.
size_t TokenEnd(std::string_view source, size_t at) {
  const std::string_view rest = source.substr(at);
  if (rest.starts_with("//")) return std::min(source.find('\n', at), source.size());
  if (rest.starts_with("/*")) return After(source, "*/", at + 2);
  size_t end = at + 1;
  if (IsWordLetter(rest[0])) {
    const bool is_number = std::isdigit(static_cast<unsigned char>(rest[0])) != 0;
    while (end < source.size() &&
           (IsWordLetter(source[end]) || (is_number && source[end] == '\''))) {
      ++end;
    }
    if (source.substr(end - 1).starts_with("R\"")) {
      const size_t body = After(source, "(", end);
      return After(source, ")" + std::string(source.substr(end + 1, body - end - 2)) + '"', body);
    }
  } else if (rest[0] == '"' || rest[0] == '\'') {
    for (; end < source.size() && source[end] != '\n'; end += source[end] == '\\' ? 2 : 1) {
      if (source[end] == rest[0]) return end + 1;
    }
  }
  return std::min(end, source.size());
}

// The first `wanted` from `at` on that is outside all brackets opened since.
size_t FindOutsideBrackets(std::string_view source, size_t at, std::string_view wanted) {
  for (int depth = 0; at < source.size() && depth >= 0; at = TokenEnd(source, at)) {
    // In `Count<T>>>>(`, the launch's bracket is the last three.
    if (depth == 0 && source.substr(at).starts_with(wanted) &&
        !source.substr(at).starts_with(">>>>")) {
      return at;
    }
    const char letter = source[at];
    depth += letter == '(' || letter == '{' ? 1 : letter == ')' || letter == '}' ? -1 : 0;
  }
  return kNone;
}

// Moves the code of `config` onto one line, and leaves its line breaks in `out`.
std::string OneLine(std::string_view config, std::string& out) {
  std::string code;
  for (size_t at = 0, end = 0; at < config.size(); at = end) {
    end = TokenEnd(config, at);
    const std::string_view token = config.substr(at, end - at);
    const bool stays = token.starts_with("//") || token.starts_with("/*") || token == "\n" ||
                       token == "\r" || token == "\\";
    if (stays) out += token;
    code += stays ? " " : token;
  }
  return code;
}

// Rewrites the launch whose `<<<` is at `at`, and returns where it ends.
size_t RewriteLaunch(std::string_view source, size_t at, std::string& out) {
  const size_t config_end = FindOutsideBrackets(source, at + 3, ">>>");
  if (config_end == kNone) return kNone;
  const size_t open = FindOutsideBrackets(source, config_end, "(");
  const size_t close = open == kNone ? kNone : FindOutsideBrackets(source, open + 1, ")");
  if (close == kNone) return kNone;
  const std::string config = OneLine(source.substr(at + 3, config_end - at - 3), out);
  out += source.substr(config_end + 3, close + 1 - config_end - 3);
  out += ", __npusan_launch(" + config + ")";
  return close + 1;
}

}  // namespace

RewrittenSource RewriteSource(std::string_view source) {
  RewrittenSource result;
  std::string_view previous;
  for (size_t at = 0, end = 0; at < source.size(); at = end) {
    if (previous != "operator" && source.substr(at).starts_with("<<<")) {
      end = RewriteLaunch(source, at, result.text);
      result.has_device_code |= end != kNone;
      if (end != kNone) continue;
    }
    end = TokenEnd(source, at);
    const std::string_view token = source.substr(at, end - at);
    if (previous == "include" && (token[0] == '"' || token[0] == '<')) {
      result.includes.emplace_back(
          source.substr(at + 1, source.find_first_of("\">", at + 1) - at - 1));
    }
    result.has_device_code |= token == "__global__" || token == "__aicore__";
    result.text += token;
    if (token != " " && token != "\t") previous = token;
  }
  return result;
}

}  // namespace npusan::compiler
