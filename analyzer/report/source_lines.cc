#include "analyzer/report/source_lines.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/system/files.h"

namespace npusan {
namespace {

// A trace may name any file, and only source code belongs in a report.
bool IsSourceCode(const std::filesystem::path& file) {
  constexpr std::array kEndings{".asc", ".cce", ".c",  ".cc",  ".cpp",
                                ".cxx", ".h",   ".hh", ".hpp", ".inc"};
  std::error_code ignored;
  return std::ranges::count(kEndings, file.extension().string()) != 0 &&
         std::filesystem::is_regular_file(file, ignored);
}

}  // namespace

std::optional<std::string> SourceLines::Find(const std::string& file, uint32_t line) {
  const auto [entry, is_new] = files_.try_emplace(file);
  if (is_new && IsSourceCode(file)) {
    const std::string text = ReadFile(file).value_or("");
    entry->second = absl::StrSplit(absl::StripPrefix(text, "\xef\xbb\xbf"), '\n');
  }
  if (line == 0 || line > entry->second.size()) return std::nullopt;
  return std::string(absl::StripAsciiWhitespace(entry->second[line - 1]));
}

}  // namespace npusan
