#include "simulator/sweep/formula.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"

namespace npusan::sweep {
namespace {

using Value = std::optional<int64_t>;

// From the loosest to the tightest. A sign comes before any that it starts with.
const std::vector<std::vector<std::string_view>> kSigns{
    {"||"}, {"&&"}, {"==", "!=", "<=", ">=", "<", ">"}, {"+", "-"}, {"*", "/", "%"}};

Value Apply(std::string_view sign, Value left, Value right) {
  // As in C, the left side may guard the right.
  if (left && sign == (*left != 0 ? "||" : "&&")) return *left != 0;
  if (!left || !right) return {};
  const __int128_t a = *left, b = *right;
  if (b == 0 && (sign == "/" || sign == "%" || sign == "ceil_div")) return {};
  const __int128_t result = sign == "+"          ? a + b
                            : sign == "-"        ? a - b
                            : sign == "*"        ? a * b
                            : sign == "/"        ? a / b
                            : sign == "%"        ? a % b
                            : sign == "ceil_div" ? (a + b - 1) / b
                            : sign == "min"      ? std::min(a, b)
                            : sign == "max"      ? std::max(a, b)
                            : sign == "=="       ? a == b
                            : sign == "!="       ? a != b
                            : sign == "<="       ? a <= b
                            : sign == ">="       ? a >= b
                            : sign == "<"        ? a < b
                            : sign == ">"        ? a > b
                                                 : b != 0;
  return result == static_cast<int64_t>(result) ? Value(result) : Value();
}

class Parser {
 public:
  Parser(const operators::Field& field, const Variables& variables)
      : field_(field), variables_(variables), rest_(field.Text()) {}

  Value Whole() {
    constexpr size_t kMostLetters = 1000;
    if (rest_.size() > kMostLetters) field_.Refuse("is too long for a formula");
    const Value value = Binary(0);
    if (Take("") && !rest_.empty()) Refuse("an operator");
    return value;
  }

 private:
  [[noreturn]] void Refuse(const std::string& wanted) const {
    field_.Refuse("is no formula: it needs " + wanted +
                  (rest_.empty() ? " at its end" : " before '" + std::string(rest_) + "'"));
  }

  bool Take(std::string_view text) {
    while (!rest_.empty() && absl::ascii_isspace(rest_[0])) rest_.remove_prefix(1);
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  Value Before(const std::string& end) {
    const Value value = Binary(0);
    if (!Take(end)) Refuse("'" + end + "'");
    return value;
  }

  Value Binary(size_t level) {
    if (level == kSigns.size()) return Operand();
    for (Value value = Binary(level + 1);;) {
      const auto sign = std::ranges::find_if(kSigns[level], [&](auto one) { return Take(one); });
      if (sign == kSigns[level].end()) return value;
      value = Apply(*sign, value, Binary(level + 1));
    }
  }

  Value Operand() {
    if (Take("(")) return Before(")");
    if (Take("-")) return Apply("-", 0, Operand());
    const std::string word(rest_.begin(), std::ranges::find_if(rest_, [](char letter) {
                             return !absl::ascii_isalnum(letter) && letter != '_';
                           }));
    int64_t number = 0;
    if (word.empty() || (absl::ascii_isdigit(word[0]) && !absl::SimpleAtoi(word, &number))) {
      Refuse("a whole number or a dimension");
    }
    Take(word);
    if (absl::ascii_isdigit(word[0])) return number;
    if ((word == "min" || word == "max" || word == "ceil_div") && Take("(")) {
      const Value first = Before(",");
      return Apply(word, first, Before(")"));
    }
    if (const auto found = variables_.find(word); found != variables_.end()) return found->second;
    std::vector<std::string> names;
    for (const auto& [name, value] : variables_) names.push_back(name);
    field_.Refuse("names " + word + ", which is not in \"dimensions\"" +
                  operators::Suggestion(word, names));
  }

  const operators::Field& field_;
  const Variables& variables_;
  std::string_view rest_;
};

}  // namespace

Value Evaluate(const operators::Field& formula, const Variables& variables) {
  return Parser(formula, variables).Whole();
}

}  // namespace npusan::sweep
