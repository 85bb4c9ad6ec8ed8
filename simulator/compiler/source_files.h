// Which files are sources, and their text as people save it.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "simulator/compiler/words.h"

namespace npusan::compiler {

// In either case.
inline bool HasEnding(const std::filesystem::path& file,
                      std::initializer_list<std::string_view> endings) {
  return IsOneOf(absl::AsciiStrToLower(file.extension().string()), endings);
}

inline bool IsSourceFile(const std::filesystem::path& file) {
  return HasEnding(file, {".asc", ".cce", ".cpp", ".cc", ".cxx"});
}

// To clang, a carriage return alone ends a line too.
inline std::string WithLineFeeds(const std::string& text) {
  return absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
}

}  // namespace npusan::compiler
