#include "recorder/collector/unprobed_builtins.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "common/system/files.h"

namespace npusan::recorder {
namespace {

// The names in a line, up to a comment.
std::vector<std::string> NamesIn(absl::string_view line) {
  std::vector<std::string> names(1);
  for (const char letter : line.substr(0, line.find("//"))) {
    if (absl::ascii_isalnum(letter) || letter == '_') {
      names.back() += letter;
    } else if (!names.back().empty()) {
      names.emplace_back();
    }
  }
  return names;
}

}  // namespace

std::set<std::pair<std::string, uint32_t>> FindUnprobedBuiltins(
    const std::set<std::string>& files) {
  std::map<std::string, std::string> texts;
  for (const std::string& file : files) {
    std::error_code error;
    if (std::filesystem::is_regular_file(file, error)) texts[file] = ReadFile(file).value_or("");
  }
  std::set<std::pair<std::string, uint32_t>> places;
  std::set<std::string> wanted{"ld_dev", "st_dev", "st_atomic"};
  for (size_t known = 0; std::exchange(known, wanted.size()) != wanted.size();) {
    for (const auto& entry : texts) {
      const auto is_in_file = [&](const std::string& name) {
        return absl::StrContains(entry.second, name);
      };
      if (std::ranges::none_of(wanted, is_in_file)) continue;
      uint32_t number = 0;
      std::string macro;  // That this line belongs to.
      for (const absl::string_view line : absl::StrSplit(entry.second, '\n')) {
        const std::vector<std::string> names = NamesIn(line);
        if (names.size() > 1 && names[0] == "define") macro = names[1];
        ++number;
        if (std::ranges::any_of(names, [&](const auto& name) { return wanted.contains(name); })) {
          places.emplace(entry.first, number);
          if (!macro.empty()) wanted.insert(macro);
        }
        if (!absl::EndsWith(absl::StripTrailingAsciiWhitespace(line), "\\")) macro.clear();
      }
    }
  }
  return places;
}

}  // namespace npusan::recorder
