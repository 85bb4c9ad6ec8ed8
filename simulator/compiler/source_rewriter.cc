#include "simulator/compiler/source_rewriter.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "simulator/compiler/words.h"

namespace npusan::compiler {
namespace {

constexpr size_t kNone = std::string_view::npos;

bool IsWordLetter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

bool IsBlank(std::string_view token) {
  return std::isspace(static_cast<unsigned char>(token[0])) != 0 || token == "\\" ||
         token.starts_with("//") || token.starts_with("/*");
}

size_t After(std::string_view source, std::string_view closing, size_t from) {
  const size_t found = source.find(closing, from);
  return found == kNone ? source.size() : found + closing.size();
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
    const bool stays = IsBlank(token) && token != " ";
    if (stays) out += token;
    code += stays ? " " : token;
  }
  return code;
}

// Whether an argument is surely one value with a type of its own, such as `buffers[i].data()`. A
// name in capitals or among `macro_head` may stand for a list, or for a 0 that means a pointer.
bool IsPlainValue(std::string_view argument, std::string_view macro_head) {
  std::string_view first;
  int depth = 0;
  for (size_t at = 0, end = 0; at < argument.size(); at = end) {
    end = TokenEnd(argument, at);
    const std::string_view token = argument.substr(at, end - at);
    if (IsBlank(token)) continue;
    if (first.empty()) first = token;
    depth += IsOneOf(token, {"(", "["}) ? 1 : IsOneOf(token, {")", "]"}) ? -1 : 0;
    if (token == "#" || argument.substr(at).starts_with("...") ||
        (depth == 0 && !IsWordLetter(token[0]) &&
         !IsOneOf(token, {".", "-", ">", ":", ")", "]"}))) {
      return false;
    }
  }
  for (size_t at = 0; at < macro_head.size(); at = TokenEnd(macro_head, at)) {
    if (macro_head.substr(at, TokenEnd(macro_head, at) - at) == first) return false;
  }
  return first != "nullptr" && !first.empty() &&
         std::isdigit(static_cast<unsigned char>(first[0])) == 0 &&
         std::ranges::any_of(first, [](unsigned char letter) { return std::islower(letter); });
}

std::string RewriteArguments(std::string_view list, std::string_view macro_head) {
  std::string out;
  int open_angles = 0;  // A comma between them belongs to a template.
  for (size_t at = 0; at <= list.size();) {
    const size_t end = std::min(FindOutsideBrackets(list, at, ","), list.size());
    const std::string argument(list.substr(at, end - at));
    const bool is_plain = open_angles == 0 && IsPlainValue(argument, macro_head);
    out += is_plain ? "__npusan_argument(" + argument + ")" : argument;
    out += list.substr(end, 1);
    open_angles = std::max<int>(
        0, open_angles + std::ranges::count(argument, '<') - std::ranges::count(argument, '>'));
    at = end + 1;
  }
  return out;
}

// Rewrites the launch whose `<<<` is at `at`, and returns where it ends.
size_t RewriteLaunch(std::string_view source, size_t at, std::string_view macro_head,
                     std::string& out) {
  const size_t config_end = FindOutsideBrackets(source, at + 3, ">>>");
  if (config_end == kNone) return kNone;
  const size_t open = FindOutsideBrackets(source, config_end, "(");
  const size_t close = open == kNone ? kNone : FindOutsideBrackets(source, open + 1, ")");
  if (close == kNone) return kNone;
  const std::string config = OneLine(source.substr(at + 3, config_end - at - 3), out);
  out += source.substr(config_end + 3, open + 1 - config_end - 3);
  out += RewriteArguments(source.substr(open + 1, close - open - 1), macro_head);
  out += "), __npusan_launch(" + config + ")";
  return close + 1;
}

// Reads the tokens after some place, without the blanks and comments between them.
class Lookahead {
 public:
  Lookahead(std::string_view source, size_t at) : source_(source), at_(at) {}

  std::string_view Next() {
    while (at_ < source_.size()) {
      const size_t start = std::exchange(at_, TokenEnd(source_, at_));
      const std::string_view token = source_.substr(start, at_ - start);
      if (!IsBlank(token)) return token;
    }
    return {};
  }

 private:
  std::string_view source_;
  size_t at_;
};

// Whether the rest of a declaration is `Type name[size]...;`, with no pointer and no initializer.
bool DeclaresArray(Lookahead ahead) {
  bool is_array = false;
  int depth = 0;
  for (std::string_view token = ahead.Next(); !token.empty(); token = ahead.Next()) {
    if (token == ";") return is_array;
    if (depth == 0 && (IsOneOf(token, {"*", "&", "=", "{", ")"}) || (token == "(" && !is_array))) {
      return false;
    }
    is_array |= token == "[";
    depth += IsOneOf(token, {"[", "("}) ? 1 : IsOneOf(token, {"]", ")"}) ? -1 : 0;
  }
  return false;
}

// The `[aicore]` or `[host, aicore]` that `text` starts with, if any.
std::string_view DeviceMark(std::string_view text) {
  constexpr size_t kLongest = 64;
  const std::string_view mark = text.substr(0, text.substr(0, kLongest).find(']') + 1);
  std::string packed(mark);
  std::erase_if(packed, [](char letter) { return letter == ' ' || letter == '\t'; });
  return mark == "[aicore]" || IsOneOf(packed, {"[host,aicore]", "[aicore,host]"}) ? mark : "";
}

class Rewriter {
 public:
  explicit Rewriter(std::string_view source) : source_(source) {}

  RewrittenSource Run() {
    for (size_t at = 0; at < source_.size();) {
      const size_t end = RewritePhrase(at);
      at = end != kNone ? end : RewriteToken(at);
    }
    return std::move(result_);
  }

 private:
  // Returns where the phrase at `at` ends, if there is one.
  size_t RewritePhrase(size_t at) {
    const std::string_view rest = source_.substr(at);
    if (rest.starts_with("<<<") && previous_[0] != "operator") {
      const size_t end = RewriteLaunch(source_, at, in_directive_ ? macro_head_ : "", result_.text);
      result_.has_kernels |= end != kNone;
      return end;
    }
    const auto replace = [&](std::string_view phrase, std::string replacement) {
      replacement.resize(phrase.size(), ' ');
      result_.text += replacement;
      return at + phrase.size();
    };
    if (rest.starts_with("[[block_local]]")) return replace("[[block_local]]", "thread_local");
    if (constexpr std::string_view kRatio = "bisheng::core_ratio";
        rest.starts_with(kRatio) && IsOneOf(previous_[0], {"[", ","})) {
      result_.names_cube_kernels = true;
      return replace(kRatio, "clang::NPUSAN_CORES");
    }
    if (rest[0] != '[') return kNone;
    const std::string_view mark = DeviceMark(rest);
    // A subscript would touch its array.
    if (mark == "[aicore]" && at != 0 &&
        (IsWordLetter(source_[at - 1]) || source_[at - 1] == ']') &&
        !previous_[0].ends_with("__") &&
        !IsOneOf(previous_[0], {"inline", "static", "constexpr", "void"})) {
      return kNone;
    }
    result_.has_device_functions |= !mark.empty();
    return mark.empty() ? kNone : replace(mark, "");
  }

  size_t RewriteToken(size_t at) {
    const size_t end = TokenEnd(source_, at);
    const std::string_view token = source_.substr(at, end - at);
    if (IsBlank(token)) {
      // A directive ends with its line, and a statement may follow.
      if (token == "\n" && !line_continues_ && std::exchange(in_directive_, false)) Remember(";");
      line_continues_ = token == "\\" || (line_continues_ && token == "\r");
      result_.text += token;
      return end;
    }
    if (previous_[0] == "include" && (token[0] == '"' || token[0] == '<')) {
      result_.includes.emplace_back(
          source_.substr(at + 1, source_.find_first_of("\">", at + 1) - at - 1));
      if (IsSimdHeader(result_.includes.back())) NoteSimd(result_.includes.back());
    }
    if (previous_[0] == "define") {
      const bool has_parameters = source_.substr(end).starts_with('(');
      macro_head_ = source_.substr(end, has_parameters ? After(source_, ")", end) - end : 0);
    }
    if (IsOneOf(previous_[0], {"define", "undef", "ifdef", "ifndef", "defined"})) {
      result_.text += token;
    } else {
      result_.has_kernels |= token == "__global__";
      result_.has_device_functions |= token == "__aicore__";
      result_.names_cube_kernels |= token == "__cube__" || token == "__mix__";
      result_.names_vector_kernels |= token == "__vector__";
      if (IsOneOf(token, {"__simd_vf__", "__simt_vf__", "__vector__", "__cube__", "__mix__",
                          "RegTensor", "__VEC_SCOPE__"})) {
        NoteSimd(token);
      }
      Append(token, Lookahead(source_, end));
    }
    in_directive_ |= token == "#";
    in_assembly_ = IsOneOf(token, {"asm", "__asm", "__asm__"}) || (in_assembly_ && token != ";");
    if (attribute_depth_ > 0 || previous_[0] == "__attribute__") {
      attribute_depth_ += token == "(" ? 1 : token == ")" ? -1 : 0;
    }
    Remember(token);
    return end;
  }

  void Append(std::string_view token, Lookahead ahead) {
    std::string& out = result_.text;
    const size_t start = out.size();
    out += token;
    if (token == "KERNEL_TASK_TYPE" && ahead.Next() == "(") {
      out.replace(start, 6, "NPUSAN");
    } else if (token == "__gm__" && previous_[0] == "<" &&
               IsOneOf(previous_[2], {"struct", "class"})) {
      ahead.Next();
      if (ahead.Next() == ">") out.replace(start, token.size(), "__nogm");
    } else if (IsOneOf(token, {"__ubuf__", "__cbuf__", "__ca__", "__cb__", "__cc__"})) {
      if (IsOneOf(previous_[0], {";", "{", "}", ")"}) && DeclaresArray(ahead)) {
        out.insert(start, "static ");
      }
    } else if (in_assembly_ && IsOneOf(token, {R"("l")", R"("+l")", R"("=l")"})) {
      out[out.size() - 2] = 'r';
    } else if (IsOneOf(token, {"aic", "aiv"}) && attribute_depth_ == 2) {
      (token == "aic" ? result_.names_cube_kernels : result_.names_vector_kernels) = true;
      out.replace(start, token.size(),
                  token == "aic" ? "NPUSAN_CORES(1, 0)" : "NPUSAN_CORES(0, 1)");
    } else if (token == "core_ratio" && attribute_depth_ == 2) {
      result_.names_cube_kernels = true;
      out.replace(start, token.size(), "NPUSAN_CORES");
    } else if (GivesWayToPrelude(token, ahead)) {
      out += "_unused";
    }
  }

  // Whether `name` is being declared, and the prelude has a function of that name.
  bool GivesWayToPrelude(std::string_view name, Lookahead ahead) const {
    if (name == "get_block_idx") {
      return previous_[0].ends_with("_t") && ahead.Next() == "(" && ahead.Next() == ")" &&
             ahead.Next() == ";";
    }
    return previous_[0] == "void" && IsOneOf(previous_[2], {"__aicore__", "inline"}) &&
           IsOneOf(name, {"printf_impl", "printf_impl_assert", "printf_impl_assert_msg",
                          "asc_dump_impl", "asc_dump_shape_impl"});
  }

  static bool IsSimdHeader(std::string_view name) {
    return StartsWithOneOf(name, {"kernel_operator", "c_api/", "basic_api/", "adv_api/",
                                  "tensor_api/", "lib/matmul", "pto/"});
  }
  void NoteSimd(std::string_view name) {
    if (result_.simd_name.empty()) result_.simd_name = name;
  }

  void Remember(std::string_view token) { previous_ = {token, previous_[0], previous_[1]}; }

  std::string_view source_;
  RewrittenSource result_;
  std::array<std::string_view, 3> previous_;  // The latest first.
  std::string_view macro_head_;               // The parameters of the latest #define.
  int attribute_depth_ = 0;                   // The open brackets of an __attribute__.
  bool in_directive_ = false;
  bool line_continues_ = false;
  bool in_assembly_ = false;
};

}  // namespace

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

RewrittenSource RewriteSource(std::string_view source) { return Rewriter(source).Run(); }

}  // namespace npusan::compiler
