// The command line of `npusan cc`, which follows a C++ compiler's.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace npusan::compiler {

struct Options {
  std::vector<std::filesystem::path> sources;
  std::filesystem::path output;
  bool compile_only = false;
  bool auto_sync = true;
  std::filesystem::path ascendc;  // Empty if no Ascend C headers were named.
  std::vector<std::filesystem::path> include_folders;
  std::vector<std::string> compile_flags;
  std::vector<std::string> link_words;  // Objects, libraries and flags, in their order.
};

absl::StatusOr<Options> ParseOptions(const std::vector<std::string>& words);

bool IsSourceFile(const std::filesystem::path& path);

}  // namespace npusan::compiler
