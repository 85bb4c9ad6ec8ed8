#include "analyzer/report/suppressions.h"

#include <iconv.h>

#include <algorithm>
#include <set>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "analyzer/text.h"
#include "common/system/files.h"

namespace npusan {
namespace {

// Windows marks its encoding at the start of a file, and PowerShell writes UTF-16.
absl::StatusOr<std::string> ReadText(const std::filesystem::path& path) {
  auto text = ReadFile(path);
  if (!text.ok()) return text;
  if (text->starts_with("\xef\xbb\xbf")) return text->substr(3);
  if (!text->starts_with("\xff\xfe") && !text->starts_with("\xfe\xff")) return text;
  std::string converted(2 * text->size(), '\0');
  char* from = text->data();
  char* to = converted.data();
  size_t from_left = text->size();
  size_t to_left = converted.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1) return FileError("decode", path);
  iconv(converter, &from, &from_left, &to, &to_left);
  iconv_close(converter);
  if (from_left != 0) return FileError("decode", path);
  return converted.substr(0, converted.size() - to_left);
}

// Splits at spaces outside quotes, up to a comment. Empty if a quote is not closed.
std::optional<std::vector<std::string>> WordsOf(absl::string_view line) {
  std::vector<std::string> words(1);
  bool is_quoted = false;
  for (const char letter : line) {
    if (letter == '#' && !is_quoted && words.back().empty()) break;
    if (letter == '"') {
      is_quoted = !is_quoted;
    } else if (!is_quoted && absl::ascii_isspace(letter)) {
      words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  std::erase(words, "");
  return is_quoted ? std::nullopt : std::optional(words);
}

absl::Status Parse(const std::vector<std::string>& words, Suppression& rule) {
  const auto error = [&](const std::string& cause) {
    return absl::InvalidArgumentError(Cat(rule.use.where, ": ", cause));
  };
  rule.kind = words[0];
  if (!std::ranges::all_of(rule.kind, [](char letter) {
        return absl::ascii_isalnum(letter) || letter == '-' || letter == '_' || letter == '*';
      })) {
    return error(Cat("a rule starts with a kind, a checker or *, not with '", rule.kind, "'"));
  }
  for (size_t i = 1; i < words.size(); ++i) {
    std::pair<std::string, std::string> pattern = absl::StrSplit(words[i], absl::MaxSplits('=', 1));
    constexpr std::array kKeys{"file", "function", "kernel", "fingerprint"};
    if (std::ranges::count(kKeys, pattern.first) == 0 || pattern.second.empty()) {
      return error(Cat("expected file=, function=, kernel= or fingerprint= and a pattern, not '",
                       words[i], "'"));
    }
    if (pattern.first == "file") std::ranges::replace(pattern.second, '\\', '/');
    rule.patterns.insert(std::move(pattern));
  }
  return absl::OkStatus();
}

bool Matches(const std::string& key, const std::string& pattern, const Result& finding) {
  if (key == "fingerprint") {
    return pattern == finding.fingerprint || pattern == finding.loose_fingerprint;
  }
  if (key == "kernel") {
    // A finding that another kernel has too stays.
    return !finding.kernels.empty() &&
           std::ranges::all_of(finding.kernels,
                               [&](const std::string& name) { return NameFits(pattern, name); });
  }
  return std::ranges::any_of(finding.locations, [&](const CitedLocation& location) {
    return location.at_fault && std::ranges::any_of(location.frames, [&](const CitedFrame& frame) {
             if (key == "function") return NameFits(pattern, frame.function);
             return Fits(pattern, frame.file) || Fits("*/" + pattern, frame.file) ||
                    Fits(pattern, frame.path);
           });
  });
}

bool Matches(const Suppression& rule, const Result& finding) {
  // Generated files have a rule for each finding, and this rejects nearly all of them at once.
  const auto exact = rule.patterns.find("fingerprint");
  if (exact != rule.patterns.end() && !Matches(exact->first, exact->second, finding)) return false;
  return (Fits(rule.kind, finding.kind) || Fits(rule.kind, finding.checker)) &&
         std::ranges::all_of(rule.patterns, [&](const auto& pattern) {
           return Matches(pattern.first, pattern.second, finding);
         });
}

}  // namespace

absl::StatusOr<std::vector<Suppression>> ReadSuppressions(const std::filesystem::path& path) {
  const auto text = ReadText(path);
  if (!text.ok()) return text.status();
  std::vector<Suppression> rules;
  size_t number = 0;
  for (const absl::string_view line : absl::StrSplit(*text, '\n')) {
    const std::string where = Cat(path.string(), ":", ++number);
    const auto words = WordsOf(line);
    if (!words) return absl::InvalidArgumentError(where + ": a quote is not closed");
    if (line.substr(0, absl::StripTrailingAsciiWhitespace(line).size()).find('\r') != line.npos) {
      return absl::InvalidArgumentError(where + ": lines must end in LF or CRLF");
    }
    if (words->empty()) continue;
    rules.push_back({{std::string(absl::StripAsciiWhitespace(line)), where}});
    NPUSAN_RETURN_IF_ERROR(Parse(*words, rules.back()));
  }
  return rules;
}

void ApplySuppressions(const std::vector<Suppression>& rules, Results& results) {
  for (const Suppression& rule : rules) {
    SuppressionUse& use = results.suppressions.emplace_back(rule.use);
    for (Result& finding : results.findings) {
      if (!Matches(rule, finding)) continue;
      finding.state = Result::State::kSuppressed;
      use.used = true;
    }
  }
}

std::string GenerateSuppressions(const Results& results) {
  std::string text = "# Suppressions for npusan check --suppressions.\n";
  std::set<std::string> written;
  for (const Result& finding : results.findings) {
    if (finding.state == Result::State::kSuppressed) continue;
    std::string rules;
    for (const Result& part :
         finding.parts.empty() ? std::span(&finding, 1) : std::span(finding.parts)) {
      if (!written.insert(part.fingerprint).second) continue;
      rules += Printable(Cat(part.kind, " fingerprint=", part.fingerprint)) + '\n';
    }
    if (rules.empty()) continue;
    text += Cat("\n# ", Printable(finding.message), "\n");
    if (const CitedFrame* frame = finding.main_frame()) {
      text +=
          Printable(Cat("# at ", frame->best_path(), ":", frame->line, " in ", frame->function));
      text += '\n';
    }
    text += rules;
  }
  return text;
}

}  // namespace npusan
