#include "simulator/compiler/launchers.h"

#include <cctype>
#include <set>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/system/files.h"
#include "simulator/compiler/source_rewriter.h"
#include "simulator/compiler/words.h"

namespace npusan::compiler {
namespace {

namespace fs = std::filesystem;
using Tokens = std::span<const std::string_view>;

// What __global__ leaves among the tokens.
constexpr std::string_view kKernelMark = "\"npusan.kernel\"";

// Without blanks, pragmas and attributes, but for the mark of a kernel.
std::vector<std::string_view> Tokenize(std::string_view text) {
  std::vector<std::string_view> tokens;
  int attribute_depth = -1;
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    end = text[at] == '#' ? std::min(text.find('\n', at), text.size()) : TokenEnd(text, at);
    const std::string_view token = text.substr(at, end - at);
    if (token[0] == '#' || std::isspace(static_cast<unsigned char>(token[0])) != 0) continue;
    if (token == "__attribute__") {
      attribute_depth = 0;
    } else if (attribute_depth < 0 || token == kKernelMark) {
      tokens.push_back(token);
    } else if (token == "(") {
      ++attribute_depth;
    } else if (token == ")" && --attribute_depth == 0) {
      attribute_depth = -1;
    }
  }
  return tokens;
}

bool IsName(std::string_view token) {
  return std::isalpha(static_cast<unsigned char>(token[0])) != 0 || token[0] == '_';
}

int Nesting(std::string_view token) {
  return IsOneOf(token, {"(", "[", "{", "<"}) ? 1 : IsOneOf(token, {")", "]", "}", ">"}) ? -1 : 0;
}

std::string Spelled(Tokens tokens) {
  std::string text;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (i > 0 && IsName(tokens[i - 1]) && IsName(tokens[i])) text += ' ';
    text += tokens[i];
  }
  return text;
}

class Finder {
 public:
  explicit Finder(std::string_view text) : tokens_(Tokenize(text)) {}

  std::vector<Launcher> Run() {
    size_t start = 0;  // Of the declaration.
    for (size_t at = 0; at < tokens_.size(); ++at) {
      if (!IsOneOf(tokens_[at], {";", "{", "}"})) continue;
      const Tokens head(tokens_.begin() + start, tokens_.begin() + at);
      start = at + 1;
      if (tokens_[at] == "{") {
        Open(head);
      } else if (tokens_[at] == "}" && !scopes_.empty()) {
        scopes_.pop_back();
      } else {
        NoteAlias(head);
      }
    }
    return std::move(launchers_);
  }

 private:
  static bool Has(Tokens tokens, std::string_view token) {
    return std::ranges::find(tokens, token) != tokens.end();
  }

  // `head` is what stands before a brace.
  void Open(Tokens head) {
    if (Has(head, kKernelMark) && !Has(head, "template")) AddLauncher(head);
    if (head.size() > 1 && IsOneOf(head[0], {"struct", "class", "union"})) structs_.insert(head[1]);
    if (head.size() > 2 && head[0] == "typedef" && head[1] == "struct") structs_.insert(head[2]);
    scopes_.push_back(Has(head, "namespace") ? Spelled(head) : "");
  }

  // The header cannot see the source's names for pointers.
  void NoteAlias(Tokens statement) {
    if (statement.size() < 3) return;
    if (statement[0] == "using" && statement.back() == "*") pointers_.insert(statement[1]);
    if (statement[0] == "typedef" && statement[statement.size() - 2] == "*") {
      pointers_.insert(statement.back());
    }
  }

  // The launcher's type for a parameter of the kernel, with no name.
  std::string TypeOf(Tokens parameter) const {
    parameter = {parameter.begin(), std::ranges::find(parameter, "=")};
    const auto star = std::ranges::find(parameter, "*");
    if (star != parameter.end()) {
      return Has({parameter.begin(), star}, "const") ? "const void*" : "void*";
    }
    while (parameter.size() > 1 && IsOneOf(parameter[0], {"const", "struct"})) {
      parameter = parameter.subspan(1);
    }
    const bool has_name = parameter.size() > 1 && IsName(parameter.back()) &&
                          parameter[parameter.size() - 2] != ":" &&
                          !IsOneOf(parameter.back(), {"char", "short", "int", "long", "double"});
    const Tokens type = parameter.first(parameter.size() - (has_name ? 1 : 0));
    if (pointers_.contains(type.back())) return "void*";
    return structs_.contains(type.back()) || type.back() == ">" ? "const void*" : Spelled(type);
  }

  void AddLauncher(Tokens head) {
    const auto open = std::ranges::find(head, "(");
    if (open == head.begin() || open == head.end()) return;
    const std::string kernel(open[-1]);
    std::string parameters = "uint32_t npusan_blocks, void* npusan_stream", arguments;
    int depth = 0, count = 0;
    for (auto at = open + 1, start = at; at != head.end() && depth >= 0; ++at) {
      depth += Nesting(*at);
      if (depth > 0 || (depth == 0 && *at != ",")) continue;
      const Tokens parameter(std::exchange(start, at + 1), at);
      if (parameter.empty() || Spelled(parameter) == "void") continue;
      const std::string name = absl::StrCat("argument", count++);
      absl::StrAppend(&parameters, ", ", TypeOf(parameter), " ", name);
      absl::StrAppend(&arguments, ", ", name);
    }
    const std::string declaration =
        absl::StrCat("extern \"C\" __attribute__((visibility(\"default\"))) uint32_t aclrtlaunch_",
                     kernel, "(", parameters, ")");
    std::string definition = absl::StrCat(declaration, " {\n  return ::npusan::Launch(&", kernel,
                                          ", npusan_blocks, npusan_stream", arguments, ");\n}\n");
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (!scope->empty()) definition = absl::StrCat(*scope, " {\n", definition, "}\n");
    }
    launchers_.push_back(
        {kernel,
         absl::StrCat("// Generated by npusan.\n#pragma once\n#include \"acl/acl_base.h\"\n",
                      "#ifndef ACLRT_LAUNCH_KERNEL\n",
                      "#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel\n#endif\n",
                      declaration, ";\n"),
         definition});
  }

  std::vector<std::string_view> tokens_;
  std::vector<std::string> scopes_;  // What opened each brace, if it is a namespace's.
  std::set<std::string_view> structs_;
  std::set<std::string_view> pointers_;
  std::vector<Launcher> launchers_;
};

}  // namespace

std::vector<Launcher> FindLaunchers(std::string_view preprocessed) {
  return Finder(preprocessed).Run();
}

absl::Status WriteLaunchers(const std::vector<Launcher>& launchers, const fs::path& header_folder,
                            const fs::path& definitions) {
  std::error_code shown_by_the_write;
  fs::create_directories(header_folder, shown_by_the_write);
  std::string text;
  for (const Launcher& launcher : launchers) {
    text += launcher.definition;
    const fs::path header = header_folder / ("aclrtlaunch_" + launcher.kernel + ".h");
    if (ReadFile(header).value_or("") == launcher.header) continue;
    NPUSAN_RETURN_IF_ERROR(WriteFile(header, launcher.header));
  }
  return WriteFile(definitions, text);
}

}  // namespace npusan::compiler
