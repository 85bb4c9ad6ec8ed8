#include "simulator/cases/survey.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "common/system/files.h"
#include "simulator/compiler/source_files.h"
#include "simulator/compiler/toolchain.h"

namespace npusan::operators {
namespace {

using compiler::IsOneOf;

std::string KernelTypeNamed(std::string_view name) {
  if (name.ends_with("AIV_ONLY") || name.ends_with("AIV_1_0")) return "vector";
  if (name.ends_with("AIC_ONLY") || name.ends_with("AIC_1_0")) return "cube";
  return name.ends_with("AIC_1_1") ? "mix-1-1" : name.ends_with("AIC_1_2") ? "mix" : "";
}

// The last name outside brackets.
std::string ParameterName(Tokens declaration) {
  std::string name;
  for (size_t at = 0; at < declaration.size() && !IsOneOf(declaration[at], {"=", "["}); ++at) {
    if (declaration[at] == "(") {
      at = Closing(declaration, at);
    } else if (declaration[at] != "__attribute__") {
      name = IsName(declaration[at]) ? declaration[at] : "";
    }
  }
  return name;
}

class Surveyor {
 public:
  Surveyor(std::string& text, uint64_t key, const Survey::KeyValues& values, Survey& survey)
      : text_(text),
        tokenized_(Tokenize(text)),
        number_(key),
        key_(KeyLiteral(key)),
        values_(values),
        survey_(survey) {}

  void Run() {
    for (size_t at = 0; at < tokens_.size(); ++at) {
      FollowNamespaces(at);
      ReadKernel(at);
      ReadKeys(at);
      ReadTiling(at);
      survey_.launches_kernels |= Matches(tokens_, at, {",", "__npusan_launch"});
      survey_.marks_workspace |= tokens_[at] == "\"npusan.workspace\"";
      if (IsName(tokens_[at])) survey_.names.emplace(tokens_[at]);
    }
    for (const std::string& file : tokenized_.own_files) {
      // The prelude is no system header, but its macros are not the source's.
      if (file.starts_with((compiler::RuntimeFolder() / "").string())) continue;
      survey_.sources += compiler::WithLineFeeds(ReadFile(file).value_or("")) + '\n';
    }
    for (const Tokens mark : marks_) Blank(mark);
    if (survey_.has_unknown_key) survey_.with_key_probes = WithKeyProbes();
    for (const Tokens body : bodies_) Blank(body);
  }

 private:
  Tokens Between(size_t begin, size_t end) const {
    return tokens_.subspan(begin, std::min(end, tokens_.size()) - begin);
  }
  size_t OffsetOf(std::string_view token) const { return token.data() - text_.data(); }
  void Blank(Tokens tokens) {
    for (const std::string_view token : tokens)
      std::fill_n(&text_[OffsetOf(token)], token.size(), ' ');
  }

  // A probe stands for the case's key in a test, and has the tested key in its name. The kernels
  // become inline, so that no code is made for them.
  std::string WithKeyProbes() const {
    std::string text = text_;
    for (const size_t at : kernel_marks_) text.replace(OffsetOf(tokens_[at]), 6, "inline");
    for (const size_t at : unknown_tests_ | std::views::reverse) {
      const size_t open = OffsetOf(tokens_[at + 3]);
      const std::string tested =
          text_.substr(open, OffsetOf(Between(at, Closing(tokens_, at + 3) + 1).back()) + 1 - open);
      text.replace(
          OffsetOf(tokens_[at]), key_.size(),
          absl::StrCat("::npusan_key<", at, ", __builtin_constant_p", tested,
                       ", __builtin_constant_p", tested, " ? (unsigned long)", tested, " : 0>"));
    }
    return absl::StrCat("template <unsigned long, bool, unsigned long>\n",
                        "__attribute__((used)) constexpr unsigned long npusan_key = ", key_, ";\n",
                        text);
  }

  std::string InNamespace(std::string_view name) const {
    std::string outer;
    for (const auto& [inner, end] : namespaces_) outer += inner.empty() ? "" : inner + "::";
    return outer.append(name);
  }

  void FollowNamespaces(size_t at) {
    while (!namespaces_.empty() && namespaces_.back().second < at) namespaces_.pop_back();
    if (tokens_[at] != "namespace") return;
    const size_t open = Next(tokens_, at, "{");
    if (open >= Next(tokens_, at, ";")) return;
    namespaces_.emplace_back(Join(tokens_.subspan(at + 1, open - at - 1)), Closing(tokens_, open));
  }

  void ReadKernel(size_t at) {
    if (Matches(tokens_, at, {"\"npusan.default_task\"", ",", "(", "int", ")", "("})) {
      survey_.kernel_type = KernelTypeNamed(tokens_[Closing(tokens_, at + 5) - 1]);
    }
    if (tokens_[at] != "NPUSAN_KERNEL") return;
    marks_.push_back(Between(at, at + 1));
    kernel_marks_.push_back(at);
    size_t open = Next(tokens_, at, "(");
    while (open < tokens_.size() && tokens_[open - 1] == "__attribute__") {
      open = Next(tokens_, Closing(tokens_, open), "(");
    }
    const size_t body = Next(tokens_, Closing(tokens_, open), "{");
    if (body == tokens_.size() || body > Next(tokens_, open, ";")) return;
    bodies_.push_back(Between(body + 1, Closing(tokens_, body)));
    // An explicit specialization is no other kernel.
    if (!IsName(tokens_[open - 1])) return;
    Survey::Kernel& kernel = survey_.kernels.emplace_back();
    kernel.name = InNamespace(tokens_[open - 1]);
    kernel.in_namespace = !namespaces_.empty();
    for (size_t i = at; i > 0 && !IsOneOf(tokens_[i], {";", "{", "}"}); --i) {
      kernel.is_template |= tokens_[i] == "template";
    }
    for (const Tokens parameter : ListAt(tokens_, open)) {
      if (Join(parameter) != "void") kernel.parameters.push_back(ParameterName(parameter));
    }
  }

  // Of a literal in brackets, or of a constant that is defined once and by a literal.
  std::optional<uint64_t> ValueOf(Tokens key) const {
    if (key.size() != 3 || !IsName(key[1])) return LiteralValue(key);
    std::vector<std::optional<uint64_t>> values;
    bool is_constant = false;
    for (size_t at = 0; at < tokens_.size(); ++at) {
      if (IsOneOf(tokens_[at], {"const", "constexpr", ";", "(", "{"})) {
        is_constant = tokens_[at].starts_with("const");
      } else if (Matches(tokens_, at, {key[1], "=", ""}) && tokens_[at + 2] != "=") {
        const Tokens value = tokens_.subspan(at + 2, Next(tokens_, at, ";") - at - 2);
        values.push_back(is_constant ? LiteralValue(value) : std::nullopt);
      }
    }
    return values.size() == 1 ? values[0] : std::nullopt;
  }

  void ReadKeys(size_t at) {
    if (Matches(tokens_, at, {key_, "=", "=", "("})) {
      const auto evaluated = values_.find(at);
      tested_key_ = evaluated == values_.end()
                        ? ValueOf(Between(at + 3, Closing(tokens_, at + 3) + 1))
                    : evaluated->second.contains(number_) ? number_
                                                          : *evaluated->second.begin();
      // KERNEL_TASK_TYPE tests a key too, but does not add one.
      if (is_in_note_) return;
      if (tested_key_) {
        survey_.keys.insert(*tested_key_);
        if (evaluated != values_.end()) survey_.keys.merge(std::set(evaluated->second));
      } else {
        survey_.has_unknown_key = true;
        unknown_tests_.push_back(at);
      }
    } else if (IsOneOf(tokens_[at], {"\"npusan.task\"", ";"})) {
      is_in_note_ = tokens_[at] != ";";
    } else if (IsOneOf(tokens_[at], {"ASCENDC_TPL_ARGS_DECL", "ASCENDC_TPL_SEL"})) {
      const std::vector<Tokens> list = ListAt(tokens_, at + 1);
      TemplateKey& key = survey_.template_key;
      tokens_[at] == "ASCENDC_TPL_SEL" ? key.Select(list) : key.Declare(list);
      marks_.push_back(Between(at, Closing(tokens_, at + 1) + 1));
    }
  }

  void ReadTiling(size_t at) {
    if (Matches(tokens_, at, {"NPUSAN_READS", "("})) {
      survey_.reads_tiling = true;
      const std::vector<Tokens> type = ListAt(tokens_, at + 1);
      if (!type.empty()) survey_.structs_read.emplace(tested_key_, Join(type[0]));
      marks_.push_back(Between(at, Closing(tokens_, at + 1) + 1));
    } else if (IsOneOf(tokens_[at], {"struct", "class"})) {
      size_t name = at + 1;
      while (Matches(tokens_, name, {"", "("})) name = Closing(tokens_, name + 1) + 1;
      if (Matches(tokens_, name, {"", "{"}) || Matches(tokens_, name, {"", ":"})) {
        std::string& spelling = survey_.defined_structs[std::string(tokens_[name])];
        if (spelling.empty() || namespaces_.empty()) spelling = InNamespace(tokens_[name]);
      }
    }
  }

  std::string& text_;
  TokenizedText tokenized_;
  Tokens tokens_ = tokenized_.own;
  uint64_t number_;
  std::string key_;
  const Survey::KeyValues& values_;
  Survey& survey_;
  std::vector<Tokens> marks_;  // Those for the survey, which are no C++.
  std::vector<Tokens> bodies_;
  std::vector<size_t> kernel_marks_;
  std::vector<size_t> unknown_tests_;
  std::vector<std::pair<std::string, size_t>> namespaces_;  // Each with its closing bracket.
  std::optional<uint64_t> tested_key_;
  bool is_in_note_ = false;
};

}  // namespace

Survey::Survey(std::string text, uint64_t key, const KeyValues& values)
    : with_empty_kernels(std::move(text)) {
  Surveyor(with_empty_kernels, key, values, *this).Run();
}

void Survey::ReadRegistrations(const std::string& text, uint64_t key) {
  const std::vector<std::string_view> tokens = Tokenize(text).own;
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] != "__enable_custom_tiling") continue;
    const size_t equals = Next(tokens, at, "=");
    if (!Matches(tokens, equals, {"=", ""})) continue;
    const std::string type = Join(Tokens(tokens).subspan(at + 1, equals - at - 1));
    reads_tiling = true;
    if (tokens[equals + 1] == "default") {
      default_struct = type;
    } else {
      conditional_structs.emplace_back(
          absl::StrReplaceAll(Unquoted(tokens[equals + 1]), {{"TILING_KEY_VAR", KeyLiteral(key)}}),
          type);
    }
  }
}

Survey::KeyValues ReadKeyProbes(const std::string& assembly) {
  Survey::KeyValues values;
  for (size_t at = 0; (at = assembly.find("10npusan_keyI", at + 1)) != std::string::npos;) {
    size_t test = 0;
    uint64_t value = 0;
    if (std::sscanf(&assembly[at], "10npusan_keyILm%zuELb1ELm%" SCNu64, &test, &value) == 2) {
      values[test].insert(value);
    }
  }
  return values;
}

std::string KeyLiteral(uint64_t key) { return absl::StrFormat("0x%020xUL", key); }

}  // namespace npusan::operators
