#include "simulator/compiler/options.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace npusan::compiler {
namespace {

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::count(choices, word) != 0;
}

// Gives options that take a value in two words their one-word form.
absl::StatusOr<std::vector<std::string>> JoinValues(const std::vector<std::string>& words) {
  std::vector<std::string> joined;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const bool is_long = IsOneOf(word, {"--ascendc", "--npu-arch"});
    const bool is_short = IsOneOf(
        word, {"-o", "-I", "-D", "-U", "-l", "-L", "-x", "-isystem", "-include", "-MF", "-MT"});
    if ((is_long || is_short) && ++i == words.size()) {
      return absl::InvalidArgumentError(word + " needs a value");
    }
    joined.push_back(is_long || is_short ? word + (is_long ? "=" : "") + words[i] : word);
  }
  return joined;
}

}  // namespace

bool IsSourceFile(const std::filesystem::path& path) {
  return IsOneOf(path.extension().string(), {".asc", ".cce", ".cpp", ".cc", ".cxx"});
}

absl::StatusOr<Options> ParseOptions(const std::vector<std::string>& words) {
  const auto joined = JoinValues(words);
  if (!joined.ok()) return joined.status();
  Options options;
  if (const char* home = std::getenv("ASCEND_HOME_PATH")) options.ascendc = home;
  for (const std::string& word : *joined) {
    const std::string value = word.substr(word.find('=') + 1);
    if (word.starts_with("--npu-arch=")) {
      if (value != "dav-2201") {
        return absl::InvalidArgumentError("the simulator covers --npu-arch=dav-2201, not " + value);
      }
    } else if (word == "--cce-auto-sync" || word.starts_with("--cce-auto-sync=")) {
      options.auto_sync = !IsOneOf(value, {"off", "false"});
      if (options.auto_sync && !IsOneOf(value, {"on", "true", "--cce-auto-sync"})) {
        return absl::InvalidArgumentError("--cce-auto-sync takes on or off, not " + value);
      }
    } else if (word.starts_with("--ascendc=")) {
      options.ascendc = value;
    } else if (word.starts_with("-o")) {
      options.output = word.substr(2);
    } else if (word == "-c") {
      options.compile_only = true;
    } else if (word.starts_with("-O") || word.starts_with("-g") || word.starts_with("-x")) {
      // Reports need the driver's own choice of optimization and debug information.
    } else if (!word.starts_with('-') && IsSourceFile(word)) {
      options.sources.emplace_back(word);
    } else if (!word.starts_with('-') || word == "-shared" || word.starts_with("-l") ||
               word.starts_with("-L") || word.starts_with("-Wl,")) {
      options.link_words.push_back(word);
    } else {
      if (word.starts_with("-I")) options.include_folders.emplace_back(word.substr(2));
      if (word.starts_with("-isystem")) options.include_folders.emplace_back(word.substr(8));
      options.compile_flags.push_back(word);
    }
  }
  if (options.sources.empty() && (options.compile_only || options.link_words.empty())) {
    return absl::InvalidArgumentError("no input files");
  }
  if (options.compile_only && options.sources.size() > 1 && !options.output.empty()) {
    return absl::InvalidArgumentError("-c with -o takes one source file");
  }
  return options;
}

}  // namespace npusan::compiler
