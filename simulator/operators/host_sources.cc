#include "simulator/operators/host_sources.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "common/symbols/demangle.h"
#include "simulator/compiler/source_files.h"

namespace npusan::operators {
namespace {

namespace fs = std::filesystem;

bool HasOneOf(absl::string_view text, std::initializer_list<const char*> parts) {
  return std::ranges::any_of(parts,
                             [&](const char* part) { return absl::StrContains(text, part); });
}

// Whether test(before, after) holds for the rest of some line that has `word`.
template <typename Test>
bool AnyUse(absl::string_view text, const std::string& word, Test test) {
  const auto is_letter = [&](size_t at) {
    return at < text.size() && (absl::ascii_isalnum(text[at]) || text[at] == '_');
  };
  for (size_t at = text.find(word); at < text.size(); at = text.find(word, at + 1)) {
    const size_t start = text.rfind('\n', at) + 1, end = at + word.size();
    if (!is_letter(at - 1) && !is_letter(end) &&
        test(text.substr(start, at - start), text.substr(end, text.find('\n', end) - end))) {
      return true;
    }
  }
  return false;
}

// Without parameters, template arguments and tags.
std::string PlainName(const std::string& symbol) {
  std::string name;
  int depth = 0;
  for (const char letter : Demangled(symbol)) {
    if (letter == '(' && depth == 0) break;
    if (letter == '<' || letter == '[') ++depth;
    if (depth == 0) name += letter;
    if (letter == '>' || letter == ']') --depth;
  }
  return name.substr(name.rfind(' ') + 1);
}

}  // namespace

Paths HostSourcesIn(const fs::path& folder) {
  Paths sources;
  std::error_code absent;
  for (const auto& entry : fs::recursive_directory_iterator(folder, absent)) {
    if (compiler::IsSourceFile(entry.path()) && entry.is_regular_file() &&
        !HasOneOf("/" + entry.path().lexically_relative(folder).string(),
                  {"/op_api/", "/aclnn_", "fallback", "_aicpu.", "/build", "/."})) {
      sources.push_back(entry.path());
    }
  }
  std::ranges::sort(sources);
  return sources;
}

bool IsForAnotherChip(const fs::path& source, const fs::path& folder) {
  return HasOneOf(source.lexically_relative(folder).string(),
                  {"arch35", "arch38", "arch20", "regbase"});
}

bool MayDefine(const std::string& source, const std::string& symbol) {
  const std::vector<std::string> scopes = absl::StrSplit(PlainName(symbol), "::");
  const bool is_of_class = compiler::StartsWithOneOf(symbol, {"_ZTV", "_ZTI"});
  const std::string owner = scopes.size() > 1 ? scopes.end()[-2] + "::" : "::";
  return !scopes.back().empty() &&
         AnyUse(source, scopes.back(), [&](absl::string_view before, absl::string_view after) {
           constexpr size_t kMostIndent = 4;
           if (before.find_first_not_of(' ') > kMostIndent && !before.empty()) return false;
           if (HasOneOf(before,
                        {"(", "=", ".", "->", "//", "return ", "extern ", "static ", "#"})) {
             return false;
           }
           if (is_of_class) return absl::StartsWith(after, "::");
           if (absl::EndsWith(before, "::") && !absl::EndsWith(before, owner)) return false;
           return absl::StartsWith(after, "(") ? !absl::StrContains(after, ");")
                                               : HasOneOf(after, {" =", "{"}) && !before.empty();
         });
}

bool MayRegister(const std::string& source, const std::string& type) {
  return AnyUse(source, type, [](absl::string_view before, absl::string_view) {
    return HasOneOf(before, {"IMPL_OP", "REGISTER_"});
  });
}

}  // namespace npusan::operators
