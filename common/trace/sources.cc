#include "common/trace/sources.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/system/files.h"

namespace npusan {

uint64_t Digest(std::string_view text) {
  uint64_t digest = 0xcbf29ce484222325;
  for (const char byte : text) digest = (digest ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return digest;
}

SourceText::SourceText(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  // The compiler counts a lone carriage return as the end of a line too.
  lines_ = absl::StrSplit(
      absl::StrReplaceAll({text.data(), text.size()}, {{"\r\n", "\n"}, {"\r", "\n"}}), '\n');
  for (std::string& line : lines_) absl::StripTrailingAsciiWhitespace(&line);
  while (!lines_.empty() && lines_.back().empty()) lines_.pop_back();
  digest_ = Digest(Joined());
}

std::optional<SourceText> SourceText::Read(const std::filesystem::path& file) {
  constexpr std::array kEndings{".asc", ".cce", ".c",   ".cc",  ".cpp", ".cxx",
                                ".h",   ".hh",  ".hpp", ".inc", ".inl"};
  std::error_code ignored;
  if (std::ranges::count(kEndings, absl::AsciiStrToLower(file.extension().string())) == 0 ||
      !std::filesystem::is_regular_file(file, ignored)) {
    return std::nullopt;
  }
  const auto text = ReadFile(file);
  return text.ok() ? std::optional(SourceText(*text)) : std::nullopt;
}

std::string SourceText::Joined() const { return absl::StrJoin(lines_, "\n"); }

const std::string* SourceText::Line(uint32_t number) const {
  return number == 0 || number > lines_.size() ? nullptr : &lines_[number - 1];
}

uint32_t SourceText::LineDigest(uint32_t number) const {
  const std::string* line = Line(number);
  if (line == nullptr) return 0;
  std::string code = line->substr(0, line->find("//"));
  std::erase_if(code, absl::ascii_isspace);
  return Digest(code) >> 32 | 1;
}

}  // namespace npusan
